import type { Location } from "../../base/errors.ts";
import type { Files } from "../../base/files.ts";
import type { Buffer } from "../calls/datatypes.ts";
import { enterRegion, leaveRegion, Mistake, type Rank, type RankCode, type Routine, type Site } from "../calls/job.ts";
import { Operation, type Started, type Work } from "../calls/messages.ts";
import { type Captured, capture, describeThrown, userFrames } from "./call-sites.ts";
import { explainThrown, type Methods } from "./hints.ts";
import type { RandomStreams } from "./random.ts";
import type { SharedMemory } from "./shared-memory.ts";
import type { GivenCalls } from "./source/given-calls.ts";
import type { UnstartedCalls } from "./source/unstarted.ts";
import type { Call, Request, Steps, Suspension } from "./types/calls.ts";

/** In any call, this many frames reach from `begin` to the program's own. */
const FRAMES_TO_CALLER = 5;

/** What the ranks of one program share. */
export interface ProgramContext {
  readonly files: Files;
  readonly args: readonly string[];
  readonly streams: RandomStreams;
  readonly shared: SharedMemory;
  /** The names of the calls, for hints. */
  readonly methods: Methods;
  /** How many more calls may note their line. That takes microseconds, so only a run's first calls do. */
  sitesLeft: number;
  /** A program that was compiled with hooks has this. */
  readonly calls: UnstartedCalls | undefined;
  /** A program that was given as a value has this instead. */
  given?: GivenCalls;
}

type Body = Iterator<Suspension, unknown, void>;

/** A region that a rank is about to enter, is in, or has just left. */
class Region {
  steps: Body | undefined = undefined;
  /** What `leaveRegion` takes. */
  outerKey = "";
  isOver = false;
  hasThrown = false;
  /** What its body returned or threw. */
  outcome: unknown = undefined;

  constructor(
    readonly name: string,
    readonly body: () => Call<unknown>,
    readonly outer: Region | undefined,
  ) {}
}

/** An operation as a program holds it, with nothing to read or change. */
export class RequestHandle {
  readonly #operation: Operation;

  constructor(operation: Operation) {
    this.#operation = operation;
  }

  static operationOf(value: unknown): Operation | undefined {
    return value instanceof RequestHandle ? value.#operation : undefined;
  }
}

export const requestFor = <Result>(rank: Rank, work: Work, result: (requests: Started["requests"]) => Result) =>
  new RequestHandle(new Operation(rank, work, result)) as unknown as Request<Result>;

/**
 * A rank that runs a generator. It is also the iterator, and the iterator's result, that each of its calls returns
 * for `yield*`: whatever a call allocated would live as long as the rank waits, which is what slows large runs.
 */
export class ProgramRank implements RankCode, Iterator<Suspension, unknown, void> {
  readonly rank: Rank;
  readonly context: ProgramContext;
  returned: unknown = undefined;
  // The iterator's result.
  done = false;
  value: unknown = undefined;

  #start: ((code: ProgramRank) => Steps<unknown>) | undefined;
  #generator: Body | undefined = undefined;
  /** The innermost region. A rank goes on in its body directly, without a pass through all the generators around it. */
  #region: Region | undefined = undefined;
  /** Whether the last call has yet to meet its `yield*`. */
  #isUnclaimed = false;
  #isSuspended = false;
  /** Whether a call is open. A mistake at any other time, as in making a datatype, is none of the last call's. */
  #isInCall = false;
  #finish: ((subject: never, rank: Rank) => unknown) | undefined = undefined;
  #subject: unknown = undefined;
  /** This is set while `here` looks for the line at which the rank waits. */
  #probe: { captured?: Captured } | undefined = undefined;

  constructor(rank: Rank, context: ProgramContext, start: (code: ProgramRank) => Steps<unknown>) {
    this.rank = rank;
    this.context = context;
    this.#start = start;
  }

