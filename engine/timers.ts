import { grown } from "../base/columns.ts";
import { IdPool } from "./id-pool.ts";
import { TimerHeap } from "./timer-heap.ts";

export const NO_TIMER = 0;

/** What a timer does once it is cancelled but cannot be taken out of its lane. */
const NO_HANDLER = 0;

/** Delays are hashed by their picoseconds into so many lanes. */
const LANES = 64;
const NO_LANE = 255;

/**
 * The timers that are set, in the order of their times and then of their setting.
 *
 * Most timers of a run have one of a few delays, such as an overhead or a latency, and those of one delay fire in the
 * order in which they were set. So they line up in a *lane*, of which only the first is in the heap.
 */
export class Timers {
  // By timer.
  private handlerOf: Uint8Array;
  private argumentOf: Int32Array;
  private laneOf: Uint8Array;
  // These two are not kept for a timer that can be moved.
  private timeOf: Float64Array;
  private nextOf: Int32Array;

  private readonly lastOfLane = new Int32Array(LANES);
  private readonly heap: TimerHeap;
  private readonly ids: IdPool;
  private readonly handlers: ((argument: number) => void)[] = [() => {}];

  constructor(room: number) {
    this.handlerOf = new Uint8Array(room);
    this.argumentOf = new Int32Array(room);
    this.laneOf = new Uint8Array(room);
    this.timeOf = new Float64Array(room);
    this.nextOf = new Int32Array(room);
    this.heap = new TimerHeap(room);
    this.ids = new IdPool(NO_TIMER + 1, room, (capacity) => this.grow(capacity));
  }

  /** The time of the first timer, once `hasAny` has found one. */
  get firstTime(): number {
    return this.heap.firstTime;
  }

  addHandler(handler: (argument: number) => void): number {
    return this.handlers.push(handler) - 1;
  }

  /** Sets a timer that can be moved. */
  set(time: number, handler: number, argument: number): number {
    const timer = this.open(handler, argument, NO_LANE);
    this.heap.add(timer, time);
    return timer;
  }

  /** Takes the turn of a timer whose time is not known yet. */
  reserve(handler: number, argument: number): number {
    return this.open(handler, argument, NO_LANE);
  }

  setReserved(timer: number, time: number): void {
    this.timeOf[timer] = time;
    this.heap.add(timer, time);
  }

  move(timer: number, time: number): void {
    this.heap.move(timer, time);
  }

  /** Sets a timer that cannot be moved, for `time`, which is `delay` from now. */
  setInLane(time: number, delay: number, handler: number, argument: number): number {
    const lane = Math.imul(delay * 1e12, 0x9e3779b1) >>> 26;
    const timer = this.open(handler, argument, lane);
    const last = this.lastOfLane[lane];
    this.lastOfLane[lane] = timer;
    this.timeOf[timer] = time;
    this.nextOf[timer] = NO_TIMER;
    if (last !== NO_TIMER && this.timeOf[last] <= time) this.nextOf[last] = timer;
    else this.heap.add(timer, time);
    return timer;
  }

  /** The time of a timer that is in a lane, or was reserved. */
  fixedTime(timer: number): number {
    return this.timeOf[timer];
  }

  cancel(timer: number): void {
    if (this.laneOf[timer] !== NO_LANE) {
      this.handlerOf[timer] = NO_HANDLER;
      return;
    }
    this.heap.remove(timer);
    this.ids.release(timer);
  }

  /** Cancelled timers do not count. */
  hasAny(): boolean {
    for (let timer = this.heap.first(); timer !== NO_TIMER; timer = this.heap.first()) {
      if (this.handlerOf[timer] !== NO_HANDLER) return true;
      this.fireFirst();
    }
    return false;
  }

  hasBefore(limit: number): boolean {
    return this.heap.hasBefore(limit);
  }

  readonly fireFirst = (): void => {
    const { heap } = this;
    const timer = heap.first();
    const lane = this.laneOf[timer];
    heap.takeFirst();
    if (lane !== NO_LANE) {
      const next = this.nextOf[timer];
      if (next !== NO_TIMER) heap.add(next, this.timeOf[next]);
      else if (this.lastOfLane[lane] === timer) this.lastOfLane[lane] = NO_TIMER;
    }
    this.ids.release(timer);
    this.handlers[this.handlerOf[timer]](this.argumentOf[timer]);
  };

  private open(handler: number, argument: number, lane: number): number {
    const timer = this.ids.take();
    this.handlerOf[timer] = handler;
    this.argumentOf[timer] = argument;
    this.laneOf[timer] = lane;
    this.heap.takeTurn(timer);
    return timer;
  }

  private grow(capacity: number): void {
    this.heap.grow(capacity);
    this.handlerOf = grown(this.handlerOf, capacity);
    this.argumentOf = grown(this.argumentOf, capacity);
    this.laneOf = grown(this.laneOf, capacity);
    this.timeOf = grown(this.timeOf, capacity);
    this.nextOf = grown(this.nextOf, capacity);
  }
}
