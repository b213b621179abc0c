// Ways to cut one vector into numbered pieces.
import type { Bytes } from "../../bytes.ts";

/** A view of `count` consecutive pieces. */
export type Cut = (first: number, count: number) => Bytes;

export function cutAt(whole: Bytes, offsetOf: (piece: number) => number): Cut {
  return (first, count) => {
    const start = offsetOf(first);
    return whole.part(start, offsetOf(first + count) - start);
  };
}

/** Pieces of `length` bytes. Those at the end are short or empty. */
export function cutEvery(whole: Bytes, length: number): Cut {
  return cutAt(whole, (piece) => Math.min(piece * length, whole.length));
}

/** Equal pieces of whole elements, of which the last also takes the remainder. */
export function cutInto(whole: Bytes, pieces: number, unit: number): Cut {
  const length = Math.floor(whole.length / (unit || 1) / pieces) * unit;
  return cutAt(whole, (piece) => (piece < pieces ? piece * length : whole.length));
}

/** The segments of a pipeline. An empty vector has one, so that it still travels. */
export interface Segments {
  readonly count: number;
  at(index: number): Bytes;
}

/** Segments of the whole number of elements nearest to `wanted` bytes. An element larger than that stops the cutting. */
export function segmentsOf(whole: Bytes, wanted: number, unit: number): Segments {
  if (wanted < unit || wanted >= whole.length) return { count: 1, at: () => whole };
  const length = Math.ceil(wanted / unit - 0.5) * unit;
  const cut = cutEvery(whole, length);
  return { count: Math.ceil(whole.length / length), at: (index) => cut(index, 1) };
}
