import { FIRST_ROWS, grown } from "../../base/columns.ts";

/**
 * Who loads which resource. A row is either a *use*, one flow on one resource, or a *bundle*, the sum of uses that have
 * one owner and one resource. A flow's uses are consecutive rows.
 *
 * A *listed* row is on two lists, its resource's and its owner's. Bundles are listed, and so are the uses of an active
 * flow that is not bundled. Row 0 ends a list, and takes the writes meant for an absent neighbour, which saves a branch.
 */
export class Rows {
  resource = new Int32Array(FIRST_ROWS);
  /** 0 or more for a use. A bundle has the negative of its first use. */
  flow = new Int32Array(FIRST_ROWS);
  /** How much of the resource one unit of the flow's rate takes. */
  weight = new Float64Array(FIRST_ROWS);
  /** Weight / penalty, summed for a bundle: the row's load on its resource is this times its owner's level. */
  demand = new Float64Array(FIRST_ROWS);
  /** On a fat pipe only: the level at which a flow fills the pipe. */
  ceiling = new Float64Array(FIRST_ROWS);
  /** A bundled use has its bundle here. */
  owner = new Int32Array(FIRST_ROWS);
  /** These two also chain the uses of a bundle. */
  nextOnResource = new Int32Array(FIRST_ROWS);
  previousOnResource = new Int32Array(FIRST_ROWS);
  nextOfOwner = new Int32Array(FIRST_ROWS);
  /** Kept only for the first row of those that were listed together. */
  private previousOfOwner = new Int32Array(FIRST_ROWS);

  // By resource.
  firstOnResource: Int32Array;
  firstOfOwner: Int32Array;

  private end = 1;
  /** By length, the first row of a free block. Free blocks of one length are chained through `owner`. */
  private freeBlocks = new Int32Array(FIRST_ROWS);

  constructor(resources: number) {
    this.firstOnResource = new Int32Array(resources);
    this.firstOfOwner = new Int32Array(resources);
  }

  growResources(resources: number): void {
    this.firstOnResource = grown(this.firstOnResource, resources);
    this.firstOfOwner = grown(this.firstOfOwner, resources);
  }

  /** Returns the first of `length` consecutive rows. It may replace the columns. */
  take(length: number): number {
    if (length >= this.freeBlocks.length) this.freeBlocks = grown(this.freeBlocks, 2 * length);
    const free = this.freeBlocks[length];
    if (free !== 0) {
      this.freeBlocks[length] = this.owner[free];
      return free;
    }
    const first = this.end;
    this.end += length;
    if (this.end > this.flow.length) this.grow(2 * this.end);
    return first;
  }

  release(first: number, length: number): void {
    this.owner[first] = this.freeBlocks[length];
    this.freeBlocks[length] = first;
  }

  /** Lists the rows from `first` to before `end`. They must be unlisted together. */
  list(first: number, end: number, owner: number): void {
    const { resource, owner: ownerOf, nextOnResource, previousOnResource, nextOfOwner, firstOnResource } = this;
    for (let row = first; row < end; row++) {
      const next = firstOnResource[resource[row]];
      firstOnResource[resource[row]] = row;
      nextOnResource[row] = next;
      previousOnResource[row] = 0;
      previousOnResource[next] = row;
      nextOfOwner[row] = row + 1;
      ownerOf[row] = owner;
    }
    const next = this.firstOfOwner[owner];
    this.firstOfOwner[owner] = first;
    nextOfOwner[end - 1] = next;
    this.previousOfOwner[first] = 0;
    this.previousOfOwner[next] = end - 1;
  }

  unlist(first: number, end: number): void {
    const { resource, nextOnResource, previousOnResource, firstOnResource } = this;
    for (let row = first; row < end; row++) {
      const next = nextOnResource[row];
      const previous = previousOnResource[row];
      nextOnResource[previous] = next;
      previousOnResource[next] = previous;
      if (previous === 0) firstOnResource[resource[row]] = next;
    }
    const next = this.nextOfOwner[end - 1];
    const previous = this.previousOfOwner[first];
    this.nextOfOwner[previous] = next;
    this.previousOfOwner[next] = previous;
    if (previous === 0) this.firstOfOwner[this.owner[first]] = next;
  }

  private grow(capacity: number): void {
    this.resource = grown(this.resource, capacity);
    this.flow = grown(this.flow, capacity);
    this.weight = grown(this.weight, capacity);
    this.demand = grown(this.demand, capacity);
    this.ceiling = grown(this.ceiling, capacity);
    this.owner = grown(this.owner, capacity);
    this.nextOnResource = grown(this.nextOnResource, capacity);
    this.previousOnResource = grown(this.previousOnResource, capacity);
    this.nextOfOwner = grown(this.nextOfOwner, capacity);
    this.previousOfOwner = grown(this.previousOfOwner, capacity);
  }
}
