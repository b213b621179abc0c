import { grown } from "../../base/columns.ts";

const FIRST_CAPACITY = 1024;

/**
 * A bundle sums the flows that have one owner and cross one resource, so that a change of the owner's level costs one
 * step per bundle instead of one per flow. Each is on three lists, all ended by 0: its owner's, its resource's, and a
 * hash chain that finds it.
 */
export class Bundles {
  owner = new Int32Array(FIRST_CAPACITY);
  resource = new Int32Array(FIRST_CAPACITY);
  /** The sum of weight / penalty over its flows: its load on the resource is this times the owner's level. */
  demand = new Float64Array(FIRST_CAPACITY);
  /** On a fat pipe, the level at which each of its flows fills the pipe; flows that differ get two bundles. Else 0. */
  ceiling = new Float64Array(FIRST_CAPACITY);
  firstUse = new Int32Array(FIRST_CAPACITY);
  nextOfOwner = new Int32Array(FIRST_CAPACITY);
  nextOnResource = new Int32Array(FIRST_CAPACITY);
  /** By resource. */
  firstOfOwner: Int32Array;
  firstOnResource: Int32Array;

  #previousOfOwner = new Int32Array(FIRST_CAPACITY);
  #previousOnResource = new Int32Array(FIRST_CAPACITY);
  /** Also chains the free rows. */
  #nextInBucket = new Int32Array(FIRST_CAPACITY);
  #buckets = new Int32Array(2 * FIRST_CAPACITY);
  #firstFree = 0;
  #end = 1;

  constructor(resources: number) {
    this.firstOfOwner = new Int32Array(resources);
    this.firstOnResource = new Int32Array(resources);
  }

  growResources(resources: number): void {
    this.firstOfOwner = grown(this.firstOfOwner, resources);
    this.firstOnResource = grown(this.firstOnResource, resources);
  }

  /** Makes room for `count` more bundles, so that callers may keep the columns in variables meanwhile. */
  reserve(count: number): void {
    if (this.#end + count > this.owner.length) this.#grow(2 ** Math.ceil(Math.log2(this.#end + count)));
  }

  /** The bundle with this identity, made empty if there is none. */
  obtain(owner: number, resource: number, ceiling: number): number {
    const bucket = this.#bucketOf(owner, resource);
    const firstInBucket = this.#buckets[bucket];
    for (let found = firstInBucket; found !== 0; found = this.#nextInBucket[found]) {
      if (this.owner[found] === owner && this.resource[found] === resource && this.ceiling[found] === ceiling) {
        return found;
      }
    }
    let bundle = this.#firstFree;
    if (bundle === 0) bundle = this.#end++;
    else this.#firstFree = this.#nextInBucket[bundle];
    this.owner[bundle] = owner;
    this.resource[bundle] = resource;
    this.ceiling[bundle] = ceiling;
    this.demand[bundle] = 0;
    this.#nextInBucket[bundle] = firstInBucket;
    this.#buckets[bucket] = bundle;

    // Row 0 takes the writes meant for an absent neighbour, which saves a branch.
    const ofOwner = this.firstOfOwner[owner];
    this.nextOfOwner[bundle] = ofOwner;
    this.#previousOfOwner[bundle] = 0;
    this.#previousOfOwner[ofOwner] = bundle;
    this.firstOfOwner[owner] = bundle;

    const onResource = this.firstOnResource[resource];
    this.nextOnResource[bundle] = onResource;
    this.#previousOnResource[bundle] = 0;
    this.#previousOnResource[onResource] = bundle;
    this.firstOnResource[resource] = bundle;
    return bundle;
  }

  /** Drops a bundle that holds no use. */
  release(bundle: number): void {
    const owner = this.owner[bundle];
    const resource = this.resource[bundle];

    let next = this.nextOfOwner[bundle];
    let previous = this.#previousOfOwner[bundle];
    if (previous === 0) this.firstOfOwner[owner] = next;
    else this.nextOfOwner[previous] = next;
    this.#previousOfOwner[next] = previous;

    next = this.nextOnResource[bundle];
    previous = this.#previousOnResource[bundle];
    if (previous === 0) this.firstOnResource[resource] = next;
    else this.nextOnResource[previous] = next;
    this.#previousOnResource[next] = previous;

    const nextInBucket = this.#nextInBucket;
    const bucket = this.#bucketOf(owner, resource);
    previous = this.#buckets[bucket];
    if (previous === bundle) {
      this.#buckets[bucket] = nextInBucket[bundle];
    } else {
      while (nextInBucket[previous] !== bundle) previous = nextInBucket[previous];
      nextInBucket[previous] = nextInBucket[bundle];
    }
    nextInBucket[bundle] = this.#firstFree;
    this.#firstFree = bundle;
  }

  #bucketOf(owner: number, resource: number): number {
    return ((Math.imul(owner, 0x9e3779b1) >> 8) + resource) & (this.#buckets.length - 1);
  }

  /** `capacity` is a power of two. */
  #grow(capacity: number): void {
    this.owner = grown(this.owner, capacity);
    this.resource = grown(this.resource, capacity);
    this.demand = grown(this.demand, capacity);
    this.ceiling = grown(this.ceiling, capacity);
    this.firstUse = grown(this.firstUse, capacity);
    this.nextOfOwner = grown(this.nextOfOwner, capacity);
    this.nextOnResource = grown(this.nextOnResource, capacity);
    this.#previousOfOwner = grown(this.#previousOfOwner, capacity);
    this.#previousOnResource = grown(this.#previousOnResource, capacity);
    this.#nextInBucket = grown(this.#nextInBucket, capacity);
    this.#buckets = new Int32Array(2 * capacity);
    for (let bundle = 1; bundle < this.#end; bundle++) {
      if (this.firstUse[bundle] === 0) continue;
      const bucket = this.#bucketOf(this.owner[bundle], this.resource[bundle]);
      this.#nextInBucket[bundle] = this.#buckets[bucket];
      this.#buckets[bucket] = bundle;
    }
  }
}
