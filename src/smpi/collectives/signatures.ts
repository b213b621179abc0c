import type { Bytes } from "../bytes.ts";
import type { Routine } from "../rank.ts";
import type { Collective } from "./collective.ts";
import type { Blocks } from "./parts/blocks.ts";
import type { Shape } from "./shape.ts";

/** An operator on one datatype. */
export interface Reduction {
  readonly name: string;
  /** Bytes of one element. Algorithms cut vectors at multiples of it only. */
  readonly unit: number;
  /** If not, values must be combined in rank order. */
  readonly commutative: boolean;
  /** Sets `higher` to `lower` op `higher`, element by element. Does nothing on size-only bytes. */
  combine(lower: Bytes, higher: Bytes): void;
}

/**
 * What an algorithm of each collective is given. Inputs are never written to, and never overlap outputs. What only the
 * root needs is empty elsewhere.
 */
export interface Signatures {
  barrier(c: Collective): Routine;
  /** `unit` is the bytes of one element. */
  bcast(c: Collective, data: Bytes, unit: number, root: number): Routine;
  reduce(c: Collective, own: Bytes, result: Bytes, op: Reduction, root: number): Routine;
  allreduce(c: Collective, own: Bytes, result: Bytes, op: Reduction): Routine;
  scan(c: Collective, own: Bytes, result: Bytes, op: Reduction): Routine;
  /** Leaves rank 0's result alone. */
  exscan(c: Collective, own: Bytes, result: Bytes, op: Reduction): Routine;
  /** `lengths` are the bytes of the vector that each rank gets. */
  reduce_scatter(c: Collective, own: Bytes, result: Bytes, lengths: readonly number[], op: Reduction): Routine;
  gather(c: Collective, own: Bytes, blocks: Blocks, root: number): Routine;
  gatherv(c: Collective, own: Bytes, blocks: Blocks, root: number): Routine;
  scatter(c: Collective, blocks: Blocks, own: Bytes, root: number): Routine;
  scatterv(c: Collective, blocks: Blocks, own: Bytes, root: number): Routine;
  allgather(c: Collective, own: Bytes, blocks: Blocks): Routine;
  allgatherv(c: Collective, own: Bytes, blocks: Blocks): Routine;
  alltoall(c: Collective, outgoing: Blocks, incoming: Blocks): Routine;
  alltoallv(c: Collective, outgoing: Blocks, incoming: Blocks): Routine;
}

export type CollectiveName = keyof Signatures;

/** Another algorithm to run in the place of the chosen one. */
export interface Substitute {
  readonly name: string;
  /** Why, if SimGrid does otherwise. The user is then warned. */
  readonly because?: string;
}

export interface Algorithm<Name extends CollectiveName> {
  readonly name: string;
  /** One line for the user. */
  readonly about: string;
  readonly run: Signatures[Name];
  /** What serves the calls that this algorithm cannot. */
  readonly instead?: (shape: Shape) => Substitute | undefined;
}
