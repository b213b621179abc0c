import { grown } from "../../base/columns.ts";
import { IdPool } from "../../engine/id-pool.ts";
import type { Kernel } from "../../engine/kernel.ts";
import { WorkGroups } from "../../engine/work-groups.ts";
import type { ModelContext } from "../context.ts";
import { figuresByHost } from "../host-options.ts";
import { type NodeFigures, nodeFigures } from "./figures.ts";

/** A copied byte is read, and its new place is read into the cache and written back. So is a reduced one. */
export const TRAFFIC_OF_A_COPY = 3;

/** A core copies about this many times as fast in its caches as in the memory. */
const CACHED_SPEED_UP = 3;

/** A shorter copy is over before others could notice it, so it is not made to share. */
const LEAST_SHARED_BYTES = 1024;

/** A cache that is streamed through keeps less than its share: each line is gone before its next turn. */
const hitsOf = (cache: number, footprint: number) => (footprint > cache ? (cache / footprint) ** 2 : 1);

export type Bandwidth = "memoryBandwidth" | "coreBandwidth" | "reductionBandwidth";

export interface MemoryUser {
  arrive(): void;
}

/**
 * The hosts' memory, which whatever goes on in a host shares equally. A use has a *load*: the seconds that it would
 * take with all of the bandwidth. It ends once that is served, and no sooner than its core alone could be through.
 */
export class Memory {
  // By host.
  readonly figures: readonly NodeFigures[];
  /** How many ranks of running jobs it has. */
  readonly residents: Int32Array;
  private readonly uses: Int32Array;

  // By use.
  private readonly users: (MemoryUser | undefined)[] = [];
  private earliestEnd: Float64Array;
  private readonly ids: IdPool;

  /** Hosts whose rate is due to change. It waits for the end of the instant, when their due uses have all ended. */
  private readonly changed: number[] = [];
  private readonly groups: WorkGroups;
  private readonly kernel: Kernel;
  private readonly speedUp: number;
  private readonly endUse: number;

  constructor({ kernel, platform, settings, scaling }: ModelContext) {
    const { length } = platform.hosts;
    this.kernel = kernel;
    this.speedUp = scaling.memory;
    this.figures = figuresByHost(platform, (host) => nodeFigures(settings, host));
    this.residents = new Int32Array(length);
    this.uses = new Int32Array(length);
    this.earliestEnd = new Float64Array(kernel.room);
    this.ids = new IdPool(0, kernel.room, (capacity) => {
      this.earliestEnd = grown(this.earliestEnd, capacity);
      this.groups.growItems(capacity);
    });
    this.groups = new WorkGroups(kernel, length, kernel.room, {
      done: (use, host) => {
        if (--this.uses[host] > 0) this.changed.push(host);
        if (kernel.isDue(this.earliestEnd[use])) this.end(use);
        else kernel.schedule(this.earliestEnd[use], this.endUse, use);
      },
      settle: this.settle,
    });
    this.endUse = kernel.addHandler(this.end);
  }

  /**
   * The share of a computation's bytes that come from memory, if it goes over `footprint` bytes again and again. Only
   * a core's own part of the caches counts: one core draws from the rest hardly faster than from memory.
   */
  readonly missesOf = (host: number, footprint: number): number => {
    const { cache, cores } = this.figures[host];
    return 1 - hitsOf(cache / Math.max(cores, this.residents[host]), footprint);
  };

  /** The seconds that `bytes` take at one of the host's bandwidths. */
  readonly timeAt = (host: number, bandwidth: Bandwidth, bytes: number): number => {
    return bytes / (this.figures[host][bandwidth] * this.speedUp);
  };

  /** A library copies each block by a call of its own, which costs more than a few bytes do. */
  readonly timeOfBlocks = (host: number, blocks: number): number => {
    return (blocks * this.figures[host].blockTime) / this.speedUp;
  };

  /**
   * The load of copying `bytes`, by one of ranks that each work on buffers of `workingSet` bytes. What a core finds in
   * the caches of its own data does not pass between cores, so a copy that `isOwn` loads only the memory.
   */
  readonly loadOfCopy = (host: number, bytes: number, workingSet: number, isOwn = false): number => {
    if (bytes < LEAST_SHARED_BYTES) return 0;
    const { cacheBandwidth, memoryBandwidth } = this.figures[host];
    const hits = this.hitsOfCopy(host, bytes, workingSet);
    return (
      (bytes * ((isOwn ? 0 : hits / cacheBandwidth) + ((1 - hits) * TRAFFIC_OF_A_COPY) / memoryBandwidth)) /
      this.speedUp
    );
  };

  /** The seconds that a core takes to copy its own data. */
  readonly timeOfOwnCopy = (host: number, bytes: number, workingSet: number): number => {
    const hits = this.hitsOfCopy(host, bytes, workingSet);
    return this.timeAt(host, "coreBandwidth", bytes * (1 - hits + hits / CACHED_SPEED_UP));
  };

  private readonly hitsOfCopy = (host: number, bytes: number, workingSet: number): number => {
    return hitsOf(this.figures[host].cache / Math.max(1, this.residents[host]), Math.max(workingSet, 2 * bytes));
  };

  /** Tells `user` when the load is served, or after `seconds` if that is later. */
  readonly use = (host: number, load: number, seconds: number, user: MemoryUser): void => {
    const { kernel } = this;
    const use = this.ids.take();
    this.users[use] = user;
    kernel.activities++;
    if (load === 0) {
      kernel.after(seconds, this.endUse, use);
      return;
    }
    this.earliestEnd[use] = kernel.now + seconds;
    this.groups.setRate(host, 1 / ++this.uses[host]);
    this.groups.add(host, use, load);
  };

  private readonly end = (use: number): void => {
    const user = this.users[use] as MemoryUser;
    this.users[use] = undefined;
    this.ids.release(use);
    this.kernel.activities--;
    user.arrive();
  };

  private readonly settle = (): void => {
    for (let host = this.changed.pop(); host !== undefined; host = this.changed.pop()) {
      if (this.uses[host] > 0) this.groups.setRate(host, 1 / this.uses[host]);
    }
  };
}
