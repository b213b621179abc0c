import { grown } from "../../base/columns.ts";
import type { Kernel } from "../../engine/kernel.ts";
import { ACTIVITIES, type Activity } from "../common/activity.ts";

const WIDTH = 1 + ACTIVITIES.length;

/** What each rank and each thread has done with its time, in columns because a job may have millions. */
export class TimeSheet {
  private readonly kernel: Kernel;
  /**
   * Each rank has a row: a time, and then a total for each of `ACTIVITIES`. The totals add up to the time from its start
   * to there, which is its end once it has finished.
   */
  private rows: Float64Array;

  constructor(kernel: Kernel, ranks: number) {
    this.kernel = kernel;
    this.rows = new Float64Array(ranks * WIDTH);
  }

  /** The rank starts now. */
  open(rank: number): void {
    if (rank * WIDTH >= this.rows.length) this.rows = grown(this.rows, 2 * rank * WIDTH);
    this.rows[rank * WIDTH] = this.kernel.now;
  }

  unbooked(rank: number): number {
    return this.kernel.now - this.rows[rank * WIDTH];
  }

  book(rank: number, activity: Activity, seconds: number): void {
    this.rows[rank * WIDTH] = this.kernel.now;
    this.rows[rank * WIDTH + 1 + activity] += seconds;
  }

  total(rank: number, activity: number): number {
    return this.rows[rank * WIDTH + 1 + activity];
  }

  endOf(rank: number): number {
    return this.rows[rank * WIDTH];
  }
}
