import { grown } from "../base/columns.ts";
import { HeapForest, NO_ITEM } from "./heap-forest.ts";
import type { Kernel } from "./kernel.ts";
import { NO_TIMER } from "./timers.ts";

/** What the user of the groups does. */
export interface GroupHooks {
  /** An item has done its work, and has left its group. This must not change a rate. */
  done(item: number, group: number): void;
  /** It is the end of an instant in which a group has changed, and the last chance to set the rates. */
  settle(): void;
}

/**
 * Items of work in groups, where all items of a group advance at the group's rate: the tasks of a host, or the flows
 * of a bottleneck. A group keeps a virtual clock, the integral of its rate, and each item the reading at which it will
 * be done. So a change of rate touches no item, and a group needs one timer only.
 */
export class WorkGroups {
  /** By group. Change it through `setRate`. */
  rates: Float64Array;
  // A group's virtual clock read `readings` at the time `readAt`.
  private readings: Float64Array;
  private readAt: Float64Array;
  private firstItem: Int32Array;
  private timers: Int32Array;
  /** Groups whose timer is out of date. */
  private stale: Int32Array;
  private isStale: Uint8Array;
  private staleCount = 0;

  private readonly items: HeapForest;
  private readonly kernel: Kernel;
  private readonly timerHandler: number;
  private readonly settler: number;
  private readonly hooks: GroupHooks;

  constructor(kernel: Kernel, groups: number, items: number, hooks: GroupHooks) {
    this.rates = new Float64Array(groups);
    this.readings = new Float64Array(groups);
    this.readAt = new Float64Array(groups);
    this.firstItem = new Int32Array(groups).fill(NO_ITEM);
    this.timers = new Int32Array(groups);
    this.stale = new Int32Array(groups);
    this.isStale = new Uint8Array(groups);
    this.items = new HeapForest(items);
    this.kernel = kernel;
    this.hooks = hooks;
    this.settler = kernel.addSettler(this.settle);
    this.timerHandler = kernel.addHandler(this.finishDue);
  }

  growGroups(groups: number): void {
    this.rates = grown(this.rates, groups);
    this.readings = grown(this.readings, groups);
    this.readAt = grown(this.readAt, groups);
    this.firstItem = grown(this.firstItem, groups, NO_ITEM);
    this.timers = grown(this.timers, groups);
    this.stale = grown(this.stale, groups);
    this.isStale = grown(this.isStale, groups);
  }

  growItems(items: number): void {
    this.items.grow(items);
  }

  readonly setRate = (group: number, rate: number): void => {
    this.readings[group] = this.reading(group);
    this.readAt[group] = this.kernel.now;
    this.rates[group] = rate;
    this.markStale(group);
  };

  readonly add = (group: number, item: number, work: number): void => {
    const first = this.firstItem[group];
    if (first === NO_ITEM) {
      // Starting again from 0 keeps the readings small, and so precise.
      this.readings[group] = 0;
      this.readAt[group] = this.kernel.now;
    }
    this.items.keys[item] = this.reading(group) + work;
    this.firstItem[group] = this.items.insert(first, item);
    this.markStale(group);
  };

  /** Puts an item that has just been done back into its group, with more work from where it ended. */
  extend(group: number, item: number, work: number): void {
    this.items.keys[item] += work;
    this.firstItem[group] = this.items.insert(this.firstItem[group], item);
  }

  /** Takes an unfinished item out of its group, and returns the work that it has left. */
  readonly remove = (group: number, item: number): number => {
    this.firstItem[group] = this.items.remove(this.firstItem[group], item);
    this.markStale(group);
    return this.left(group, item);
  };

  left(group: number, item: number): number {
    return Math.max(0, this.items.keys[item] - this.reading(group));
  }

  /** Has `settle` called at the end of this instant, although no group may have changed. */
  unsettle(): void {
    this.kernel.unsettle(this.settler);
  }

  private readonly settle = (): void => {
    this.hooks.settle();
    const kernel = this.kernel;
    for (let i = 0; i < this.staleCount; i++) {
      const group = this.stale[i];
      const timer = this.timers[group];
      this.isStale[group] = 0;
      if (this.firstItem[group] !== NO_ITEM && this.rates[group] > 0) {
        const time = Math.max(kernel.now, this.firstEnd(group));
        if (timer === NO_TIMER) this.timers[group] = kernel.schedule(time, this.timerHandler, group);
        else kernel.reschedule(timer, time);
      } else if (timer !== NO_TIMER) {
        kernel.cancel(timer);
        this.timers[group] = NO_TIMER;
      }
    }
    this.staleCount = 0;
  };

  private reading(group: number): number {
    return this.readings[group] + this.rates[group] * (this.kernel.now - this.readAt[group]);
  }

  private firstEnd(group: number): number {
    const left = this.items.keys[this.firstItem[group]] - this.readings[group];
    return this.readAt[group] + left / this.rates[group];
  }

  private markStale(group: number): void {
    if (this.isStale[group] !== 0) return;
    this.isStale[group] = 1;
    this.stale[this.staleCount++] = group;
    this.unsettle();
  }

  /** The timer is that of the first item, unless the group has changed since it was set. */
  private readonly finishDue = (group: number): void => {
    this.timers[group] = NO_TIMER;
    this.unsettle();
    let isDue = this.isStale[group] === 0;
    for (let item = this.firstItem[group]; item !== NO_ITEM; item = this.firstItem[group], isDue = false) {
      if (!isDue && !this.kernel.isDue(this.firstEnd(group))) {
        this.markStale(group);
        return;
      }
      this.firstItem[group] = this.items.remove(item, item);
      this.hooks.done(item, group);
    }
  };
}
