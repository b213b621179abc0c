import type { Rows } from "./rows.ts";

/** Sums uses into bundles, so that a change of an owner's level costs one step per resource instead of one per use. */
export class Bundles {
  private readonly rows: Rows;
  /** The bundles' rows, hashed by owner and resource with linear probing. At most half full. */
  private slots: Int32Array;
  private count = 0;

  constructor(rows: Rows, room: number) {
    this.rows = rows;
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(room)));
  }

  /** Set the use's demand first. Uses of a fat pipe share a bundle only if they share a ceiling. */
  readonly add = (use: number, owner: number, isFatpipe: boolean): void => {
    const { rows, slots } = this;
    const resource = rows.resource[use];
    let slot = this.home(owner, resource);
    let bundle = slots[slot];
    while (bundle !== 0) {
      const isHere = rows.holder[bundle] === owner && rows.resource[bundle] === resource;
      if (isHere && (!isFatpipe || rows.ceiling[bundle] === rows.ceiling[use])) break;
      slot = (slot + 1) & (slots.length - 1);
      bundle = slots[slot];
    }
    if (bundle === 0) {
      bundle = rows.take(1);
      rows.resource[bundle] = resource;
      rows.holder[bundle] = owner;
      rows.flow[bundle] = 0;
      if (isFatpipe) rows.ceiling[bundle] = rows.ceiling[use];
      rows.crossing.add(resource, bundle, owner, rows.demand[use]);
      rows.owned.add(owner, bundle, resource, rows.demand[use]);
      slots[slot] = bundle;
      if (2 * ++this.count > slots.length) this.grow();
    } else {
      this.setDemand(bundle, this.demandOf(bundle) + rows.demand[use]);
    }
    const next = -rows.flow[bundle] | 0;
    rows.flow[bundle] = -use;
    rows.nextInBundle[use] = next;
    rows.previousInBundle[use] = 0;
    rows.previousInBundle[next] = use;
    rows.holder[use] = bundle;
  };

  readonly remove = (use: number): void => {
    const { flow, holder, nextInBundle, previousInBundle } = this.rows;
    const bundle = holder[use];
    const next = nextInBundle[use];
    const previous = previousInBundle[use];
    nextInBundle[previous] = next;
    previousInBundle[next] = previous;
    if (previous === 0) flow[bundle] = 0 - next;
    if (previous === 0 && next === 0) this.drop(bundle);
    else this.reweigh(use, 0);
  };

  /** Changes the demand of a bundled use. */
  readonly reweigh = (use: number, newDemand: number): void => {
    const { flow, holder, demand, nextInBundle } = this.rows;
    const bundle = holder[use];
    const former = demand[use];
    let sum = this.demandOf(bundle) - former + newDemand;
    demand[use] = newDemand;
    if (sum < former * 1e-3) {
      // After so dominant a use has gone, what is left of the sum is mostly rounding.
      sum = 0;
      for (let left = -flow[bundle]; left !== 0; left = nextInBundle[left]) sum += demand[left];
    }
    this.setDemand(bundle, sum);
  };

  private demandOf(bundle: number): number {
    const { owned } = this.rows;
    return owned.demand[owned.placeOf[bundle]];
  }

  private setDemand(bundle: number, demand: number): void {
    const { crossing, owned } = this.rows;
    crossing.demand[crossing.placeOf[bundle]] = demand;
    owned.demand[owned.placeOf[bundle]] = demand;
  }

  private readonly drop = (bundle: number): void => {
    const { rows, slots } = this;
    const mask = slots.length - 1;
    let hole = this.homeOf(bundle);
    while (slots[hole] !== bundle) hole = (hole + 1) & mask;
    // Later entries move up, so that no search stops at the hole.
    for (let slot = (hole + 1) & mask; slots[slot] !== 0; slot = (slot + 1) & mask) {
      if (((slot - this.homeOf(slots[slot])) & mask) < ((slot - hole) & mask)) continue;
      slots[hole] = slots[slot];
      hole = slot;
    }
    slots[hole] = 0;
    this.count--;
    rows.crossing.remove(rows.resource[bundle], bundle);
    rows.owned.remove(rows.holder[bundle], bundle);
    rows.release(bundle, 1);
  };

  private readonly home = (owner: number, resource: number): number => {
    const hash = Math.imul(Math.imul(owner, 0x9e3779b1) + resource, 0x85ebca6b);
    return (hash ^ (hash >>> 15)) & (this.slots.length - 1);
  };

  private readonly homeOf = (bundle: number): number => {
    return this.home(this.rows.holder[bundle], this.rows.resource[bundle]);
  };

  private readonly grow = (): void => {
    const old = this.slots;
    const slots = new Int32Array(4 * old.length);
    this.slots = slots;
    for (let i = 0; i < old.length; i++) {
      if (old[i] === 0) continue;
      let slot = this.homeOf(old[i]);
      while (slots[slot] !== 0) slot = (slot + 1) & (slots.length - 1);
      slots[slot] = old[i];
    }
  };
}
