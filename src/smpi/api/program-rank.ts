import type { Location } from "../../base/errors.ts";
import type { Files } from "../../base/files.ts";
import { Mistake } from "../mistake.ts";
import type { Rank, RankCode, Routine, Site } from "../rank.ts";
import { type Captured, describeThrown, userFrame } from "./call-sites.ts";
import type { Call, Steps, Suspension } from "./types.ts";

/** What the ranks of one program share. */
export interface ProgramContext {
  readonly files: Files;
  /** How many more calls may note their line. That takes microseconds, so only a run's first calls do. */
  sitesLeft: number;
}

/**
 * A rank that runs a generator. It is also the iterator, and the iterator's result, that each of its calls returns
 * for `yield*`: whatever a call allocated would live as long as the rank waits, which is what slows large runs.
 */
export class ProgramRank implements RankCode, Iterator<Suspension, unknown, void> {
  readonly rank: Rank;
  returned: unknown = undefined;
  // The iterator's result.
  done = false;
  value: unknown = undefined;

  readonly #context: ProgramContext;
  #start: (() => Steps<unknown>) | undefined = undefined;
  #generator: Steps<unknown> | undefined = undefined;
  /** Whether the last call has yet to meet its `yield*`. */
  #isUnclaimed = false;
  #isSuspended = false;
  #finish: ((subject: never, rank: Rank) => unknown) | undefined = undefined;
  #subject: unknown = undefined;
  /** Set while `here` looks for the line at which the rank waits. */
  #probe: { captured?: Captured } | undefined = undefined;

  constructor(rank: Rank, context: ProgramContext) {
    this.rank = rank;
    this.#context = context;
  }

  runs(start: () => Steps<unknown>): this {
    this.#start = start;
    return this;
  }

  /** Opens a call. */
  begin(call: string): void {
    if (this.#isUnclaimed) throw this.#forgottenYield();
    if (this.rank.job.running !== this.rank) {
      throw new Mistake("foreign-handle", `${call} was called on an object of rank ${this.rank.id}`, {
        hint: "variables at the top of a module are shared by all ranks; keep each rank's state in its function",
      });
    }
    const notesSite = this.#context.sitesLeft > 0;
    if (notesSite) this.#context.sitesLeft--;
    this.rank.begin(call, notesSite ? new Error() : undefined);
  }

  /** Closes a call. Its result is `finish(subject)`, worked out once the rank is ready, or else `subject` itself. */
  yields<Result>(subject: Result): Call<Result>;
  yields<Subject, Result>(subject: Subject, finish: (subject: Subject, rank: Rank) => Result): Call<Result>;
  yields(subject: unknown, finish?: (subject: never, rank: Rank) => unknown): Call<unknown> {
    this.#subject = subject;
    this.#finish = finish;
    this.#isUnclaimed = true;
    return this;
  }

  /** Closes a call that is a routine, with the routine's result. */
  performs<Result>(routine: Routine<Result>): Call<Result> {
    this.rank.perform(routine);
    return this.yields(undefined, routineResult<Result>);
  }

  [Symbol.iterator](): this {
    if (!this.#isUnclaimed) {
      throw new Mistake("call-reused", "yield* was written before a call that is already over", {
        hint: "write yield* right before each call; to wait for a request, use mpi.wait",
      });
    }
    this.#isUnclaimed = false;
    return this;
  }

  next(): IteratorResult<Suspension, unknown> {
    if (this.#probe) this.#probe.captured = new Error();
    this.done = this.rank.isReady && !this.#probe;
    this.#isSuspended = !this.done;
    this.value = undefined;
    if (this.done) {
      this.value = this.#finish ? this.#finish(this.#subject as never, this.rank) : this.#subject;
      this.#subject = undefined;
    }
    return this as IteratorResult<Suspension, unknown>;
  }

  step(): boolean {
    try {
      return this.#advance();
    } catch (thrown) {
      const { files } = this.#context;
      const { message, at } = describeThrown(thrown, files);
      if (thrown instanceof Mistake) throw thrown.placed(this.rank.job.running ?? this.rank, at);
      throw new Mistake("exception", `rank ${this.rank.id} threw ${message}`, { at, isWhole: true });
    }
  }

  locate(site: Site): Location | undefined {
    return typeof site === "object" ? userFrame(site, this.#context.files) : undefined;
  }

  /** Resuming a generator that waits in `yield*` only calls `next` above, with the user's frames on the stack. */
  here(): Location | undefined {
    if (this.rank.site !== undefined || !this.#isSuspended) return this.locate(this.rank.site);
    const probe: { captured?: Captured } = {};
    this.#probe = probe;
    this.#generator?.next();
    this.#probe = undefined;
    return this.locate(probe.captured);
  }

  #advance(): boolean {
    if (this.#start) {
      this.#generator = requireGenerator(this.#start());
      this.#start = undefined;
    }
    if (!this.#generator) return false;
    const step = this.#generator.next();
    if (this.#isUnclaimed) throw this.#forgottenYield();
    if (!step.done) {
      if (this.#isSuspended) return true;
      throw new Mistake("forgotten-yield", `rank ${this.rank.id} used yield where it needs yield*`, {
        isWhole: true,
        hint: "calls, and your own generator functions, are written with yield* before them",
      });
    }
    this.returned = step.value;
    this.#generator = undefined;
    return false;
  }

  #forgottenYield(): Mistake {
    const { id, call, site } = this.rank;
    return new Mistake("forgotten-yield", `rank ${id} called ${call} without yield*`, {
      at: this.locate(site),
      isWhole: true,
      hint: `write yield* before ${call}(…)${site ? "" : ", which is the last call before this line"}`,
    });
  }
}

function routineResult<Result>(_: undefined, rank: Rank): Result {
  return rank.result as Result;
}

function requireGenerator(value: Steps<unknown>): Steps<unknown> {
  if (typeof value?.next === "function" && Symbol.iterator in value) return value;
  throw new Mistake("not-a-generator", "the rank function is not a generator function", {
    isWhole: true,
    hint: "write function* (mpi) { … }, with a star and without async",
  });
}
