// Who waits for whom in a deadlock. It needs no job, so the report can ask it of a saved run.
import type { BlockedRank } from "./deadlock.ts";

/** The blocked ranks that a rank waits for. */
function peersOf(blocked: ReadonlyMap<number, BlockedRank>, rank: number): number[] {
  return blocked.get(rank)?.waitsFor.flatMap(({ peer }) => (peer !== "any" && blocked.has(peer) ? [peer] : [])) ?? [];
}

/** A depth-first search, without recursion because a cycle may hold a million ranks. */
export function findCycle(blocked: ReadonlyMap<number, BlockedRank>): number[] {
  const isOnPath = new Map<number, boolean>();
  for (const start of blocked.keys()) {
    const path: number[] = [];
    const untried = [[start]];
    while (untried.length > 0) {
      const next = untried[untried.length - 1].pop();
      if (next === undefined) {
        untried.pop();
        isOnPath.set(path.pop() ?? start, false);
      } else if (isOnPath.get(next)) {
        return path.slice(path.indexOf(next));
      } else if (!isOnPath.has(next)) {
        isOnPath.set(next, true);
        path.push(next);
        untried.push(peersOf(blocked, next).reverse());
      }
    }
  }
  return [];
}

/**
 * The ranks to look at first: those of the cycle. Without one, the cause lies with the ranks that wait for nobody who
 * is blocked. A rank that `isJoining` waits for its threads, which are.
 */
export function ranksAtFault(
  blocked: ReadonlyMap<number, BlockedRank>,
  cycle: readonly number[],
  isJoining: (rank: number) => boolean,
): readonly number[] {
  if (cycle.length > 0) return cycle;
  return [...blocked.keys()].filter((rank) => peersOf(blocked, rank).length === 0 && !isJoining(rank));
}
