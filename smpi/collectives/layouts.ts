import type { Rank } from "../ranks/rank.ts";
import type { Spread } from "./shape.ts";

export type MakeLayout<Layout> = (ranks: readonly Rank[], isStage: boolean) => Layout;

/** What algorithms have worked out about the ranks of each communicator and stage, by the function that did. */
export class Layouts {
  private readonly known = new WeakMap<object, Map<object, unknown>>();

  find<Layout>(key: object, make: MakeLayout<Layout>): Layout | undefined {
    return this.known.get(key)?.get(make) as Layout | undefined;
  }

  add<Layout>(key: object, make: MakeLayout<Layout>, ranks: readonly Rank[], isStage: boolean): Layout {
    const layout = make(ranks, isStage);
    this.known.set(key, (this.known.get(key) ?? new Map()).set(make, layout));
    return layout;
  }
}

/** How the ranks lie on hosts. Every choice of an algorithm asks this, and only the node-aware ones need `Hosts`. */
export function spreadOf(ranks: readonly Rank[]): Required<Spread> {
  const hosts = Int32Array.from(ranks, ({ host }) => host);
  const startsOfRuns = () => [...hosts.keys()].filter((i) => i === 0 || hosts[i] !== hosts[i - 1]);
  const runs = startsOfRuns().length;
  hosts.sort();
  const starts = startsOfRuns();
  const nodes = starts.length;
  return { nodes, isEven: starts.every((start, i) => start * nodes === i * hosts.length), isInRuns: runs === nodes };
}

/** The ranks of a communicator or a stage, by host. The lowest rank of a host is its leader. */
export class Hosts implements Spread {
  /** The ranks of each host. Hosts are in the order of their leaders. */
  readonly groups: number[][] = [];
  /** The index in `groups` of each rank's host. */
  readonly groupOf: number[] = [];
  /** The index of each rank in its group. */
  readonly indexOf: number[] = [];
  /** All ranks, host after host. */
  readonly order: readonly number[];
  readonly nodes: number;
  readonly isEven: boolean;
  readonly isInRuns: boolean;

  constructor(ranks: readonly Rank[]) {
    const { groups } = this;
    const groupOfHost = new Map<number, number>();
    for (const [rank, { host }] of ranks.entries()) {
      const group = groupOfHost.get(host) ?? groups.length;
      groupOfHost.set(host, group);
      // An empty array would grow to 17 places, for each of perhaps a million hosts with one rank.
      if (group === groups.length) groups.push([rank]);
      else groups[group].push(rank);
      this.groupOf.push(group);
      this.indexOf.push(groups[group].length - 1);
    }
    this.order = groups.flat();
    ({ nodes: this.nodes, isEven: this.isEven, isInRuns: this.isInRuns } = spreadOf(ranks));
  }
}

export const hostsOf = (ranks: readonly Rank[]) => new Hosts(ranks);
