import { FIRST_ROWS, grown } from "../base/columns.ts";
import { IdPool } from "./id-pool.ts";
import { IndexedHeap } from "./indexed-heap.ts";

/** A thread of control, such as a rank. It runs in no simulated time, until it has to wait again. */
export interface Actor {
  resume(): void;
}

export const NO_TIMER = 0;

/**
 * The clock. Each instant has three phases: due timers fire, the actors that they woke run, and then the models
 * settle their rates, once, and set the next timers.
 */
export class Kernel {
  now = 0;
  /** Timers less than this far apart fire together, at the earlier time, as in SimGrid. */
  readonly precision: number;
  /** Sleeps, computations and flows under way. A profile's timer is none, so it cannot keep a stuck run alive. */
  activities = 0;

  private readonly timers = new IndexedHeap(FIRST_ROWS);
  private handlerOf = new Uint8Array(FIRST_ROWS);
  private argumentOf = new Int32Array(FIRST_ROWS);
  private readonly timerIds = new IdPool(NO_TIMER + 1, FIRST_ROWS, (capacity) => {
    this.timers.grow(capacity);
    this.handlerOf = grown(this.handlerOf, capacity);
    this.argumentOf = grown(this.argumentOf, capacity);
  });
  private readonly handlers: ((argument: number) => void)[] = [];
  private readonly settlers: (() => void)[] = [];
  private readonly woken: Actor[] = [];
  private wokenCount = 0;
  private stopped = false;

  constructor(precision: number) {
    this.precision = precision;
  }

  /** Registers what a kind of timer does, and returns the number by which `schedule` names it. */
  addHandler(handler: (argument: number) => void): number {
    return this.handlers.push(handler) - 1;
  }

  /** Registers a step of the last phase of every instant. Steps run in the order of registration. */
  addSettler(settle: () => void): void {
    this.settlers.push(settle);
  }

  /** Returns a timer, which is valid until it fires or is cancelled. */
  schedule(time: number, handler: number, argument: number): number {
    const timer = this.timerIds.take();
    this.handlerOf[timer] = handler;
    this.argumentOf[timer] = argument;
    this.timers.push(timer, time);
    return timer;
  }

  reschedule(timer: number, time: number): void {
    this.timers.update(timer, time);
  }

  cancel(timer: number): void {
    this.timers.remove(timer);
    this.timerIds.release(timer);
  }

  /** Resumes the actor in this instant, after those woken before it. */
  wake(actor: Actor): void {
    this.woken[this.wokenCount++] = actor;
  }

  /** Ends the run within this instant. */
  stop(): void {
    this.stopped = true;
  }

  isDue(time: number): boolean {
    // Far from 0, adding the precision may not change the clock.
    return time < this.now + this.precision || time <= this.now;
  }

  /** Runs at most `instants` instants. Returns false once stopped, or once nothing more can happen. */
  advance(instants: number): boolean {
    const timers = this.timers;
    for (let done = 0; done < instants; done++) {
      while (timers.size > 0 && this.isDue(timers.topKey)) this.fire(timers.pop());
      for (let i = 0; i < this.wokenCount && !this.stopped; i++) this.woken[i].resume();
      this.wokenCount = 0;
      if (this.stopped) return false;
      for (let i = 0; i < this.settlers.length; i++) this.settlers[i]();
      if (this.activities === 0 || timers.size === 0) return false;
      this.now = timers.topKey;
    }
    return true;
  }

  private fire(timer: number): void {
    const argument = this.argumentOf[timer];
    const handler = this.handlers[this.handlerOf[timer]];
    this.timerIds.release(timer);
    handler(argument);
  }
}
