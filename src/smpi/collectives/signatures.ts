import type { Bytes } from "../bytes.ts";
import type { Routine } from "../rank.ts";
import type { Collective } from "./collective.ts";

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
 * What an algorithm of each collective is given. Inputs are never written to, and never overlap outputs. `all` is one
 * equal block per rank, in rank order; a list has one block per rank. What only the root needs is empty elsewhere.
 */
export interface Signatures {
  barrier(c: Collective): Routine;
  bcast(c: Collective, data: Bytes, root: number): Routine;
  reduce(c: Collective, own: Bytes, result: Bytes, reduction: Reduction, root: number): Routine;
  allreduce(c: Collective, own: Bytes, result: Bytes, reduction: Reduction): Routine;
  scan(c: Collective, own: Bytes, result: Bytes, reduction: Reduction): Routine;
  /** Leaves rank 0's result alone. */
  exscan(c: Collective, own: Bytes, result: Bytes, reduction: Reduction): Routine;
  /** `lengths` are the bytes of the vector that each rank gets. */
  reduce_scatter(c: Collective, own: Bytes, result: Bytes, lengths: readonly number[], reduction: Reduction): Routine;
  gather(c: Collective, own: Bytes, all: Bytes, root: number): Routine;
  gatherv(c: Collective, own: Bytes, blocks: readonly Bytes[], root: number): Routine;
  scatter(c: Collective, all: Bytes, own: Bytes, root: number): Routine;
  scatterv(c: Collective, blocks: readonly Bytes[], own: Bytes, root: number): Routine;
  allgather(c: Collective, own: Bytes, all: Bytes): Routine;
  allgatherv(c: Collective, own: Bytes, blocks: readonly Bytes[]): Routine;
  alltoall(c: Collective, outgoing: Bytes, incoming: Bytes): Routine;
  alltoallv(c: Collective, outgoing: readonly Bytes[], incoming: readonly Bytes[]): Routine;
}

export type CollectiveName = keyof Signatures;
