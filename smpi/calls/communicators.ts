// Groups, communicators, topologies and threads.
import { noteMeeting } from "../collectives/collective.ts";
import { meet } from "../communicators/build.ts";
import { addEndpoints, copyOf, create, duplicate, split, splitByHost } from "../communicators/create.ts";
import { Grid, gridOf } from "../communicators/grid.ts";
import { type Contact, connect, merge } from "../communicators/inter.ts";
import { createOfGroup, stridedGroup } from "../communicators/of-group.ts";
import { Threads } from "../communicators/threads.ts";
import { cartesian, graph, slice } from "../communicators/topologies.ts";
import type { Communicator, Member } from "../messages/communicator.ts";
import { Group } from "../messages/group.ts";
import type { Rank } from "../ranks/rank.ts";
import type { RankCode, Routine } from "../ranks/rank-code.ts";
import { runCollective } from "./collectives.ts";
import { tracerOf } from "./tracer.ts";

export { neighboursOf } from "../collectives/neighbours.ts";
export { requireOneGroup } from "../communicators/build.ts";
export { selfOf } from "../communicators/create.ts";
export { createDims, fillDims } from "../communicators/dims.ts";
export { checkRank } from "../messages/checks.ts";
export { peerCount } from "../messages/communicator.ts";
export { type Communicator, type Grid, Group, gridOf };

/** A call that makes a communicator from another. Only a leader has a `contact`. */
export type CommunicatorCall =
  | { readonly how: "dup" }
  /** This duplicate takes no time. The front end starts a collective for that. */
  | { readonly how: "idup" }
  /** Only the ranks of the group call this, and it takes no time either. */
  | { readonly how: "group"; readonly group: Group; readonly tag: number }
  | { readonly how: "split"; readonly color: number | undefined; readonly key: number }
  | { readonly how: "create"; readonly group: Group }
  | { readonly how: "byHost"; readonly key: number | undefined; readonly staysOut?: boolean }
  | { readonly how: "cartesian"; readonly dims: readonly number[]; readonly periodic: readonly boolean[] }
  | { readonly how: "sub"; readonly keep: readonly boolean[] }
  | { readonly how: "graph"; readonly sources: readonly number[]; readonly destinations: readonly number[] }
  | { readonly how: "intercommunicator"; readonly leader: number; readonly contact?: Contact }
  | { readonly how: "merge"; readonly isHigh: boolean };

/** A rank that is left out of the new communicator gets undefined. */
export function* makeCommunicator(member: Member, call: CommunicatorCall, name?: string): Routine<Member | undefined> {
  const { rank } = member;
  const made = yield* routineOf(member, call, name);
  tracerOf(rank)?.note(rank, { kind: "communicator", member, call, made });
  return made;
}

/** It takes no time, and libraries do not wait in it. But it is a collective, so a check must allow that they may. */
export function freeCommunicator(own: Member): void {
  const member = own.bridged ?? own;
  noteMeeting(member, member.communicator);
}

/** Makes the communicator of a `stridedGroup`. Like MPI_Comm_create_group here, it takes no time. */
export function makeStrided(member: Member, size: number, stride: number, name: string): Member {
  const call = { how: "group", group: stridedGroup(member, size, stride), tag: 0 } as const;
  const made = createOfGroup(member, call.group, call.tag, name);
  tracerOf(member.rank)?.note(member.rank, { kind: "communicator", member, call, made });
  return made;
}

function* routineOf(member: Member, call: CommunicatorCall, name: string | undefined): Routine<Member | undefined> {
  switch (call.how) {
    case "group":
      return createOfGroup(member, call.group, call.tag);
    case "idup":
      return copyOf(member, name);
    case "dup":
      return yield* duplicate(member, name);
    case "split":
      return yield* split(member, call.color === undefined ? undefined : { color: call.color, key: call.key, name });
    case "create":
      return yield* create(member, call.group, name);
    case "byHost":
      return yield* splitByHost(member, call, name);
    case "cartesian":
      return yield* cartesian(member, new Grid(call.dims, call.periodic), name);
    case "sub":
      return yield* slice(member, gridOf(member), call.keep, name);
    case "graph":
      return yield* graph(member, call, name);
    case "intercommunicator":
      return yield* connect(member, call.leader, call.contact, name);
    case "merge":
      return yield* merge(member, call.isHigh, name);
  }
}

/** The far end of an edge of a graph, and the edge's weight. */
export type EdgeEnd = readonly [rank: number, weight: number];

/**
 * The first step of MPI_Dist_graph_create, in which any rank may give any edge. Returns the edges that enter and that
 * leave the caller, in the order of the ranks that gave them.
 */
export function* exchangeEdges(
  member: Member,
  sources: readonly number[],
  ends: readonly EdgeEnd[],
): Routine<EdgeEnd[][]> {
  const lists = meet(member, "MPI_Dist_graph_create").shared(() =>
    member.communicator.ranks.map((): [by: number, end: EdgeEnd][][] => [[], []]),
  );
  for (const [i, [to, weight]] of ends.entries()) {
    lists[to][0].push([member.index, [sources[i], weight]]);
    lists[sources[i]][1].push([member.index, [to, weight]]);
  }
  yield* runCollective(member, { name: "barrier" });
  return lists[member.index].map((list) => list.sort(([a], [b]) => a - b).map(([, end]) => end));
}

/** Returns the caller's endpoints: its own rank first, then `count` - 1 new threads, which `startThreads` starts. */
export function* createEndpoints(member: Member, count: number): Routine<Member[]> {
  const { rank } = member;
  const made = yield* addEndpoints(member, count);
  tracerOf(rank)?.note(rank, { kind: "endpoints", member, made });
  return made;
}

/** Starts the threads at once. Returns the routine by which the parent later joins them. */
export function startThreads(parent: Member, codes: readonly (RankCode & { readonly rank: Rank })[]): Routine {
  const { rank } = parent;
  const threads = rank.job.stateOf(Threads);
  for (const code of codes) threads.start(parent, code.rank, code);
  return (function* () {
    tracerOf(rank)?.note(rank, { kind: "join" });
    for (const code of codes) yield* threads.join(parent, code.rank);
  })();
}
