// What a C program's rank tells the others of its part of a window.
import { cumsum } from "d3-array";
import type { Exposure, WindowMember } from "../../calls/windows.ts";
import type { Guest, Place, Segment } from "../guest/guest.ts";

/** The parts of a shared window, which lie one after another in a segment. */
export interface SharedParts {
  readonly segment: Segment;
  /** Where each rank's part starts. */
  readonly starts: readonly number[];
}

/** A shared window has no parts until all ranks have told their sizes. */
export interface CExposure extends Exposure, Place {
  shared?: SharedParts;
  /** In so many bytes at each of its ends, its owner's stores stay hidden until their computation ends. */
  hiddenBytes?: number;
  /** A rank that has read one value here, as of a flag, during its owner's latest computation, and whether that was in those bytes. */
  earlyRead?: { readonly by: string; readonly isHidden: boolean };
}

/** Maps a shared window into a guest, and returns where its own part is. The first rank to come makes the segment. */
export function shareMemory(guest: Guest, { window: { exposures }, member }: WindowMember<CExposure>) {
  if (!exposures[0].shared) {
    const starts = [0, ...cumsum(exposures, ({ size }) => size)];
    const shared = { starts, segment: guest.createSegment(starts[exposures.length]) };
    for (const each of exposures) each.shared = shared;
  }
  const { segment, starts } = exposures[0].shared as SharedParts;
  const { base, leave } = segment.join(guest);
  return { base: base + starts[member.index], release: leave };
}

/** Where a rank's part can be reached. */
export function partOf(exposures: readonly CExposure[], rank: number): Place {
  const { shared } = exposures[rank];
  if (!shared) return exposures[rank];
  const { guest, base } = shared.segment.current;
  return { guest, base: base + shared.starts[rank] };
}
