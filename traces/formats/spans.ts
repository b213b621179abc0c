// What the text formats share: a timeline's flat states seen as nested regions, and output in chunks.
import { pathsOf, type Timeline } from "../timeline.ts";

const CHUNK_LENGTH = 1 << 16;

/** For each region name, the regions that it stands for, outermost first: "b" inside "a" gives "a" and "a/b". */
export function regionLevels(timeline: Timeline): string[][] {
  return pathsOf(timeline).map((path) =>
    path.map((_, depth) => path.slice(0, depth + 1).join("/")).filter((level) => level !== ""),
  );
}

/** How many of their outer regions two lists of `regionLevels` have in common. */
export function sharedLevels(a: readonly string[], b: readonly string[]): number {
  let depth = 0;
  while (depth < a.length && a[depth] === b[depth]) depth++;
  return depth;
}

/** Joins small pieces, so that a consumer writes few and none nears the limit of a string. */
export function* inChunks(pieces: Iterable<string>): Generator<string> {
  let chunk = "";
  for (const piece of pieces) {
    chunk += piece;
    if (chunk.length < CHUNK_LENGTH) continue;
    yield chunk;
    chunk = "";
  }
  if (chunk !== "") yield chunk;
}
