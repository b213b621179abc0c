// What rank programs see. Everything here is public.
import type { OperatorName } from "../datatypes/operators.ts";
import type { TypedArray } from "../datatypes/predefined.ts";

declare const opaque: unique symbol;

/** What a rank's generator yields. Programs never handle one. */
export interface Suspension {
  readonly [opaque]: "suspension";
}

/** An MPI call. Write `yield*` before it, which gives its result once the call is over. */
export interface Call<Result = void> {
  [Symbol.iterator](): Iterator<Suspension, Result, void>;
}

/** The return type of a generator function that makes MPI calls, itself called with `yield*`. */
export type Steps<Result = void> = Generator<Suspension, Result, void>;

/** A buffer that is not a plain typed array, such as `bytes("1MiB")`. */
export interface MessageBuffer {
  readonly [opaque]: "buffer";
}

/** What is sent or received into. It tells the count and the type. */
export type Data = TypedArray | MessageBuffer;

/** A rank, or null for no peer at all: the call then does nothing. */
export type Destination = number | null;
export type Source = number | "any" | null;

export type Operator = OperatorName;

export interface Status {
  /** Null after a receive from no peer. */
  readonly source: number | null;
  readonly tag: number | null;
  /** Elements of the receive buffer's type. */
  readonly count: number;
}

/** A call under way. `mpi.wait` gives its result. */
export interface Request<Result = unknown> {
  readonly [opaque]: Result;
}

export interface SendOptions {
  /** 0 by default. */
  readonly tag?: number;
}

export interface ReceiveOptions {
  /** "any" by default. */
  readonly tag?: number | "any";
}

export interface Communicator {
  readonly rank: number;
  readonly size: number;

  send(data: Data, to: Destination, options?: SendOptions): Call;
  isend(data: Data, to: Destination, options?: SendOptions): Call<Request<void>>;
  recv(into: Data, from: Source, options?: ReceiveOptions): Call<Status>;
  irecv(into: Data, from: Source, options?: ReceiveOptions): Call<Request<Status>>;
  sendrecv(
    data: Data,
    to: Destination,
    into: Data,
    from: Source,
    options?: { readonly sendTag?: number; readonly recvTag?: number | "any" },
  ): Call<Status>;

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

type ResultsOf<Requests extends readonly Request[]> = {
  -readonly [Key in keyof Requests]: Requests[Key] extends Request<infer Result> ? Result : never;
};

/** A rank's handle on the simulation. */
export interface Mpi {
  readonly world: Communicator;
  /** The words after `--` on the command line. */
  readonly args: readonly string[];

  /** Takes the time that the rank's host needs for this work. The program's own code takes none. */
  compute(work: { readonly flops: number }): Call;
  wait<Result>(request: Request<Result>): Call<Result>;
  waitAll<const Requests extends readonly Request[]>(requests: Requests): Call<ResultsOf<Requests>>;
}
