/** An amount for each of some rows and each equal slice of time. Row r's slices are at [r × count, (r + 1) × count). */
export interface Binned {
  /** Seconds. The last slice may reach past the end of the run. */
  readonly width: number;
  readonly count: number;
  readonly amounts: Float32Array;
}

const MOST_BINS = 256;
const FEWEST_BINS = 16;
/** With many rows there are fewer bins, to stay near this many numbers. */
const BUDGET = 1 << 22;

/** Sums amounts over time in bounded memory. The run's length is unknown, so bins merge in pairs as it grows. */
export class Bins {
  private width = 2 ** -30;
  private readonly count: number;
  private readonly rows: (Float64Array | undefined)[];

  constructor(rows: number) {
    this.count = Math.max(FEWEST_BINS, Math.min(MOST_BINS, 2 ** Math.floor(Math.log2(BUDGET / rows))));
    this.rows = new Array(rows).fill(undefined);
  }

  /** Whether two times lie in one bin. */
  joins(from: number, to: number): boolean {
    return Math.floor(from / this.width) === Math.floor(to / this.width);
  }

  add(row: number, time: number, amount: number): void {
    this.reach(time);
    this.rowOf(row)[Math.floor(time / this.width)] += amount;
  }

  /** Adds `rate` for each second from `from` to `to`. */
  spread(row: number, from: number, to: number, rate: number): void {
    this.reach(to);
    const { width } = this;
    const amounts = this.rowOf(row);
    for (let bin = Math.floor(from / width); bin * width < to; bin++) {
      amounts[bin] += rate * (Math.min(to, (bin + 1) * width) - Math.max(from, bin * width));
    }
  }

  /** The rows that anything was added to. */
  usedRows(): number[] {
    return this.rows.flatMap((amounts, row) => (amounts ? [row] : []));
  }

  read(rows: readonly number[], end: number): Binned {
    this.reach(end);
    const count = Math.max(1, Math.ceil(end / this.width));
    const amounts = new Float32Array(rows.length * count);
    for (const [place, row] of rows.entries()) amounts.set(this.rowOf(row).subarray(0, count), place * count);
    return { width: this.width, count, amounts };
  }

  reach(time: number): void {
    if (time < this.width * this.count) return;
    let factor = 2;
    while (time >= this.width * factor * this.count) factor *= 2;
    this.width *= factor;
    for (const amounts of this.rows) {
      for (let bin = 1; amounts && bin < this.count; bin++) {
        const amount = amounts[bin];
        amounts[bin] = 0;
        amounts[Math.floor(bin / factor)] += amount;
      }
    }
  }

  private rowOf(row: number): Float64Array {
    this.rows[row] ??= new Float64Array(this.count);
    return this.rows[row];
  }
}
