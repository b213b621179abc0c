import { ACTIVITIES } from "../../smpi/common/activity.ts";
import { type RankTrack, startOf, stateEndingAt } from "../../traces/timeline.ts";
import { focusOf, type Selected, type Selection } from "./selection.ts";
import type { ShownRun } from "./shown-run.ts";

/** The states whose call, region or activity has the query in its name. */
export class Search {
  private readonly shown: ShownRun;
  private readonly calls: Uint8Array;
  private readonly regions: Uint8Array;
  private readonly activities: Uint8Array;

  constructor(shown: ShownRun, query: string) {
    const plain = (name: string) => name.toLowerCase().replace(/^p?mpi_/, "");
    const flags = (names: readonly string[]) => Uint8Array.from(names, (name) => +plain(name).includes(plain(query)));
    this.shown = shown;
    this.calls = flags(shown.timeline.callNames);
    this.regions = flags(shown.timeline.regionNames);
    // Whole names only, or a search for the call "wait" would find all waiting.
    this.activities = Uint8Array.from(ACTIVITIES, (name) => +(name === plain(query)));
  }

  finds({ calls, regions, activities }: RankTrack, state: number): boolean {
    return (this.calls[calls[state]] | this.regions[regions[state]] | this.activities[activities[state]]) === 1;
  }

  /** Whether a match begins at this state. Each call is a match of its own, unless its whole region is one. */
  private begins(track: RankTrack, state: number): boolean {
    if (!this.finds(track, state)) return false;
    return !this.finds(track, state - 1) || (track.callStarts[state] === 1 && this.regions[track.regions[state]] === 0);
  }

  /** `seconds` is summed over the ranks. */
  total(): { count: number; seconds: number } {
    let [count, seconds] = [0, 0];
    for (const track of this.shown.timeline.ranks) {
      for (let state = 0; state < track.ends.length; state++) {
        if (!this.finds(track, state)) continue;
        if (this.begins(track, state)) count++;
        seconds += track.ends[state] - startOf(track, state);
      }
    }
    return { count, seconds };
  }

  /** The match that starts next after `after`, by time and then by row. */
  next(after?: Selection): Selection | undefined {
    const { shown } = this;
    const here = after?.kind === "state" && after.shown === shown ? after : undefined;
    const time = here ? startOf(shown.timeline.ranks[here.rank], here.state) : -1;
    let [best, bestStart]: [Selection | undefined, number] = [undefined, Infinity];
    for (const [row, rank] of shown.ranks.entries()) {
      const track = shown.timeline.ranks[rank];
      for (let state = stateEndingAt(track, time); state < track.ends.length; state++) {
        const start = startOf(track, state);
        if (start >= bestStart) break;
        const isLater = start > time || (start === time && here && row > shown.rows[here.rank]);
        if (!isLater || !this.begins(track, state)) continue;
        [best, bestStart] = [{ shown, kind: "state", rank, state }, start];
      }
    }
    return best;
  }
}

/** The match that follows the selection. After a run's last come those of the next run, and then the first again. */
export function nextMatch(runs: readonly ShownRun[], query: string, after?: Selection): Selection | undefined {
  const first = after ? runs.indexOf(after.shown) : 0;
  for (let step = 0; step <= runs.length; step++) {
    const match = new Search(runs[(first + step) % runs.length], query).next(step === 0 ? after : undefined);
    if (match) return match;
  }
  return undefined;
}

/** The links that have the query in their name. Each run's are in the order of the delay that they caused. */
export function linksNamed(runs: readonly ShownRun[], query: string): Selected<"links">[] {
  return runs.flatMap((shown) =>
    (shown.timeline.links?.links ?? [])
      .filter(({ name }) => name.toLowerCase().includes(query.toLowerCase()))
      .sort((a, b) => b.delay - a.delay)
      .map(({ link }) => ({ shown, kind: "links" as const, links: [link] })),
  );
}

/** The one of those that follows the selection. After the last comes the first. */
export function nextLink(runs: readonly ShownRun[], query: string, after?: Selection): Selection | undefined {
  const named = linksNamed(runs, query);
  const here = named.findIndex(({ shown, links }) => focusOf(shown, after).links.includes(links[0]));
  return named[(here + 1) % named.length];
}
