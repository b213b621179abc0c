import { grown } from "../base/columns.ts";

/**
 * A binary min-heap of timers, ordered by time and then by turn. Updates are O(log n).
 *
 * Whatever a timer does when it fires nearly always sets another. So taking the first leaves a hole at the top, which the
 * next new timer fills: one pass through the heap serves both, and it is short for a timer that is due soon.
 */
export class TimerHeap {
  // Place 1 is the top, and the parent of place i is i >> 1. The two places past the last have the time Infinity.
  private times: Float64Array;
  private timers: Int32Array;
  private hasHole = false;
  /** It counts the hole. */
  private size = 0;

  // By timer.
  private places: Int32Array;
  private turns: Float64Array;
  private nextTurn = 0;

  /** Timers must stay below `capacity`. */
  constructor(capacity: number) {
    this.times = new Float64Array(capacity + 3).fill(Number.POSITIVE_INFINITY, 0, 3);
    this.timers = new Int32Array(capacity + 3);
    this.places = new Int32Array(capacity);
    this.turns = new Float64Array(capacity);
  }

  grow(capacity: number): void {
    this.times = grown(this.times, capacity + 3);
    this.timers = grown(this.timers, capacity + 3);
    this.places = grown(this.places, capacity);
    this.turns = grown(this.turns, capacity);
  }

  /** The time of the timer that `first` has just given. */
  get firstTime(): number {
    return this.times[1];
  }

  /** The first timer, or 0 if there is none. */
  readonly first = (): number => {
    if (this.hasHole) this.remove(0);
    return this.size === 0 ? 0 : this.timers[1];
  };

  /** Whether any timer comes before `limit`. */
  hasBefore(limit: number): boolean {
    const { times } = this;
    return this.hasHole ? times[2] < limit || times[3] < limit : times[1] < limit;
  }

  /** Takes out the timer that `first` has just given. */
  takeFirst(): void {
    this.hasHole = true;
  }

  /** Of timers with one time, that which has taken its turn first comes first. */
  takeTurn(timer: number): void {
    this.turns[timer] = this.nextTurn++;
  }

  /** Adds a timer that has taken its turn. */
  add(timer: number, time: number): void {
    this.times[0] = time;
    this.place(timer);
  }

  move(timer: number, time: number): void {
    if (this.hasHole) this.remove(0);
    this.takeTurn(timer);
    this.times[0] = time;
    this.settle(this.places[timer], timer);
  }

  /** Takes out a timer or, given 0, only the hole. */
  readonly remove = (timer: number): void => {
    if (timer !== 0 && this.hasHole) this.remove(0);
    const place = timer === 0 ? 1 : this.places[timer];
    const last = this.size--;
    this.hasHole = false;
    this.times[0] = this.times[last];
    this.times[last] = Number.POSITIVE_INFINITY;
    if (place !== last) this.settle(place, this.timers[last]);
  };

  // These take the timer's time from place 0, since passing a fraction to a call would allocate it.

  private readonly place = (timer: number): void => {
    if (this.hasHole) {
      this.hasHole = false;
      this.settle(1, timer);
    } else {
      this.times[++this.size + 2] = Number.POSITIVE_INFINITY;
      this.settle(this.size, timer);
    }
  };

  /** Puts the timer where it belongs, starting from a place that is free. */
  private readonly settle = (from: number, timer: number): void => {
    const { times, timers, places, turns, size } = this;
    const time = times[0];
    let place = from;
    while (place > 1) {
      const parent = place >> 1;
      const parentTime = times[parent];
      if (parentTime < time || (parentTime === time && turns[timers[parent]] < turns[timer])) break;
      times[place] = parentTime;
      timers[place] = timers[parent];
      places[timers[parent]] = place;
      place = parent;
    }
    for (let child = place === from ? 2 * place : size + 1; child <= size; child = 2 * place) {
      const left = times[child];
      const right = times[child + 1];
      if (left === right && child < size) child += +(turns[timers[child + 1]] < turns[timers[child]]);
      else child += +(right < left);
      const childTime = times[child];
      if (time < childTime || (time === childTime && turns[timer] < turns[timers[child]])) break;
      times[place] = childTime;
      timers[place] = timers[child];
      places[timers[child]] = place;
      place = child;
    }
    times[place] = time;
    timers[place] = timer;
    places[timer] = place;
  };
}
