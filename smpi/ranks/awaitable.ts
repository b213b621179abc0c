import type { Strand } from "./strand.ts";

/** Whoever is told how an awaited request gets on. */
export interface Waiter {
  /** The strand that is blocked on the request, if any is. */
  readonly blocked: Strand | undefined;
  /** Another is about to await the request. A waiter on which none is blocked lets go of it. */
  giveWay?(request: Awaitable): void;
  /** Its message has left. */
  noteDeparture(message: number): void;
  /** `cause` is as for `Observer.activityEnded`. */
  noteCompletion(request: Awaitable, cause: number): void;
}

/** What a strand can wait for. Whoever completes it tells its `waiter`. */
export interface Awaitable {
  waiter: Waiter | undefined;
  /** Whether `collect` may make the strand busy. */
  readonly takesTimeToCollect: boolean;
  has(flag: number): boolean;
  /** Has the strand do what is left once it is complete, such as unpacking. */
  collect(strand: Strand): void;
}
