import type { Kernel } from "../engine/kernel.ts";

/** A computation that a real process is still making, so that only a part of its length is known. */
export interface OpenWork {
  /** Returns the flops so far, which are all of them if `isOver` is true afterwards. */
  look(): number;
  readonly isOver: boolean;
  /** Lets some real time pass. If `untilAnyEnds`, that may last until one of the open computations has ended. */
  pause(untilAnyEnds: boolean): void;
}

interface Entry {
  readonly work: OpenWork;
  readonly timer: number;
  readonly start: number;
  readonly speed: number;
  /** It is known to last at least until then. */
  bound: number;
}

/**
 * Lets the clock go on beside open computations, as far as each is known to last. Their timers take their turns at the
 * start, so the run is event for event the one in which every length was known at once.
 */
export class OpenComputations {
  private readonly entries = new Set<Entry>();

  constructor(private readonly kernel: Kernel) {
    kernel.fixReserved = () => this.fix(() => kernel.nextTime + 2 * kernel.precision);
  }

  add(work: OpenWork, timer: number, speed: number): void {
    this.entries.add({ work, timer, speed, start: this.kernel.now, bound: this.kernel.now });
  }

  /** Waits for the end of all. */
  fixAll(): void {
    this.fix(() => Number.POSITIVE_INFINITY);
  }

  /** Waits until each has ended, or is known to last past the horizon. */
  private fix(horizon: () => number): void {
    while (this.entries.size > 0) {
      for (const entry of this.entries) if (entry.bound <= horizon()) this.update(entry);
      const limit = horizon();
      const lagging = [...this.entries].find(({ bound }) => bound <= limit);
      if (!lagging) return;
      lagging.work.pause(limit === Number.POSITIVE_INFINITY);
    }
  }

  private update(entry: Entry): void {
    const { work, timer, start, speed } = entry;
    // A process that is killed may have told of less than it was seen to do.
    entry.bound = Math.max(entry.bound, start + work.look() / speed);
    if (!work.isOver) return;
    this.kernel.setReserved(timer, entry.bound);
    this.entries.delete(entry);
  }
}
