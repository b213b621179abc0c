import type { Communicator, Member } from "../communicator.ts";
import type { Routine } from "../rank.ts";
import { placeIn } from "./build.ts";
import { create, duplicate, split, splitByHost } from "./create.ts";
import { Grid, gridOf } from "./grid.ts";
import type { Group } from "./group.ts";
import { type Contact, connect, merge } from "./inter.ts";
import { cartesian, graph, slice } from "./topologies.ts";

/** How to make a communicator from another. Only a leader has a `contact`. */
export type Making =
  | { readonly how: "dup" }
  /** One that the front end has built for its ranks. That takes no time. */
  | { readonly how: "given"; readonly communicator: Communicator }
  | { readonly how: "split"; readonly color: number | undefined; readonly key: number }
  | { readonly how: "create"; readonly group: Group }
  | { readonly how: "byHost"; readonly key: number | undefined }
  | { readonly how: "cartesian"; readonly dims: readonly number[]; readonly periodic: readonly boolean[] }
  | { readonly how: "sub"; readonly keep: readonly boolean[] }
  | { readonly how: "graph"; readonly sources: readonly number[]; readonly destinations: readonly number[] }
  | { readonly how: "intercommunicator"; readonly leader: number; readonly contact?: Contact }
  | { readonly how: "merge"; readonly isHigh: boolean };

function routineOf(
  member: Member,
  making: Exclude<Making, { how: "given" }>,
  name: string | undefined,
): Routine<Member | undefined> {
  switch (making.how) {
    case "dup":
      return duplicate(member, name);
    case "split":
      return split(member, making.color === undefined ? undefined : { color: making.color, key: making.key, name });
    case "create":
      return create(member, making.group, name);
    case "byHost":
      return splitByHost(member, making.key, name);
    case "cartesian":
      return cartesian(member, new Grid(making.dims, making.periodic), name);
    case "sub":
      return slice(member, gridOf(member), making.keep, name);
    case "graph":
      return graph(member, making, name);
    case "intercommunicator":
      return connect(member, making.leader, making.contact, name);
    case "merge":
      return merge(member, making.isHigh, name);
  }
}

/** The one way for all front ends to make a communicator. A rank that is left out of it gets undefined. */
export function* makeCommunicator(member: Member, making: Making, name?: string): Routine<Member | undefined> {
  const { rank } = member;
  const made = making.how === "given" ? placeIn(making.communicator, rank) : yield* routineOf(member, making, name);
  rank.job.tracer?.note(rank, { kind: "communicator", member, making, made });
  return made;
}
