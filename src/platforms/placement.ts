import { bisectRight } from "d3-array";
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { mersenne } from "pure-rand/generator/mersenne";
import { RanksimError, type Warn } from "../base/errors.ts";
import type { Files } from "../base/files.ts";
import { LIMITS } from "../base/limits.ts";
import { plural, quote } from "../base/text.ts";
import { type HostEntry, readHostfile } from "./hostfile.ts";
import type { Host, Platform } from "./platform.ts";

export const MAP_BY = ["core", "node", "random"] as const;

export interface Placement {
  /** By default, as many as there are slots; with `mapBy: "node"`, as many as there are hosts. */
  readonly ranks?: number;
  /** The path of a host file. */
  readonly hostfile?: string;
  readonly mapBy?: (typeof MAP_BY)[number];
  readonly seed: number;
}

/** Hosts in the order in which they take ranks, and how many each takes in one turn. */
interface Slots {
  readonly hosts: readonly number[];
  readonly counts: readonly number[];
}

/** The host of each rank. Without `mapBy` it is the host that smpirun gives it. */
export function placeRanks(platform: Platform, placement: Placement, files: Files, warn: Warn): Int32Array {
  const { hostfile, mapBy, seed } = placement;
  const entries = hostfile === undefined ? undefined : readHostfile(hostfile, platform, files);
  const slots = mapBy ? mappedSlots(platform.hosts, entries, mapBy) : smpirunSlots(platform.hosts, entries);
  const ranks = placement.ranks ?? slots.counts.reduce((a, b) => a + b, 0);
  if (!Number.isInteger(ranks) || ranks < 1 || ranks > LIMITS.ranks) {
    throw new RanksimError("bad-rank-count", `cannot place ${plural(ranks, "rank")}`, {
      hint: `give --np a whole number, from 1 to ${LIMITS.ranks}`,
    });
  }
  const hostOfRank = mapBy === "random" ? drawSlots(slots, ranks, seed) : fillSlots(slots, ranks);
  if (!mapBy && !entries) warnOfNameOrder(platform.hosts, slots.hosts, ranks, warn);
  warnOfCrowding(platform.hosts, hostOfRank, warn);
  return hostOfRank;
}

/** File servers take no ranks, unless a host file names them or there is no other host. */
function computingHosts(hosts: readonly Host[]): number[] {
  const all = hosts.map((_, host) => host);
  const others = all.filter((host) => !hosts[host].disks.some((disk) => disk.isServer));
  return others.length > 0 ? others : all;
}

function smpirunSlots(hosts: readonly Host[], entries: readonly HostEntry[] | undefined): Slots {
  if (entries) return { hosts: entries.map(({ host }) => host), counts: entries.map(({ slots }) => slots ?? 1) };
  const sorted = computingHosts(hosts).sort((a, b) => (hosts[a].name < hosts[b].name ? -1 : 1));
  return { hosts: sorted, counts: sorted.map(() => 1) };
}

/** Each host once. It has the slots that the host file counts for it, or else one for each core. */
function mappedSlots(hosts: readonly Host[], entries: readonly HostEntry[] | undefined, mapBy: string): Slots {
  const counted = new Map<number, number | undefined>();
  for (const { host, slots } of entries ?? []) {
    counted.set(host, counted.has(host) ? (counted.get(host) ?? 1) + (slots ?? 1) : slots);
  }
  const order = entries ? [...counted.keys()] : computingHosts(hosts);
  return {
    hosts: order,
    counts: order.map((host) => (mapBy === "node" ? 1 : (counted.get(host) ?? hosts[host].cores))),
  };
}

function fillSlots({ hosts, counts }: Slots, ranks: number): Int32Array {
  const hostOfRank = new Int32Array(ranks);
  for (let rank = 0, turn = 0; rank < ranks; turn = (turn + 1) % hosts.length) {
    const end = Math.min(ranks, rank + counts[turn]);
    while (rank < end) hostOfRank[rank++] = hosts[turn];
  }
  return hostOfRank;
}

/** Gives each rank a free slot at random, and frees them all once none is left. O(log hosts) a rank. */
function drawSlots({ hosts, counts }: Slots, ranks: number, seed: number): Int32Array {
  const random = mersenne(seed);
  let total = 0;
  const ends = counts.map((count) => {
    total += count;
    return total;
  });
  // A Fisher–Yates shuffle that stores only the slots it has moved, since there may be far more slots than ranks.
  const moved = new Map<number, number>();
  return new Int32Array(ranks).map((_, rank) => {
    const taken = rank % total;
    if (taken === 0) moved.clear();
    const drawn = uniformInt(random, taken, total - 1);
    const slot = moved.get(drawn) ?? drawn;
    moved.set(drawn, moved.get(taken) ?? taken);
    return hosts[bisectRight(ends, slot)];
  });
}

function warnOfNameOrder(hosts: readonly Host[], sorted: readonly number[], ranks: number, warn: Warn): void {
  if (ranks === 1) return;
  for (let i = 1; i < sorted.length; i++) {
    // Hosts past the last rank matter only if one of them would have come before it.
    const rank = Math.min(i, ranks) - 1;
    const early = hosts[sorted[rank]].name;
    const late = hosts[sorted[i]].name;
    if (!hasLargerNumber(early, late)) continue;
    warn({
      code: "host-order",
      message: `hosts take ranks in the order of their names as text, as with smpirun: ${quote(early)} (rank ${rank}) comes before ${quote(late)}`,
      hint: "pass --map-by node or --map-by core for the platform's own order, or give a --hostfile",
    });
    return;
  }
}

/** Whether the two names first differ within a number, and that of `a` is the larger. */
function hasLargerNumber(a: string, b: string): boolean {
  const isDigit = (text: string, i: number) => text[i] >= "0" && text[i] <= "9";
  let start = 0;
  while (start < a.length && a[start] === b[start]) start++;
  while (start > 0 && isDigit(a, start - 1)) start--;
  if (!isDigit(a, start) || !isDigit(b, start)) return false;
  return Number.parseInt(a.slice(start), 10) > Number.parseInt(b.slice(start), 10);
}

function warnOfCrowding(hosts: readonly Host[], hostOfRank: Int32Array, warn: Warn): void {
  const load = new Int32Array(hosts.length);
  for (const host of hostOfRank) load[host]++;
  const crowded = load.map((ranks, host) => (ranks > hosts[host].cores ? 1 : 0));
  const first = crowded.indexOf(1);
  if (first < 0) return;
  const { name, cores } = hosts[first];
  const others = crowded.reduce((a, b) => a + b) - 1;
  const alike = others > 0 ? ` (${plural(others, "other host is", "other hosts are")} crowded too)` : "";
  warn({
    code: "oversubscribed",
    message: `host ${quote(name)} runs ${plural(load[first], "rank")} on ${plural(cores, "core")}, which slows their computing${alike}`,
    hint: "use fewer ranks, or more hosts or cores",
  });
}