  /** Opens a call. */
  begin(call: string): void {
    if (this.#isUnclaimed) throw this.#forgottenYield();
    if (this.rank.job.running !== this.rank) {
      throw new Mistake("foreign-handle", `${call} was called on an object of ${this.rank.name}`, {
        hint: "each rank and each thread must use the mpi that its own function was given, and its own communicators",
      });
    }
    if (this.#isSuspended) throw this.#usedAsList();
    const notesSite = this.context.sitesLeft > 0 || this.rank.job.isChecked;
    if (notesSite) this.context.sitesLeft--;
    this.#isInCall = true;
    this.rank.begin(call, notesSite ? capture(FRAMES_TO_CALLER) : undefined);
  }

  /** Closes a call. Its result is `finish(subject)`, worked out once the rank is ready, or else `subject` itself. */
  yields<Result>(subject: Result): Call<Result>;
  yields<Subject, Result>(subject: Subject, finish: (subject: Subject, rank: Rank) => Result): Call<Result>;
  yields(subject: unknown, finish?: (subject: never, rank: Rank) => unknown): Call<unknown> {
    this.#subject = subject;
    this.#finish = finish;
    this.#isUnclaimed = true;
    this.context.calls?.noteMpiCall(true);
    this.#isInCall = false;
    return this;
  }

  /** Closes a call that is a routine, with the routine's result or what `convert` makes of that. */
  performs<Result>(routine: Routine<Result>): Call<Result>;
  performs<Value, Result>(routine: Routine<Value>, convert: (value: Value) => Result): Call<Result>;
  performs(routine: Routine<unknown>, convert?: (value: unknown) => unknown): Call<unknown> {
    this.rank.strand.perform(convert ? converted(routine, convert) : routine);
    return this.yields(undefined, routineResult);
  }

  /** Closes a call that gives a request. Given a function, the request is persistent. */
  starts<Result>(work: Work, result: (requests: Started["requests"]) => Result) {
    return this.yields(requestFor(this.rank, work, result));
  }

  /** Closes a call that runs `body` in a region. */
  encloses<Result>(name: string, body: () => Call<Result>): Call<Result> {
    return this.yields(new Region(name, body, this.#region)) as Call<Result>;
  }

  [Symbol.iterator](): this {
    if (!this.#isUnclaimed) {
      throw new Mistake("call-reused", "yield* was written before a call that is already over", {
        hint: "write yield* right before each call; to wait for a request, use mpi.wait",
      });
    }
    this.#isUnclaimed = false;
    this.context.calls?.noteMpiCall(false);
    return this;
  }

  next(): IteratorResult<Suspension, unknown> {
    if (this.#probe) this.#probe.captured = new Error();
    else if (this.#isSuspended) throw this.#usedAsList();
    else if (this.#subject instanceof Region) return this.#passThrough(this.#subject);
    this.done = this.rank.main.isReady && !this.#probe;
    this.#isSuspended = !this.done;
    this.value = undefined;
    if (this.done) {
      this.value = this.#finish ? this.#finish(this.#subject as never, this.rank) : this.#subject;
      this.#subject = undefined;
    }
    return this as IteratorResult<Suspension, unknown>;
  }

  /** A pattern such as `[a]` ends an iteration early, which `yield*` does not. */
  return(): never {
    throw this.#usedAsList();
  }

  /** An async function that awaits a call never goes on, so that it makes no calls after the run has failed for that. */
  // biome-ignore lint/suspicious/noThenProperty: `await` is what this is for.
  then(): void {}

  step(): boolean {
    try {
      return this.#advance();
    } catch (thrown) {
      // What goes wrong after a call without yield* is most likely its effect.
      if (this.#isUnclaimed) throw this.#forgottenYield();
      const { files, calls, methods } = this.context;
      const { message, at = calls?.placeOfThrow(thrown) } = describeThrown(thrown, files);
      if (thrown instanceof Mistake) throw thrown.placed(this.#isInCall ? this.rank : { name: this.rank.name }, at);
      const words = explainThrown(this.rank.name, message, at, files, methods);
      throw new Mistake("exception", words.message, { at, hint: words.hint, isWhole: true });
    }
  }

  /** Only calls that note their line are looked at, which bounds the cost. */
  receivesInto({ memory, offset, size }: Buffer): void {
    const { rank } = this;
    if (memory && size > 0 && rank.site) this.context.shared.noteReceive(rank, memory, offset);
  }

  locate(site: Site): Location | undefined {
    return typeof site === "object" ? userFrames(site, this.context.files)[0] : undefined;
  }

  /** Resuming a generator that waits in `yield*` only calls `next` above, with the user's frames on the stack. */
  here(): Location | undefined {
    if (this.rank.site !== undefined || !this.#isSuspended) return this.locate(this.rank.site);
    const probe: { captured?: Captured } = {};
    this.#probe = probe;
    let region = this.#region;
    while (region?.steps === this) region = region.outer;
    (region?.steps ?? this.#generator)?.next();
    this.#probe = undefined;
    return this.locate(probe.captured);
  }

  #advance(): boolean {
    if (this.#start) {
      this.#generator = requireSteps(this.#start(this), "the rank function")[Symbol.iterator]();
      this.#start = undefined;
    }
    if (!this.#generator) return false;
    this.#isSuspended = false;
    let step: IteratorResult<Suspension, unknown> | undefined;
    for (let region = this.#region; region !== undefined && step === undefined; region = region.outer) {
      step = this.#runBody(region);
      if (step === undefined) this.#subject = region;
    }
    step ??= this.#generator.next();
    if (this.#isUnclaimed) throw this.#forgottenYield();
    if (!step.done) {
      if (this.#isSuspended) return true;
      throw new Mistake("forgotten-yield", `${this.rank.name} used yield where it needs yield*`, {
        at: this.context.calls?.placeOfYield(step.value) ?? this.context.given?.placeOfYield(),
        isWhole: true,
        hint: "calls, and your own generator functions, are written with yield* before them",
      });
    }
    if (this.#isSuspended) throw this.#usedAsList();
    this.returned = step.value;
    this.#generator = undefined;
    return false;
  }

  /** The `yield*` of a region's call asks for its first step and, if that had to wait, later for its outcome. */
  #passThrough(region: Region): IteratorResult<Suspension, unknown> {
    this.#subject = undefined;
    if (!region.isOver) {
      region.outerKey = enterRegion(this.rank, region.name);
      this.#region = region;
      const step = this.#runBody(region);
      if (step !== undefined) return step;
    }
    if (region.hasThrown) throw region.outcome;
    this.done = true;
    this.value = region.outcome;
    return this as IteratorResult<Suspension, unknown>;
  }

  /** Returns the step at which the body has stopped, or else leaves the region. */
  #runBody(region: Region): IteratorResult<Suspension, unknown> | undefined {
    try {
      const { body } = region;
      region.steps ??= requireSteps(body(), "the body of a region")[Symbol.iterator]();
      const step = region.steps.next();
      if (!step.done) return step;
      region.outcome = step.value;
    } catch (thrown) {
      region.hasThrown = true;
      region.outcome = thrown;
    }
    region.isOver = true;
    this.#region = region.outer;
    leaveRegion(this.rank, region.outerKey);
    return undefined;
  }

  /** The rank has gone on although its call has to wait, so something other than `yield*` has iterated over the call. */
  #usedAsList(): Mistake {
    return new Mistake("forgotten-yield", `${this.rank.name} went on without waiting for ${this.rank.call}`, {
      at: this.context.calls?.loopedAt,
      isWhole: true,
      hint: "write yield* before the call whose result is used as a list, as in [a, b] = yield* …",
    });
  }

  #forgottenYield(): Mistake {
    const { name, call, site } = this.rank;
    const { calls, given } = this.context;
    const at = calls?.mpiCallAt ?? given?.placeOfCall(call) ?? this.locate(site);
    return new Mistake("forgotten-yield", `${name} called ${call} without yield*`, {
      at,
      isWhole: true,
      hint: `write yield* before ${call}(…)${at ? "" : ", which is the last call before this line"}`,
    });
  }
}

const routineResult = (_: undefined, rank: Rank) => rank.main.result;

function* converted(routine: Routine<unknown>, convert: (value: unknown) => unknown): Routine<unknown> {
  return convert(yield* routine);
}

export function requireSteps<Result>(value: Call<Result>, what: string): Call<Result> {
  if (typeof value?.[Symbol.iterator] === "function" && "next" in value) return value;
  throw new Mistake("not-a-generator", `${what} is not a generator function`, {
    isWhole: true,
    hint: "write function* (mpi) { … }, with a star and without async",
  });
}
