import { grown } from "../../base/columns.ts";
import { Shelves } from "./shelves.ts";

/**
 * Who loads which resource. A row is either a *use*, one flow on one resource, or a *bundle*, the sum of uses that have
 * one owner and one resource. A flow's uses are consecutive rows.
 *
 * A row's *demand* times its owner's level is its load on its resource. Row 0 is none.
 */
export class Rows {
  resource: Int32Array;
  /** A use has its flow. A bundle has the negative of its first use. */
  flow: Int32Array;
  /** How much of the resource one unit of a transfer's rate takes. */
  weight: Float64Array;
  /** On a fat pipe only: the level at which a transfer fills the pipe. */
  ceiling: Float64Array;

  // These serve the bundles.
  /** A bundle has its owner here, and a bundled use its bundle. */
  holder: Int32Array;
  demand: Float64Array;
  nextInBundle: Int32Array;
  previousInBundle: Int32Array;

  /** Each resource's bundles, and the uses of it that are in none. Their other resource is their owner. */
  readonly crossing: Shelves;
  /** Each owner's bundles. Their other resource is the one that they load. */
  readonly owned: Shelves;

  private end = 1;
  /** By length, the first row of a free block. Free blocks of one length are chained through `flow`. */
  private freeBlocks = new Int32Array(256);

  constructor(rows: number, resources: number) {
    this.resource = new Int32Array(rows);
    this.flow = new Int32Array(rows);
    this.weight = new Float64Array(rows);
    this.ceiling = new Float64Array(rows);
    this.holder = new Int32Array(rows);
    this.demand = new Float64Array(rows);
    this.nextInBundle = new Int32Array(rows);
    this.previousInBundle = new Int32Array(rows);
    this.crossing = new Shelves(resources, rows);
    this.owned = new Shelves(resources, rows);
  }

  growResources(resources: number): void {
    this.crossing.growShelves(resources);
    this.owned.growShelves(resources);
  }

  /** Returns the first of `length` consecutive rows. It may replace the columns. */
  take(length: number): number {
    if (length >= this.freeBlocks.length) this.freeBlocks = grown(this.freeBlocks, 2 * length);
    const free = this.freeBlocks[length];
    if (free !== 0) {
      this.freeBlocks[length] = this.flow[free];
      return free;
    }
    const first = this.end;
    this.end += length;
    if (this.end > this.flow.length) this.grow(2 * this.end);
    return first;
  }

  release(first: number, length: number): void {
    this.flow[first] = this.freeBlocks[length];
    this.freeBlocks[length] = first;
  }

  private grow(capacity: number): void {
    this.resource = grown(this.resource, capacity);
    this.flow = grown(this.flow, capacity);
    this.weight = grown(this.weight, capacity);
    this.ceiling = grown(this.ceiling, capacity);
    this.holder = grown(this.holder, capacity);
    this.demand = grown(this.demand, capacity);
    this.nextInBundle = grown(this.nextInBundle, capacity);
    this.previousInBundle = grown(this.previousInBundle, capacity);
    this.crossing.growRows(capacity);
    this.owned.growRows(capacity);
  }
}
