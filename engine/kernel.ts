import { LIMITS } from "../base/limits.ts";
import { Timers } from "./timers.ts";

/** A thread of control, such as a strand of a rank. It runs in no simulated time, until it has to wait again. */
export interface Actor {
  resume(): void;
}

/**
 * The clock. Each instant has three phases: due timers fire, the actors that they woke run, and then the models
 * settle their rates, once, and set the next timers.
 *
 * Here and in the other hot classes of which a run has one instance, methods are arrow functions. V8 then compiles them
 * for that instance, with its columns as constants, which docs/performance.md measures.
 */
export class Kernel {
  now = 0;
  /** How many instants have been simulated, and the time of the last. Between two, `now` is that of the next. */
  instants = 0;
  lastInstant = 0;
  /** Timers less than this far apart fire together, at the earlier time, as in SimGrid. */
  readonly precision: number;
  /** How many timers and flows tables start with room for. They grow if need be, but are faster if they never do. */
  readonly room: number;
  /** Sleeps, computations and flows under way. A profile's timer is none, so it cannot keep a stuck run alive. */
  activities = 0;
  /** Whether it stopped because the next instant is past the limit of the clock. */
  hasOverrun = false;

  /** If set, told of the next instant while the clock still shows this one. */
  beforeAdvance: ((time: number) => void) | undefined = undefined;

  /** If set, it is called before the next instant is chosen, and sets each reserved timer that could be part of that. */
  fixReserved: (() => void) | undefined = undefined;

  /** What comes before this time is part of the current instant. */
  private dueBefore: number;
  private readonly timers: Timers;
  private readonly settlers: (() => void)[] = [];
  /** A bit for each settler that has to run in this instant, and for each that runs in every one. */
  private unsettled = 0;
  private restless = 0;
  private readonly woken: Actor[] = [];
  private wokenCount = 0;
  private stopped = false;

  constructor(precision: number, room: number) {
    this.precision = precision;
    this.dueBefore = precision;
    this.room = room;
    this.timers = new Timers(room);
  }

  /** Registers what a kind of timer does, and returns the number by which timers name it. */
  addHandler(handler: (argument: number) => void): number {
    return this.timers.addHandler(handler);
  }

  /** Registers a step of the last phase of an instant, and returns the number by which `unsettle` names it. */
  addSettler(settle: () => void, runsAlways = false): number {
    const settler = 1 << (this.settlers.push(settle) - 1);
    if (runsAlways) this.restless |= settler;
    return settler;
  }

  /** Has a settler run at the end of this instant, after those that were registered before it. */
  unsettle(settler: number): void {
    this.unsettled |= settler;
  }

  /** Returns a timer, which is valid until it fires or is cancelled. */
  readonly schedule = (time: number, handler: number, argument: number): number => {
    return this.timers.set(time, handler, argument);
  };

  readonly reschedule = (timer: number, time: number): void => {
    this.timers.move(timer, time);
  };

  /** As `schedule`, and cheaper for delays that recur. Its timer cannot be rescheduled. */
  readonly after = (seconds: number, handler: number, argument: number): number => {
    return this.timers.setInLane(this.now + seconds, seconds, handler, argument);
  };

  /** The seconds until a timer of `after` or `reserve` fires. */
  timeLeft(timer: number): number {
    return this.timers.fixedTime(timer) - this.now;
  }

  /** Returns a timer that comes in the order of those set now, and whose time `setReserved` gives before it is due. */
  reserve(handler: number, argument: number): number {
    return this.timers.reserve(handler, argument);
  }

  setReserved(timer: number, time: number): void {
    this.timers.setReserved(timer, time);
  }

  /** The time of the first timer that is set. */
  get nextTime(): number {
    return this.timers.hasAny() ? this.timers.firstTime : Number.POSITIVE_INFINITY;
  }

  readonly cancel = (timer: number): void => {
    this.timers.cancel(timer);
  };

  /** Resumes the actor in this instant, after those woken before it. */
  readonly wake = (actor: Actor): void => {
    this.woken[this.wokenCount++] = actor;
  };

  /** Makes `advance` return within this instant. */
  stop(): void {
    this.stopped = true;
  }

  isDue(time: number): boolean {
    return time < this.dueBefore;
  }

  /** Runs at most `instants` instants. Returns false once stopped, or once nothing more can happen. */
  readonly advance = (instants: number): boolean => {
    const { timers } = this;
    this.stopped = false;
    for (let done = 0; done < instants; done++) {
      this.instants++;
      this.lastInstant = this.now;
      while (timers.hasBefore(this.dueBefore)) timers.fireFirst();
      for (let i = 0; i < this.wokenCount && !this.stopped; i++) this.woken[i].resume();
      this.wokenCount = 0;
      if (this.stopped) return false;
      this.unsettled |= this.restless;
      for (let i = 0; this.unsettled >> i !== 0; i++) if ((this.unsettled >> i) & 1) this.settlers[i]();
      this.unsettled = 0;
      if (this.fixReserved !== undefined && !this.stopped) this.fixReserved();
      if (this.stopped || this.activities === 0 || !timers.hasAny()) return false;
      const next = timers.firstTime;
      if (!(next <= LIMITS.simulatedSeconds)) {
        this.hasOverrun = true;
        return false;
      }
      this.beforeAdvance?.(next);
      this.now = next;
      // Far from 0, adding the precision may not change the clock.
      this.dueBefore = next + this.precision > next ? next + this.precision : next * (1 + Number.EPSILON);
    }
    return true;
  };
}
