import { Mistake } from "../mistake.ts";
import type { Rank, Site } from "../rank.ts";
import type { Pending } from "../tracer.ts";
import { Flag, type Request } from "./request.ts";

/** What a non-blocking call has posted. */
export interface Started {
  readonly requests: readonly Request[];
  /** What is left to do once they are all complete, such as combining and unpacking. */
  readonly finish?: () => void;
}

const INACTIVE = -1;
const NOTHING: Started = { requests: [] };

/** What a program knows as a request: one non-blocking call, from its start to the wait or test that completes it. */
export class Operation {
  readonly rank: Rank;
  /** The call that last started it. */
  call: string;
  site: Site;
  started = NOTHING;
  /** For the front end: the result of a wait, worked out from the requests. */
  private readonly result: (requests: readonly Request[]) => unknown;
  /** Only a persistent operation has one. */
  private readonly restart: (() => Started) | undefined;
  /** Its place in `rank.operations` while it is active. */
  private place = INACTIVE;
  /** Its first requests, this many, are known to be complete. */
  private known = 0;

  /** Given a function, it is persistent and waits for `start`. */
  constructor(rank: Rank, work: Started | (() => Started), result: (requests: readonly Request[]) => unknown) {
    this.rank = rank;
    this.call = rank.call;
    this.site = rank.site;
    this.result = result;
    this.restart = typeof work === "function" ? work : undefined;
    if (typeof work !== "function") this.open(work);
  }

  get isActive(): boolean {
    return this.place !== INACTIVE;
  }

  /** What a tracer knows it as. */
  get pending(): Pending {
    return this.started.finish ? this.started : this.started.requests[0];
  }

  get isComplete(): boolean {
    const { requests } = this.started;
    while (this.known < requests.length && requests[this.known].has(Flag.complete)) this.known++;
    return this.known === requests.length;
  }

  start(): void {
    if (!this.restart) {
      throw new Mistake("bad-request", `the request of ${this.call} is not persistent, so it cannot be started`, {
        hint: "sendInit and recvInit make requests that can be started",
      });
    }
    if (this.isActive) {
      throw new Mistake("bad-request", "the request is still active", { hint: "wait for it before starting it again" });
    }
    this.call = this.rank.call;
    this.site = this.rank.site;
    this.open(this.restart());
  }

  /** As in MPI, a persistent operation that is waited for again, without a new start, has an empty result. */
  takeResult(): unknown {
    const { requests } = this.started;
    if (this.restart) this.started = NOTHING;
    return this.result(requests);
  }

  /** Makes an active operation inactive. */
  close(): void {
    const operations = this.rank.operations as Operation[];
    const last = operations.pop() as Operation;
    if (last !== this) operations[this.place] = last;
    last.place = this.place;
    this.place = INACTIVE;
  }

  private open(started: Started): void {
    this.started = started;
    this.known = 0;
    this.rank.operations ??= [];
    this.place = this.rank.operations.push(this) - 1;
  }
}
