import { type Location, RanksimError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { plural, quote, suggest } from "../../base/text.ts";
import { countNumbers, nameOf, namesOf, placeIn, type Series, sharedName } from "../radical.ts";
import type { Host } from "../resources.ts";
import { type HostModel, SeriesHost } from "./series-host.ts";
import type { Zone } from "./zone.ts";

/** A host, a router or a zone. Hosts are their own numbers; the others count down from -1. */
export type Node = number;
export type NodeKind = "host" | "router" | "zone";

interface NonHost {
  readonly name: string;
  readonly at: Location;
  /** The zone that holds it. Only the root zone has none. */
  readonly owner?: Zone;
  /** Itself, unless it is a router. */
  readonly zone?: Zone;
}

/** A series this long, in this few ranges, is looked up by its pattern: indexing its names would dominate loading. */
const PATTERN = { leastHosts: 50_000, mostRanges: 64 };
/** Comparing a misspelt name with more than this many would make the error slow to come. */
const MOST_CANDIDATES = 50_000;

/** Every host, router and zone, which share one namespace. */
export class NodeTable {
  readonly hosts: Host[] = [];
  readonly hostZones: Zone[] = [];
  private readonly nonHosts: NonHost[] = [];
  private readonly byName = new Map<string, Node>();
  private readonly patterns: { readonly series: Series; readonly firstHost: number }[] = [];

  find(name: string): Node | undefined {
    const node = this.byName.get(name);
    if (node !== undefined) return node;
    for (const { series, firstHost } of this.patterns) {
      const place = placeIn(series, name);
      if (place !== undefined) return firstHost + place;
    }
    return undefined;
  }

  name(node: Node): string {
    return (node >= 0 ? this.hosts[node] : this.nonHosts[~node]).name;
  }

  at(node: Node): Location {
    return (node >= 0 ? this.hosts[node] : this.nonHosts[~node]).at;
  }

  kind(node: Node): NodeKind {
    if (node >= 0) return "host";
    return this.nonHosts[~node].zone ? "zone" : "router";
  }

  /** The zone that directly holds a node. The root zone counts as its own. */
  owner(node: Node): Zone {
    if (node >= 0) return this.hostZones[node];
    const { owner, zone } = this.nonHosts[~node];
    return (owner ?? zone) as Zone;
  }

  asZone(node: Node): Zone | undefined {
    return node >= 0 ? undefined : this.nonHosts[~node].zone;
  }

  get routerCount(): number {
    return this.nonHosts.filter(({ zone }) => !zone).length;
  }

  /** A hint for a name that was not found among the nodes of these kinds. */
  suggest(name: string, kinds: readonly NodeKind[], otherwise: string): string {
    const nonHosts = this.nonHosts.filter((_, i) => kinds.includes(this.kind(~i)));
    const hosts = kinds.includes("host") ? this.hosts.slice(0, MOST_CANDIDATES) : [];
    const names = [...hosts, ...nonHosts].map((each) => each.name);
    return suggest(name, names, otherwise);
  }

  addHost(host: Host, zone: Zone): Node {
    this.requireRoom(1);
    this.claim(host.name, this.hosts.length);
    this.hostZones.push(zone);
    return this.hosts.push(host) - 1;
  }

  /** Adds a host for each name of the series, in order, and returns the first. */
  addSeries(series: Series, model: HostModel, zone: Zone): Node {
    const count = countNumbers(series.ranges);
    this.requireRoom(count);
    const firstHost = this.hosts.length;
    const byPattern = count >= PATTERN.leastHosts && series.ranges.length <= PATTERN.mostRanges;
    if (byPattern) this.claimPattern(series, firstHost);
    else for (const name of namesOf(series)) this.requireFree(name);
    const common = { ...model, series };
    for (const { first, last } of series.ranges) {
      for (let number = first; number <= last; number++) {
        if (!byPattern) this.byName.set(nameOf(series, number), this.hosts.length);
        this.hosts.push(new SeriesHost(common, number));
        this.hostZones.push(zone);
      }
    }
    return firstHost;
  }

  addRouter(name: string, at: Location, owner: Zone): Node {
    this.claim(name, ~this.nonHosts.length);
    return ~(this.nonHosts.push({ name, at, owner }) - 1);
  }

  addZone(zone: Zone): Node {
    this.claim(zone.name, ~this.nonHosts.length);
    return ~(this.nonHosts.push({ name: zone.name, at: zone.at, owner: zone.parent, zone }) - 1);
  }

  requireRoom(count: number): void {
    const total = this.hosts.length + count;
    if (total <= LIMITS.hosts) return;
    throw new RanksimError("too-large", `this makes ${plural(total, "host")}, past the limit`, {
      hint: `a platform has at most ${plural(LIMITS.hosts, "host")}`,
    });
  }

  private claim(name: string, node: Node): void {
    this.requireFree(name);
    this.byName.set(name, node);
  }

  private claimPattern(series: Series, firstHost: number): void {
    for (const name of this.byName.keys()) if (placeIn(series, name) !== undefined) this.requireFree(name);
    for (const other of this.patterns) {
      const name = sharedName(series, other.series);
      if (name !== undefined) this.requireFree(name);
    }
    this.patterns.push({ series, firstHost });
  }

  private requireFree(name: string): void {
    const other = this.find(name);
    if (other === undefined) return;
    const message = `the name ${quote(name)} is taken by the ${this.kind(other)} of line ${this.at(other).line}`;
    throw new RanksimError("duplicate-name", message, {
      hint: "hosts, routers and zones all need different names, across the whole platform",
    });
  }
}
