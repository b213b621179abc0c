import { grown } from "../../base/columns.ts";
import { IdPool } from "../id-pool.ts";
import { IndexedHeap } from "../indexed-heap.ts";
import type { Kernel } from "../kernel.ts";
import { WorkGroups } from "../work-groups.ts";
import { Bundles } from "./bundles.ts";
import { Uses } from "./uses.ts";

/** Levels this close, relatively, are a tie. Without it, rounding would bounce flows between tied resources. */
const TIE = 1e-11;
/** A relative change of level this small is rounding, and is not passed on. */
const NOISE = 1e-14;
const FIRST_FLOWS = 256;
const NO_OWNER = -1;

/**
 * Shares resources among flows by weighted max-min fairness, and calls back when a flow has moved all its bytes.
 *
 * A flow's *level* is its rate times its penalty. Each flow is *owned* by its bottleneck, and all flows of an owner
 * have the owner's level. The rates are fair when every owner is full, no resource is overloaded, and no flow that
 * crosses an owner has a higher level than the owner. A change queues the resources for which that may have stopped
 * being true; mending one may queue others. The cost follows the rates that change, not the size of the system.
 */
export class Solver {
  /** If set, told of each resource whose usage may have changed. */
  onUsageChange: ((resource: number) => void) | undefined;

  // By resource. Rows past the given resources are private ones, each standing for one flow's rate bound.
  #capacity: Float64Array;
  #isFatpipe: Uint8Array;
  /** A running total, made exact each time the resource is mended. */
  #load: Float64Array;
  /** The load above which the resource must be mended. It is -Infinity where every change matters. */
  #alarm: Float64Array;
  /** The sum of weight / penalty over the flows that it owns. */
  #ownDemand: Float64Array;
  /** On a fat pipe, how many flows could fill it. */
  #fillers: Int32Array;
  readonly #firstPrivate: number;
  readonly #privateIds: IdPool;

  // By flow.
  #firstUse = new Int32Array(FIRST_FLOWS);
  /** Without the row of the rate bound. */
  #useCount = new Int32Array(FIRST_FLOWS);
  /** Past the last row in force, which includes that of the rate bound if the flow needs one. */
  #endUse = new Int32Array(FIRST_FLOWS);
  #penalty = new Float64Array(FIRST_FLOWS);
  #bound = new Float64Array(FIRST_FLOWS);
  #owner = new Int32Array(FIRST_FLOWS);

  readonly #uses = new Uses();
  readonly #bundles: Bundles;
  /** One group per resource, whose rate is its level. */
  readonly #groups: WorkGroups;
  readonly #queue: IndexedHeap;

