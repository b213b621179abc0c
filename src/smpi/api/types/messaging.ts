import type { Data } from "../datatypes.ts";
import type { Call, Request } from "./calls.ts";

/** A rank, or null for no peer at all: the call then does nothing. */
export type Destination = number | null;
export type Source = number | "any" | null;

export interface Status {
  /** Null after a receive from no peer, or a cancelled one. */
  readonly source: number | null;
  readonly tag: number | null;
  /** Items of the receive buffer's type. It has a fraction if the message ended inside an item. */
  readonly count: number;
}

/** A message that a probe has found. Its `count` is in items of the sender's type. */
export interface Probed extends Status {
  readonly bytes: number;
}

/** A message that a matched probe has set aside, so that no other receive can take it. */
export interface Message extends Probed {
  recv(into: Data): Call<Status>;
  irecv(into: Data): Call<Request<Status>>;
}

export interface SendOptions {
  /** 0 by default. */
  readonly tag?: number;
  /** A synchronous send ends only once received, a buffered one at once, and a ready one needs its receive posted. */
  readonly mode?: "standard" | "synchronous" | "buffered" | "ready";
}

export interface ReceiveOptions {
  /** "any" by default. */
  readonly tag?: number | "any";
}

export interface SendrecvOptions {
  readonly sendTag?: number;
  readonly recvTag?: number | "any";
}

export interface Messaging {
  readonly rank: number;
  readonly size: number;

  send(data: Data, to: Destination, options?: SendOptions): Call;
  isend(data: Data, to: Destination, options?: SendOptions): Call<Request<void>>;
  recv(into: Data, from: Source, options?: ReceiveOptions): Call<Status>;
  irecv(into: Data, from: Source, options?: ReceiveOptions): Call<Request<Status>>;
  /** `into` may be `data` itself. */
  sendrecv(data: Data, to: Destination, into: Data, from: Source, options?: SendrecvOptions): Call<Status>;

  /** A persistent request, which does nothing until `mpi.start`, and can be started again after each wait. */
  sendInit(data: Data, to: Destination, options?: SendOptions): Call<Request<void>>;
  recvInit(into: Data, from: Source, options?: ReceiveOptions): Call<Request<Status>>;

  probe(from: Source, options?: ReceiveOptions): Call<Probed>;
  /** Looks once, which takes time. */
  iprobe(from: Source, options?: ReceiveOptions): Call<Probed | undefined>;
  mprobe(from: Source, options?: ReceiveOptions): Call<Message>;
  improbe(from: Source, options?: ReceiveOptions): Call<Message | undefined>;
}
