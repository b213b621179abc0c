import { grown } from "../../base/columns.ts";
import { IdPool } from "../id-pool.ts";

/** Levels this close, relatively, are a tie. Without it, rounding would bounce flows between tied resources. */
export const TIE = 1e-11;

/** What flows share, with running totals of their loads. Those past the given ones are private: each is one flow's bound. */
export class Resources {
  /** If set, told of each resource whose usage may have changed. */
  onUsageChange: ((resource: number) => void) | undefined = undefined;

  capacity: Float64Array;
  /** A fat pipe limits each transfer, not their sum. */
  isFatpipe: Uint8Array;
  /** It is made exact each time the resource is mended. */
  load: Float64Array;
  /** The load above which the resource must be mended. It is -Infinity where every change matters. */
  alarm: Float64Array;
  ownFlows: Int32Array;
  /** The demand of the flows that it owns. */
  ownDemand: Float64Array;
  /** Whether its level is only the guess of a new flow, which no mend has checked. */
  isGuessed: Uint8Array;
  /** On a fat pipe, how many flows could fill it. */
  fillers: Int32Array;
  /** While it waits to be mended, one more than the owner whose flows disturbed it. Else 0. */
  disturber: Int32Array;
  /** The resources that have been disturbed since the solver last looked. */
  disturbed: Int32Array;
  disturbedCount = 0;
  /** How many of them own a flow that shares. */
  owners = 0;

  private readonly firstPrivate: number;
  private readonly privateIds: IdPool;

  /** `onGrowth` is told when the columns have been made longer. */
  constructor(capacities: Float64Array, isFatpipe: Uint8Array, room: number, onGrowth: (count: number) => void) {
    const count = capacities.length + room;
    this.capacity = grown(capacities, count);
    this.isFatpipe = grown(isFatpipe, count);
    this.load = new Float64Array(count);
    this.alarm = new Float64Array(count);
    this.ownFlows = new Int32Array(count);
    this.ownDemand = new Float64Array(count);
    this.isGuessed = new Uint8Array(count);
    this.fillers = new Int32Array(count);
    this.disturber = new Int32Array(count);
    this.disturbed = new Int32Array(count);
    this.firstPrivate = capacities.length;
    this.privateIds = new IdPool(0, room, (ids) => {
      this.grow(this.firstPrivate + ids);
      onGrowth(this.firstPrivate + ids);
    });
    for (let resource = 0; resource < capacities.length; resource++) this.setAlarm(resource);
  }

  /** It may replace the columns. */
  addPrivate(capacity: number): number {
    const resource = this.firstPrivate + this.privateIds.take();
    this.setCapacity(resource, capacity);
    return resource;
  }

  removePrivate(resource: number): void {
    this.privateIds.release(resource - this.firstPrivate);
  }

  setCapacity(resource: number, capacity: number): void {
    this.capacity[resource] = capacity;
    this.setAlarm(resource);
  }

  setAlarm(resource: number): void {
    if (this.ownFlows[resource] !== 0 || this.fillers[resource] !== 0) this.alarm[resource] = Number.NEGATIVE_INFINITY;
    else if (this.isFatpipe[resource] === 0) this.alarm[resource] = this.capacity[resource] * (1 + TIE);
    else this.alarm[resource] = Number.POSITIVE_INFINITY;
  }

  disturb(resource: number, disturber: number): void {
    if (this.disturber[resource] !== 0) return;
    this.disturber[resource] = disturber + 1;
    this.disturbed[this.disturbedCount++] = resource;
  }

  private grow(count: number): void {
    this.capacity = grown(this.capacity, count);
    this.isFatpipe = grown(this.isFatpipe, count);
    this.load = grown(this.load, count);
    this.alarm = grown(this.alarm, count);
    this.ownFlows = grown(this.ownFlows, count);
    this.ownDemand = grown(this.ownDemand, count);
    this.isGuessed = grown(this.isGuessed, count);
    this.fillers = grown(this.fillers, count);
    this.disturber = grown(this.disturber, count);
    this.disturbed = grown(this.disturbed, count);
  }
}
