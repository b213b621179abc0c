import { HeapForest, NO_ITEM } from "../heap-forest.ts";
import type { WorkGroups } from "../work-groups.ts";
import type { Batches } from "./batches.ts";
import type { Flows } from "./flows.ts";
import { type Resources, TIE } from "./resources.ts";
import type { Rows } from "./rows.ts";

/** A relative change of level this small is rounding, and is not passed on. */
const NOISE = 1e-14;
/** Mends for each resource, after which a solve is taken to be going round in a circle. */
const PATIENCE = 16;

/**
 * Makes the rates fair again after a change. They are fair when every owner is full, no resource is overloaded, and no
 * flow that crosses an owner has a higher level than the owner. A change disturbs the resources for which that may have
 * stopped being true, and mending one may disturb others. The cost follows the rates that change, not the system's size.
 */
export class Mender {
  // The tolerances of the solve under way.
  private tie = TIE;
  private noise = NOISE;

  private readonly queue: HeapForest;
  private firstQueued = NO_ITEM;
  private readonly captives: number[] = [];

  /** The rate of a resource's group is its level. `onMove` is told of each flow that has changed its owner. */
  constructor(
    private readonly resources: Resources,
    private readonly rows: Rows,
    private readonly flows: Flows,
    private readonly groups: WorkGroups,
    private readonly batches: Batches,
    private readonly onMove: (flow: number, former: number) => void,
  ) {
    this.queue = new HeapForest(resources.capacity.length);
  }

  growResources(count: number): void {
    this.queue.grow(count);
  }

  /** Tied owners that cross one another can amplify rounding and pass it round for ever. Wider tolerances end that. */
  readonly solve = (): void => {
    const { resources, batches } = this;
    this.tie = batches.isOn ? batches.tie : TIE;
    this.noise = batches.isOn ? batches.tie : NOISE;
    let mends = 0;
    for (let resource = this.nextToMend(); resource !== NO_ITEM; resource = this.nextToMend()) {
      resources.disturber[resource] = 0;
      if (batches.isOn) resources.isGuessed[resource] = 0;
      if (resources.isFatpipe[resource] === 0) this.mendShared(resource);
      else this.mendFatpipe(resource);
      if (++mends < PATIENCE * resources.capacity.length) continue;
      mends = 0;
      this.tie *= 2;
      this.noise *= 4;
    }
  };

  /** Lowest level first, since low levels never depend on higher ones. A resource without one follows its disturber. */
  private readonly nextToMend = (): number => {
    const { resources, queue, batches } = this;
    const { disturbed, disturbedCount, disturber, load, alarm, ownFlows } = resources;
    const levels = this.groups.rates;
    resources.disturbedCount = 0;
    for (let i = 0; i < disturbedCount; i++) {
      const resource = disturbed[i];
      if (load[resource] <= alarm[resource]) {
        disturber[resource] = 0;
      } else if (batches.slack > 0 && this.isNearlyFull(resource)) {
        disturber[resource] = 0;
        batches.postpone(resource);
      } else if (i === disturbedCount - 1 && this.firstQueued === NO_ITEM) {
        return resource;
      } else {
        queue.keys[resource] =
          ownFlows[resource] !== 0 ? levels[resource] : levels[disturber[resource] - 1] * (1 + TIE);
        this.firstQueued = queue.insert(this.firstQueued, resource);
      }
    }
    const first = this.firstQueued;
    if (first !== NO_ITEM) this.firstQueued = queue.remove(first, first);
    return first;
  };

  private isNearlyFull(resource: number): boolean {
    const { capacity, load, ownDemand, ownFlows, isFatpipe, isGuessed } = this.resources;
    if (isFatpipe[resource] !== 0 || isGuessed[resource] !== 0) return false;
    const whole = ownFlows[resource] === 0 ? capacity[resource] : ownDemand[resource] * this.groups.rates[resource];
    return Math.abs(capacity[resource] - load[resource]) < this.batches.slack * whole;
  }

