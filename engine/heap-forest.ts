import { grown } from "../base/columns.ts";

export const NO_ITEM = -1;

/**
 * Many small min-heaps over one set of columns. They are pairing heaps, which need no array of their own.
 * A heap is named by its top item, so each operation returns the new top. An item is in at most one heap.
 */
export class HeapForest {
  /** Set an item's key before inserting it. */
  keys: Float64Array;
  private firstChild: Int32Array;
  private nextSibling: Int32Array;
  /** The previous sibling or, for a first child, the parent. */
  private previous: Int32Array;

  constructor(capacity: number) {
    this.keys = new Float64Array(capacity);
    this.firstChild = new Int32Array(capacity);
    this.nextSibling = new Int32Array(capacity);
    this.previous = new Int32Array(capacity);
  }

  grow(capacity: number): void {
    this.keys = grown(this.keys, capacity);
    this.firstChild = grown(this.firstChild, capacity);
    this.nextSibling = grown(this.nextSibling, capacity);
    this.previous = grown(this.previous, capacity);
  }

  /** O(1). */
  insert(top: number, item: number): number {
    this.firstChild[item] = NO_ITEM;
    return top === NO_ITEM ? item : this.meld(top, item);
  }

  /** Amortised O(log n). */
  remove(top: number, item: number): number {
    const firstChild = this.firstChild[item];
    const orphans = firstChild === NO_ITEM ? NO_ITEM : this.meldSiblings(firstChild);
    if (item === top) return orphans;
    const previous = this.previous[item];
    const next = this.nextSibling[item];
    if (this.firstChild[previous] === item) this.firstChild[previous] = next;
    else this.nextSibling[previous] = next;
    if (next !== NO_ITEM) this.previous[next] = previous;
    return orphans === NO_ITEM ? top : this.meld(top, orphans);
  }

  /** All items of a heap, in no order. */
  itemsOf(top: number): number[] {
    const items = [top];
    for (const item of items) {
      for (let child = this.firstChild[item]; child !== NO_ITEM; child = this.nextSibling[child]) items.push(child);
    }
    return items;
  }

  private meld(a: number, b: number): number {
    const parent = this.keys[b] < this.keys[a] ? b : a;
    const child = a + b - parent;
    const sibling = this.firstChild[parent];
    this.nextSibling[child] = sibling;
    if (sibling !== NO_ITEM) this.previous[sibling] = child;
    this.previous[child] = parent;
    this.firstChild[parent] = child;
    return parent;
  }

  /** Melds siblings two by two, then the pairs from last to first: this order gives the logarithmic bound. */
  private meldSiblings(first: number): number {
    const nextSibling = this.nextSibling;
    let pairs = NO_ITEM;
    for (let a = first; a !== NO_ITEM; ) {
      const b = nextSibling[a];
      const rest = b === NO_ITEM ? NO_ITEM : nextSibling[b];
      const pair = b === NO_ITEM ? a : this.meld(a, b);
      nextSibling[pair] = pairs;
      pairs = pair;
      a = rest;
    }
    let top = pairs;
    for (let pair = nextSibling[top]; pair !== NO_ITEM; ) {
      const rest = nextSibling[pair];
      top = this.meld(pair, top);
      pair = rest;
    }
    return top;
  }
}
