// Formats 1 and 2 do not mark where a call begins. Like calls in a row are told apart by their message or their collective.
import type { RankTrack, Timeline } from "../../timeline.ts";

const ONE_MESSAGE_CALLS = /^([sbr]?send|m?recv|wait)$/;

/** Fills in the `callStarts` of every rank. */
export function inferCallStarts(timeline: Timeline): void {
  for (const track of timeline.ranks) {
    for (let state = 0; state < track.ends.length; state = afterCall(timeline, track, state))
      track.callStarts[state] = 1;
  }
}

/** The state after the call that begins with state `first`. */
function afterCall({ messages, callNames, collectives }: Timeline, track: RankTrack, first: number): number {
  const { calls, regions, causes } = track;
  const name = callNames[calls[first]];
  const hasOneMessage = ONE_MESSAGE_CALLS.test(name);
  let subject: number | undefined;
  let lastAbout = first;
  let state = first;
  for (; calls[state] === calls[first] && regions[state] === regions[first]; state++) {
    if (causes[state] < 0) continue;
    const collective = messages.collectives[causes[state]];
    if (!hasOneMessage && collectives[collective]?.name !== name) continue;
    const about = collective < 0 ? causes[state] : -1 - collective;
    if (subject !== undefined && about !== subject) return lastAbout + 1;
    subject = about;
    lastAbout = state;
  }
  return state;
}