  /** `isFatpipe` marks the resources that limit each flow, not their sum. */
  constructor(kernel: Kernel, capacities: Float64Array, isFatpipe: Uint8Array, onDone: (flow: number) => void) {
    const count = capacities.length;
    const rows = count + FIRST_FLOWS;
    this.#capacity = grown(capacities, rows);
    this.#isFatpipe = grown(isFatpipe, rows);
    this.#load = new Float64Array(rows);
    this.#alarm = new Float64Array(rows);
    this.#ownDemand = new Float64Array(rows);
    this.#fillers = new Int32Array(rows);
    this.#bundles = new Bundles(rows);
    this.#queue = new IndexedHeap(rows);
    this.#firstPrivate = count;
    this.#privateIds = new IdPool(0, FIRST_FLOWS, (capacity) => this.#growResources(count + capacity));
    this.#groups = new WorkGroups(kernel, rows, FIRST_FLOWS, (flow) => {
      this.#withdraw(flow);
      onDone(flow);
    });
    for (let resource = 0; resource < count; resource++) this.#setAlarm(resource);
    kernel.addSettler(() => this.#solve());
  }

  /** Declares an inactive flow that uses `count` distinct resources. The caller numbers flows, densely from 0. */
  define(flow: number, resources: Int32Array, weights: Float64Array, count: number): void {
    if (flow >= this.#owner.length) this.#growFlows(2 * flow);
    const uses = this.#uses;
    const first = uses.take(count + 1);
    for (let i = 0; i < count; i++) {
      uses.resource[first + i] = resources[i];
      uses.weight[first + i] = weights[i];
      uses.flow[first + i] = flow;
    }
    this.#firstUse[flow] = first;
    this.#useCount[flow] = count;
    this.#owner[flow] = NO_OWNER;
  }

  /** Frees the number of an inactive flow. */
  forget(flow: number): void {
    this.#uses.release(this.#firstUse[flow], this.#useCount[flow] + 1);
  }

  /** Starts moving `amount`. Flows share in inverse proportion to their penalties; `bound` may be Infinity. */
  activate(flow: number, amount: number, penalty: number, bound: number): void {
    this.#penalty[flow] = penalty;
    this.#bound[flow] = bound;
    this.#endUse[flow] = this.#firstUse[flow] + this.#useCount[flow];
    if (this.#needsBound(flow)) this.#addBound(flow);
    const owner = this.#chooseOwner(flow);
    this.#attach(flow, owner);
    this.#groups.add(owner, flow, amount * penalty);
  }

  /** Stops an active flow, and returns the amount that it has left. */
  deactivate(flow: number): number {
    const left = this.#groups.remove(this.#owner[flow], flow) / this.#penalty[flow];
    this.#withdraw(flow);
    return left;
  }

  isActive(flow: number): boolean {
    return this.#owner[flow] !== NO_OWNER;
  }

  /** No active flow may use the resource meanwhile: deactivate them first. */
  setCapacity(resource: number, capacity: number): void {
    this.#capacity[resource] = capacity;
    this.#setAlarm(resource);
  }

  /** Like `usage`, it holds from the end of the instant. */
  rate(flow: number): number {
    return this.#groups.rates[this.#owner[flow]] / this.#penalty[flow];
  }

  /** The sum of weight times rate over a resource's flows, or on a fat pipe the largest term. */
  usage(resource: number): number {
    const { firstOnResource, nextOnResource, owner, demand, firstUse } = this.#bundles;
    const uses = this.#uses;
    let usage = 0;
    for (let bundle = firstOnResource[resource]; bundle !== 0; bundle = nextOnResource[bundle]) {
      const use = firstUse[bundle];
      if (this.#isFatpipe[resource] === 0) usage += demand[bundle] * this.#groups.rates[owner[bundle]];
      else usage = Math.max(usage, uses.weight[use] * this.rate(uses.flow[use]));
    }
    return usage;
  }

  #solve(): void {
    const queue = this.#queue;
    // Lowest level first, since low levels never depend on higher ones.
    while (queue.size > 0) {
      const resource = queue.pop();
      if (this.#isFatpipe[resource] === 0) this.#mendShared(resource);
      else this.#mendFatpipe(resource);
    }
    this.#groups.updateTimers();
  }

  #mendShared(resource: number): void {
    const { firstOnResource, nextOnResource, owner, demand } = this.#bundles;
    const levels = this.#groups.rates;
    const capacity = this.#capacity[resource];
    let own = 0;
    let foreignLoad = 0;
    let highest = 0;
    for (let bundle = firstOnResource[resource]; bundle !== 0; bundle = nextOnResource[bundle]) {
      if (owner[bundle] === resource) {
        own = demand[bundle];
      } else {
        const level = levels[owner[bundle]];
        foreignLoad += demand[bundle] * level;
        if (level > highest) highest = level;
      }
    }
    this.#load[resource] = foreignLoad + own * levels[resource];
    if (own === 0 && foreignLoad <= capacity * (1 + TIE)) return;
    const level = own === 0 ? 0 : Math.max(0, (capacity - foreignLoad) / own);
    if (highest <= level * (1 + TIE)) this.#setLevel(resource, level);
    else this.#capture(resource, this.#fillLevel(resource, level));
  }

  /** The level that fills a shared resource when foreign flows above it are cut down to it. Newton's method. */
  #fillLevel(resource: number, lowerBound: number): number {
    const { firstOnResource, nextOnResource, owner, demand } = this.#bundles;
    const levels = this.#groups.rates;
    for (let level = lowerBound; ; ) {
      let left = this.#capacity[resource];
      let sharing = 0;
      let lowestCut = Number.POSITIVE_INFINITY;
      for (let bundle = firstOnResource[resource]; bundle !== 0; bundle = nextOnResource[bundle]) {
        const foreign = levels[owner[bundle]];
        if (owner[bundle] === resource) {
          sharing += demand[bundle];
        } else if (foreign > level * (1 + TIE)) {
          sharing += demand[bundle];
          if (foreign < lowestCut) lowestCut = foreign;
        } else {
          left -= demand[bundle] * foreign;
        }
      }
      if (sharing === 0) return level;
      level = Math.max(level, left / sharing);
      if (lowestCut > level * (1 + TIE)) return level;
    }
  }

  /** As in SimGrid, the first flow to fill a fat pipe stops all the others on it at its own level. */
  #mendFatpipe(resource: number): void {
    const { firstOnResource, nextOnResource, owner, ceiling } = this.#bundles;
    const levels = this.#groups.rates;
    let level = Number.POSITIVE_INFINITY;
    for (let bundle = firstOnResource[resource]; bundle !== 0; bundle = nextOnResource[bundle]) {
      const fills = owner[bundle] === resource || levels[owner[bundle]] >= ceiling[bundle] * (1 - TIE);
      if (fills && ceiling[bundle] < level) level = ceiling[bundle];
    }
    if (level !== Number.POSITIVE_INFINITY) this.#capture(resource, level);
  }

  /** Gives the resource a level, and makes it the owner of the flows that cross it at a higher one. */
  #capture(resource: number, level: number): void {
    this.#setLevel(resource, level);
    const bundles = this.#bundles;
    const groups = this.#groups;
    for (let bundle = bundles.firstOnResource[resource]; bundle !== 0; ) {
      const next = bundles.nextOnResource[bundle];
      const former = bundles.owner[bundle];
      if (former !== resource && groups.rates[former] > level * (1 + TIE)) {
        for (let use = bundles.firstUse[bundle]; use !== 0; ) {
          const flow = this.#uses.flow[use];
          use = this.#uses.next[use];
          this.#detach(flow);
          this.#attach(flow, resource);
          groups.add(resource, flow, groups.remove(former, flow));
        }
      }
      bundle = next;
    }
  }

  #setLevel(resource: number, level: number): void {
    const change = level - this.#groups.rates[resource];
    if (Math.abs(change) <= NOISE * level) return;
    this.#groups.setRate(resource, level);
    const { firstOfOwner, nextOfOwner, resource: crossed, demand } = this.#bundles;
    const load = this.#load;
    const alarm = this.#alarm;
    const onUsageChange = this.onUsageChange;
    for (let bundle = firstOfOwner[resource]; bundle !== 0; bundle = nextOfOwner[bundle]) {
      const other = crossed[bundle];
      const newLoad = load[other] + demand[bundle] * change;
      load[other] = newLoad;
      if (newLoad > alarm[other] && other !== resource) this.#enqueue(other, resource);
      if (onUsageChange !== undefined) onUsageChange(other);
    }
  }

  /** Queues a resource at its own level or, if it has none, at that of the owner whose flows disturbed it. */
  #enqueue(resource: number, disturber: number): void {
    if (this.#queue.has(resource)) return;
    this.#queue.push(resource, this.#groups.rates[this.#ownDemand[resource] === 0 ? disturber : resource]);
  }

  #setAlarm(resource: number): void {
    if (this.#ownDemand[resource] !== 0 || this.#fillers[resource] !== 0) {
      this.#alarm[resource] = Number.NEGATIVE_INFINITY;
    } else {
      this.#alarm[resource] =
        this.#isFatpipe[resource] === 0 ? this.#capacity[resource] * (1 + TIE) : Number.POSITIVE_INFINITY;
    }
  }

  /** Whether the flow can fill this fat pipe before its bound stops it. Rounding decides ties, as in SimGrid. */
  #canFill(flow: number, use: number): boolean {
    const penalty = this.#penalty[flow];
    const uses = this.#uses;
    return this.#bound[flow] * penalty >= this.#capacity[uses.resource[use]] / (uses.weight[use] / penalty);
  }

  /** The level at which the flow fills this fat pipe, or a higher one, never reached, if it cannot. */
  #ceiling(flow: number, use: number): number {
    const uses = this.#uses;
    const ceiling = this.#capacity[uses.resource[use]] / (uses.weight[use] / this.#penalty[flow]);
    return this.#canFill(flow, use) ? ceiling : 2 * ceiling;
  }

  /** A bound is needless if one of the resources holds the flow below it anyway. */
  #needsBound(flow: number): boolean {
    const { resource, weight } = this.#uses;
    const bound = this.#bound[flow];
    for (let use = this.#firstUse[flow]; use < this.#endUse[flow]; use++) {
      const shared = this.#isFatpipe[resource[use]] === 0;
      if (shared ? this.#capacity[resource[use]] <= bound * weight[use] : this.#canFill(flow, use)) return false;
    }
    return true;
  }

  #addBound(flow: number): void {
    const resource = this.#firstPrivate + this.#privateIds.take();
    const use = this.#endUse[flow]++;
    this.#uses.resource[use] = resource;
    this.#uses.weight[use] = 1;
    this.#uses.flow[use] = flow;
    this.setCapacity(resource, this.#bound[flow]);
  }

  /** The resource that offers a new flow the lowest level. It is a guess, which mending corrects. */
  #chooseOwner(flow: number): number {
    const { resource: resources, weight } = this.#uses;
    const levels = this.#groups.rates;
    const perPenalty = 1 / this.#penalty[flow];
    let best = NO_OWNER;
    let lowest = Number.POSITIVE_INFINITY;
    for (let use = this.#firstUse[flow], end = this.#endUse[flow]; use < end; use++) {
      const resource = resources[use];
      const own = this.#ownDemand[resource];
      const offer =
        this.#isFatpipe[resource] === 0
          ? (this.#capacity[resource] - this.#load[resource] + own * levels[resource]) /
            (own + weight[use] * perPenalty)
          : this.#ceiling(flow, use);
      if (offer < lowest) {
        best = resource;
        lowest = offer;
      }
    }
    if (this.#ownDemand[best] === 0) this.#groups.setRate(best, Math.max(0, lowest));
    return best;
  }

  #attach(flow: number, owner: number): void {
    const first = this.#firstUse[flow];
    const end = this.#endUse[flow];
    const bundles = this.#bundles;
    bundles.reserve(end - first);
    const { demand, firstUse } = bundles;
    const { resource: resources, weight, bundle: bundleOf, next, previous } = this.#uses;
    const load = this.#load;
    const level = this.#groups.rates[owner];
    const perPenalty = 1 / this.#penalty[flow];
    this.#owner[flow] = owner;
    for (let use = first; use < end; use++) {
      const resource = resources[use];
      const share = weight[use] * perPenalty;
      const shared = this.#isFatpipe[resource] === 0;
      const bundle = bundles.obtain(owner, resource, shared ? 0 : this.#ceiling(flow, use));
      demand[bundle] += share;
      bundleOf[use] = bundle;
      next[use] = firstUse[bundle];
      previous[use] = 0;
      previous[firstUse[bundle]] = use;
      firstUse[bundle] = use;
      load[resource] += share * level;
      if (!shared || resource === owner) this.#countUse(flow, use, 1);
      if (load[resource] > this.#alarm[resource]) this.#enqueue(resource, owner);
      this.onUsageChange?.(resource);
    }
  }

  #detach(flow: number): void {
    const bundles = this.#bundles;
    const { demand, firstUse, firstOnResource } = bundles;
    const { resource: resources, weight, bundle: bundleOf, next, previous } = this.#uses;
    const load = this.#load;
    const owner = this.#owner[flow];
    const level = this.#groups.rates[owner];
    const perPenalty = 1 / this.#penalty[flow];
    for (let use = this.#firstUse[flow], end = this.#endUse[flow]; use < end; use++) {
      const resource = resources[use];
      const share = weight[use] * perPenalty;
      const bundle = bundleOf[use];
      if (previous[use] === 0) firstUse[bundle] = next[use];
      else next[previous[use]] = next[use];
      previous[next[use]] = previous[use];
      demand[bundle] -= share;
      if (firstUse[bundle] === 0) bundles.release(bundle);
      else if (demand[bundle] < share * 1e-3) this.#resum(bundle);
      load[resource] = firstOnResource[resource] === 0 ? 0 : load[resource] - share * level;
      if (resource === owner || this.#isFatpipe[resource] !== 0) this.#countUse(flow, use, -1);
      if (load[resource] > this.#alarm[resource]) this.#enqueue(resource, owner);
      this.onUsageChange?.(resource);
    }
  }

  /** Sums a bundle afresh, after taking out a flow so dominant that what is left is mostly rounding. */
  #resum(bundle: number): void {
    const { weight, flow, next } = this.#uses;
    let demand = 0;
    for (let use = this.#bundles.firstUse[bundle]; use !== 0; use = next[use]) {
      demand += weight[use] / this.#penalty[flow[use]];
    }
    this.#bundles.demand[bundle] = demand;
  }

  /** Keeps a resource's summary in step with a use that has just come (1) or gone (-1). */
  #countUse(flow: number, use: number, step: number): void {
    const resource = this.#uses.resource[use];
    const bundles = this.#bundles;
    if (this.#isFatpipe[resource] === 0) {
      const bundle = this.#uses.bundle[use];
      this.#ownDemand[resource] = bundles.firstUse[bundle] === 0 ? 0 : bundles.demand[bundle];
    } else {
      // A fat pipe has no use for a sum, so it counts its flows there.
      if (this.#owner[flow] === resource) this.#ownDemand[resource] += step;
      if (this.#canFill(flow, use)) this.#fillers[resource] += step;
    }
    this.#setAlarm(resource);
  }

  #withdraw(flow: number): void {
    this.#detach(flow);
    this.#owner[flow] = NO_OWNER;
    const boundUse = this.#firstUse[flow] + this.#useCount[flow];
    if (boundUse < this.#endUse[flow]) this.#privateIds.release(this.#uses.resource[boundUse] - this.#firstPrivate);
  }

  #growFlows(flows: number): void {
    this.#firstUse = grown(this.#firstUse, flows);
    this.#useCount = grown(this.#useCount, flows);
    this.#endUse = grown(this.#endUse, flows);
    this.#penalty = grown(this.#penalty, flows);
    this.#bound = grown(this.#bound, flows);
    this.#owner = grown(this.#owner, flows);
    this.#groups.growItems(flows);
  }

  #growResources(rows: number): void {
    this.#capacity = grown(this.#capacity, rows);
    this.#isFatpipe = grown(this.#isFatpipe, rows);
    this.#load = grown(this.#load, rows);
    this.#alarm = grown(this.#alarm, rows);
    this.#ownDemand = grown(this.#ownDemand, rows);
    this.#fillers = grown(this.#fillers, rows);
    this.#bundles.growResources(rows);
    this.#groups.growGroups(rows);
    this.#queue.grow(rows);
  }
}
