import { grown } from "../../base/columns.ts";

const FIRST_CAPACITY = 1024;

/**
 * The resources that each flow uses. A flow's uses are consecutive rows, followed by one spare row for its rate bound.
 * Row 0 is never handed out, so that 0 can end a list.
 */
export class Uses {
  resource = new Int32Array(FIRST_CAPACITY);
  flow = new Int32Array(FIRST_CAPACITY);
  /** How much of the resource one unit of the flow's rate takes. */
  weight = new Float64Array(FIRST_CAPACITY);
  /** While the flow is active: the bundle that holds this use, and its neighbours there. */
  bundle = new Int32Array(FIRST_CAPACITY);
  next = new Int32Array(FIRST_CAPACITY);
  previous = new Int32Array(FIRST_CAPACITY);

  #end = 1;
  /** By length, the first row of a free block. Free blocks of one length are chained through `next`. */
  #freeBlocks = new Int32Array(64);

  /** Returns the first of `length` consecutive rows. */
  take(length: number): number {
    if (length >= this.#freeBlocks.length) this.#freeBlocks = grown(this.#freeBlocks, 2 * length);
    const free = this.#freeBlocks[length];
    if (free !== 0) {
      this.#freeBlocks[length] = this.next[free];
      return free;
    }
    const first = this.#end;
    this.#end += length;
    if (this.#end > this.flow.length) this.#grow(2 * this.#end);
    return first;
  }

  release(first: number, length: number): void {
    this.next[first] = this.#freeBlocks[length];
    this.#freeBlocks[length] = first;
  }

  #grow(capacity: number): void {
    this.resource = grown(this.resource, capacity);
    this.flow = grown(this.flow, capacity);
    this.weight = grown(this.weight, capacity);
    this.bundle = grown(this.bundle, capacity);
    this.next = grown(this.next, capacity);
    this.previous = grown(this.previous, capacity);
  }
}
