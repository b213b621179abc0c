import type { Data, Operator } from "../datatypes.ts";
import type { Call } from "./calls.ts";

export interface Collectives {
  barrier(): Call;
  /** A number is returned; an array is filled in place. The same holds for the reductions. */
  bcast(value: number, root: number): Call<number>;
  bcast(data: Data, root: number): Call;
  /** Only the root gets the result. */
  reduce(value: number, operator: Operator, root: number): Call<number | undefined>;
  reduce(data: Data, operator: Operator, root: number): Call;
  allreduce(value: number, operator: Operator): Call<number>;
  allreduce(data: Data, operator: Operator): Call;
  scan(value: number, operator: Operator): Call<number>;
  scan(data: Data, operator: Operator): Call;
  /** Rank 0 gets no result. */
  exscan(value: number, operator: Operator): Call<number | undefined>;
  exscan(data: Data, operator: Operator): Call;
  /** Rank r gets `counts[r]` elements of the reduced vector; by default, equal parts. */
  reduceScatter(data: Data, into: Data, operator: Operator, options?: { readonly counts?: readonly number[] }): Call;

  /** `all` holds one equal block per rank. Only the root needs it. */
  gather(own: Data, all: Data | undefined, root: number): Call;
  scatter(all: Data | undefined, own: Data, root: number): Call;
  allgather(own: Data, all: Data): Call;
  alltoall(outgoing: Data, incoming: Data): Call;
  /** The v forms take a list of one buffer per rank, such as subarrays of one array. */
  gatherv(own: Data, blocks: readonly Data[] | undefined, root: number): Call;
  scatterv(blocks: readonly Data[] | undefined, own: Data, root: number): Call;
  allgatherv(own: Data, blocks: readonly Data[]): Call;
  alltoallv(outgoing: readonly Data[], incoming: readonly Data[]): Call;
}
