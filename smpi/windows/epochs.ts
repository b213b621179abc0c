// The calls that open and close the epochs of a window.
import { prepare } from "../collectives/prepare.ts";
import { Mistake } from "../common/mistake.ts";
import { checkRank } from "../messages/checks.ts";
import { ANY } from "../messages/envelope.ts";
import type { Group } from "../messages/group.ts";
import { NO_PEER, type Request } from "../messages/request.ts";
import type { Routine } from "../ranks/rank-code.ts";
import { EVERY_RANK } from "./locks.ts";
import { expectSignal, sendSignal } from "./signals.ts";
import { type WindowMember, Windows } from "./window.ts";

/** A `target` may be EVERY_RANK or NO_PEER. With `isUnchecked`, the program vouches that the post came first. */
export type Synchronisation =
  | { readonly how: "fence"; readonly isFirst: boolean; readonly isLast: boolean }
  | { readonly how: "post" | "start"; readonly group: Group; readonly isUnchecked: boolean }
  | { readonly how: "lock"; readonly target: number; readonly isExclusive: boolean }
  | { readonly how: "unlock"; readonly target: number }
  | { readonly how: "flush"; readonly target: number; readonly isLocal: boolean }
  | { readonly how: "complete" | "wait" | "sync" | "free" };

function requireThat(holds: unknown, problem: string, hint?: string): asserts holds {
  if (!holds) throw new Mistake("window-sync", problem, { hint });
}

const named = (target: number) => (target === EVERY_RANK ? "all ranks" : `rank ${target}`);

function requireNoEpoch({ started, locked, fence }: WindowMember, but?: "locks" | "fence"): void {
  requireThat(!started, "the epoch of a start is still open", "complete it first");
  requireThat(but === "locks" || locked.size === 0, "it still holds a lock on the window", "unlock it first");
  requireThat(but === "fence" || fence !== "used", "accesses after a fence are not complete", "call the next fence");
}

/** What a fence and the freeing of a window need. */
export function requireClosed(w: WindowMember, but?: "fence"): void {
  requireNoEpoch(w, but);
  requireThat(!w.posted, "the epoch of a post is still open", "wait for it first");
}

export function requireLock({ locked }: WindowMember, target: number): void {
  if (target === EVERY_RANK || target === NO_PEER) requireThat(locked.size > 0, "it holds no lock on the window");
  else requireThat(locked.has(target) || locked.has(EVERY_RANK), `it holds no lock on ${named(target)}`);
}

/** Checks that an epoch allows an access. */
export function admitAccess(w: WindowMember, target: number): void {
  if (w.locked.size > 0) {
    requireLock(w, target);
  } else if (w.started) {
    requireThat(target === NO_PEER || w.started.has(target), `${named(target)} is not in the group that it started`);
  } else {
    requireThat(w.fence !== "none", "no epoch is open on the window", "call a fence, a start or a lock first");
    w.fence = "used";
  }
}

function ranksOf({ window: { communicator } }: WindowMember, group: Group): number[] {
  return group.ranks.map((rank) => {
    const index = communicator.group.indexOf(rank);
    if (index !== undefined) return index;
    throw new Mistake("bad-group", `the group holds ${rank.name}, which is not in ${communicator.name}`);
  });
}

function* awaitAll({ rank }: WindowMember, requests: readonly Request[]): Routine {
  for (const request of requests) rank.strand.await(request);
  yield;
}

/** Waits for the accesses to a target. Returns whether there were any. */
function* settle(w: WindowMember, target: number, isLocal = false): Routine<boolean> {
  const requests = w.transfers.take(target, isLocal);
  if (requests) yield* awaitAll(w, requests);
  return requests !== undefined;
}

function* fence(w: WindowMember, isFirst: boolean): Routine {
  if (!isFirst) yield* prepare(w.member, { name: "barrier" }).run();
  yield* settle(w, EVERY_RANK);
  yield* prepare(w.member, { name: "barrier" }).run();
}

function* lock(w: WindowMember, target: number, isExclusive: boolean): Routine {
  const { locks } = w.window;
  const claim = { member: w.member, target, isExclusive };
  if (target === NO_PEER || locks.claim(claim)) return;
  yield* awaitAll(w, [expectSignal(w, "unlock", ANY, () => locks.obstacleTo(claim)?.rank)]);
}

function* unlock(w: WindowMember, target: number): Routine {
  const wasUsed = yield* settle(w, target);
  for (const { member } of w.window.locks.release(w.member, target)) sendSignal(w, "unlock", member.index);
  yield;
  if (!wasUsed) yield* w.idle(`unlock ${target}`);
}

function* flush(w: WindowMember, target: number, isLocal: boolean): Routine {
  if (!(yield* settle(w, target, isLocal))) yield* w.idle(`flush ${target}`);
}

function* complete(w: WindowMember, targets: Iterable<number>): Routine {
  yield* settle(w, EVERY_RANK);
  for (const target of targets) sendSignal(w, "complete", target);
}

export function requirePost({ posted }: WindowMember): readonly Request[] {
  requireThat(posted, "it has not posted the window");
  return posted;
}

/** Checks the call and changes the epoch. Returns what is left to do. */
export function begin(w: WindowMember, call: Synchronisation): Routine {
  const { locked, started } = w;
  if ("target" in call && call.target !== EVERY_RANK && call.target !== NO_PEER)
    checkRank(w.member, call.target, "target");
  switch (call.how) {
    case "fence":
      requireClosed(w, call.isFirst ? undefined : "fence");
      w.fence = call.isLast ? "none" : "open";
      return fence(w, call.isFirst);
    case "free":
      requireClosed(w);
      w.rank.job.stateOf(Windows).open.delete(w);
      return fence(w, false);
    case "post": {
      requireThat(!w.posted, "it has posted the window already", "wait for that epoch first");
      const origins = ranksOf(w, call.group);
      w.posted = origins.map((origin) => expectSignal(w, "complete", origin));
      if (!call.isUnchecked) for (const origin of origins) sendSignal(w, "post", origin);
      return awaitAll(w, []);
    }
    case "start": {
      requireNoEpoch(w);
      const targets = ranksOf(w, call.group);
      [w.started, w.fence] = [new Set(targets), "none"];
      return awaitAll(w, call.isUnchecked ? [] : targets.map((target) => expectSignal(w, "post", target)));
    }
    case "complete":
      requireThat(started, "it has not started an epoch on the window");
      w.started = undefined;
      return complete(w, started);
    case "wait": {
      const signals = requirePost(w);
      w.posted = undefined;
      return awaitAll(w, signals);
    }
    case "lock":
      requireNoEpoch(w, call.target === EVERY_RANK ? undefined : "locks");
      requireThat(!locked.has(EVERY_RANK), "it holds a lock on all ranks already");
      requireThat(
        call.target === NO_PEER || !locked.has(call.target),
        `it holds a lock on rank ${call.target} already`,
      );
      locked.add(call.target);
      w.fence = "none";
      return lock(w, call.target, call.isExclusive);
    case "unlock":
      requireThat(locked.delete(call.target) || call.target === NO_PEER, `it has not locked ${named(call.target)}`);
      return unlock(w, call.target);
    case "flush":
      requireLock(w, call.target);
      return flush(w, call.target, call.isLocal);
    case "sync":
      return w.idle("sync");
  }
}
