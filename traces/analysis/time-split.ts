import { max, mean } from "d3-array";
import { ACTIVITIES, Activity, type ActivityName, NO_MESSAGE } from "../../smpi/calls/observers.ts";
import { startOf, stateEndingAt, type Timeline } from "../timeline.ts";
import { culpritAt, pollsAgain, WAIT_KINDS, type WaitKind, type Waits } from "./waits.ts";

/** Seconds by activity, and those of `waiting` again by cause. */
export interface Split {
  readonly time: Readonly<Record<ActivityName, number>>;
  readonly waiting: Readonly<Record<WaitKind, number>>;
}

export interface RankSplit extends Split {
  /** A place in the timeline's ranks: threads come after the ranks of the world. */
  readonly rank: number;
  /** The rank that it waited for the longest. */
  readonly waitedFor?: { readonly rank: number; readonly seconds: number };
  /** The waiting of other ranks that it caused. */
  readonly causedWaiting: number;
}

export interface RegionSplit extends Split {
  /** Time in a nested region counts there only. */
  readonly name: string;
  /** The names that `name` joins, outermost first. It is absent unless a name in the run holds a "/". */
  readonly path?: readonly string[];
}

/** `mean` and the regions are means over all ranks. */
export interface TimeSplit {
  readonly mean: Split;
  readonly ranks: readonly RankSplit[];
  readonly regions: readonly RegionSplit[];
}

const KINDS = Object.keys(WAIT_KINDS) as WaitKind[];
const WIDTH = ACTIVITIES.length + KINDS.length;
const COLUMN_OF = Object.fromEntries(KINDS.map((kind, i) => [kind, ACTIVITIES.length + i]));

function splitAt(sums: Float64Array, row: number, scale = 1): Split {
  const named = (names: readonly string[], first: number) =>
    Object.fromEntries(names.map((name, i) => [name, scale * sums[row * WIDTH + first + i]]));
  return { time: named(ACTIVITIES, 0), waiting: named(KINDS, ACTIVITIES.length) } as Split;
}

/** Where the time from `from` to `to` went. */
export function splitTime(timeline: Timeline, waits: Waits, from = 0, to = timeline.duration): TimeSplit {
  const { ranks, regionNames, regionPaths } = timeline;
  const byRank = new Float64Array(ranks.length * WIDTH);
  const byRegion = new Float64Array(regionNames.length * WIDTH);
  const caused = new Float64Array(ranks.length);
  const waitedFor = ranks.map((track, rank) => {
    const { ends, activities, regions, causes } = track;
    const blame = new Map<number, number>();
    const first = stateEndingAt(track, from);
    const last = Math.min(stateEndingAt(track, to), ends.length - 1);
    // Backwards, so that each failed poll can take the cause of the next one.
    let cause = activities[last] === Activity.waiting ? waits.causeOf(rank, last) : waits.explain(rank, NO_MESSAGE);
    for (let state = last; state >= first; state--) {
      const start = Math.max(from, startOf(track, state));
      const seconds = Math.max(0, Math.min(to, ends[state]) - start);
      const activity = activities[state];
      byRank[rank * WIDTH + activity] += seconds;
      byRegion[regions[state] * WIDTH + activity] += seconds;
      if (activity !== Activity.waiting) continue;
      if (!pollsAgain(track, state)) cause = waits.explain(rank, causes[state]);
      byRank[rank * WIDTH + COLUMN_OF[cause.kind]] += seconds;
      byRegion[regions[state] * WIDTH + COLUMN_OF[cause.kind]] += seconds;
      const culprit = culpritAt(cause, start);
      if (culprit < 0 || culprit === rank) continue;
      const blamed = Math.min(seconds, cause.until - start);
      caused[culprit] += blamed;
      blame.set(culprit, (blame.get(culprit) ?? 0) + blamed);
    }
    let worst: RankSplit["waitedFor"];
    for (const [culprit, seconds] of blame) if (seconds > (worst?.seconds ?? 0)) worst = { rank: culprit, seconds };
    return worst;
  });

  const total = new Float64Array(WIDTH);
  for (let i = 0; i < byRank.length; i++) total[i % WIDTH] += byRank[i];
  const perRank = 1 / Math.max(1, ranks.length);
  return {
    mean: splitAt(total, 0, perRank),
    ranks: waitedFor.map((worst, rank): RankSplit => {
      return { rank, ...splitAt(byRank, rank), ...(worst && { waitedFor: worst }), causedWaiting: caused[rank] };
    }),
    regions: regionNames.map(
      (name, region): RegionSplit => ({
        name,
        ...(regionPaths && { path: regionPaths[region] }),
        ...splitAt(byRegion, region, perRank),
      }),
    ),
  };
}

/** How evenly `splits` computed during a span of `seconds`, and for how much of it. */
export function loadFigures({ ranks }: Timeline, splits: readonly RankSplit[], seconds: number) {
  // A further thread that never computes, such as one that only communicates, takes up no processor.
  const loads = splits
    .filter(({ rank, time }) => time.computing > 0 || ranks[rank].parent === undefined)
    .map(({ time }) => time.computing);
  const [meanLoad, longest] = [mean(loads) ?? 0, max(loads) ?? 0];
  return {
    loadBalance: longest > 0 ? meanLoad / longest : 1,
    parallelEfficiency: seconds > 0 ? meanLoad / seconds : 1,
  };
}