  private readonly mendShared = (resource: number): void => {
    const { resources } = this;
    const { start, count, other: owner, demand } = this.rows.crossing;
    const levels = this.groups.rates;
    const capacity = resources.capacity[resource];
    let own = 0;
    let foreignLoad = 0;
    let highest = 0;
    for (let place = start[resource], end = place + count[resource]; place < end; place++) {
      if (owner[place] === resource) {
        own += demand[place];
      } else {
        const level = levels[owner[place]];
        foreignLoad += demand[place] * level;
        if (level > highest) highest = level;
      }
    }
    this.batches.steps += count[resource];
    resources.ownDemand[resource] = own;
    resources.load[resource] = foreignLoad + own * levels[resource];
    if (own === 0 && foreignLoad <= capacity * (1 + this.tie)) return;
    const level = own === 0 ? 0 : Math.max(0, (capacity - foreignLoad) / own);
    if (highest <= level * (1 + this.tie)) this.setLevel(resource, level);
    else this.capture(resource, this.fillLevel(resource, level));
  };

  /** The level that fills a shared resource when foreign flows above it are cut down to it. Newton's method. */
  private readonly fillLevel = (resource: number, lowerBound: number): number => {
    const { start, count, other: owner, demand } = this.rows.crossing;
    const levels = this.groups.rates;
    for (let level = lowerBound; ; ) {
      let left = this.resources.capacity[resource];
      let sharing = 0;
      let lowestCut = Number.POSITIVE_INFINITY;
      for (let place = start[resource], end = place + count[resource]; place < end; place++) {
        const foreign = levels[owner[place]];
        if (owner[place] === resource) {
          sharing += demand[place];
        } else if (foreign > level * (1 + this.tie)) {
          sharing += demand[place];
          if (foreign < lowestCut) lowestCut = foreign;
        } else {
          left -= demand[place] * foreign;
        }
      }
      if (sharing === 0) return level;
      level = Math.max(level, left / sharing);
      if (lowestCut > level * (1 + this.tie)) return level;
    }
  };

  /** As in SimGrid, the first flow to fill a fat pipe stops all the others on it at its own level. */
  private mendFatpipe(resource: number): void {
    const { crossing, ceiling: ceilings } = this.rows;
    const { start, count, other: owner, row } = crossing;
    const levels = this.groups.rates;
    let level = Number.POSITIVE_INFINITY;
    for (let place = start[resource], end = place + count[resource]; place < end; place++) {
      const ceiling = ceilings[row[place]];
      const fills = owner[place] === resource || levels[owner[place]] >= ceiling * (1 - this.tie);
      if (fills && ceiling < level) level = ceiling;
    }
    this.batches.steps += count[resource];
    if (level !== Number.POSITIVE_INFINITY) this.capture(resource, level);
  }

  /** Gives the resource a level, and makes it the owner of the flows that cross it at a higher one. */
  private readonly capture = (resource: number, level: number): void => {
    this.setLevel(resource, level);
    const { groups, flows, captives } = this;
    const { crossing, flow: flowOf, nextInBundle } = this.rows;
    const { start, count, other: owner, row } = crossing;
    // Moving a flow reorders the shelf, so all are found first.
    let found = 0;
    for (let place = start[resource], end = place + count[resource]; place < end; place++) {
      if (owner[place] === resource || groups.rates[owner[place]] <= level * (1 + this.tie)) continue;
      const flow = flowOf[row[place]];
      if (flow > 0) captives[found++] = flow;
      else for (let use = -flow; use !== 0; use = nextInBundle[use]) captives[found++] = flowOf[use];
    }
    for (let i = 0; i < found; i++) {
      const flow = captives[i];
      const former = flows.owner[flow];
      flows.move(flow, resource);
      groups.add(resource, flow, groups.remove(former, flow));
      this.batches.steps += 4 * (flows.endUse[flow] - flows.firstUse[flow]);
      this.onMove(flow, former);
    }
  };

  private setLevel(resource: number, level: number): void {
    const change = level - this.groups.rates[resource];
    if (Math.abs(change) <= this.noise * level) return;
    this.groups.setRate(resource, level);
    this.batches.steps += this.flows.spread(resource, change);
  }
}
