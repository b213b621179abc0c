import type { InfinibandPenalties } from "./parameters.ts";

interface Node {
  /** The destination of each flow that leaves here. */
  readonly outgoing: Map<number, Node>;
  /** How many flows come from each source. */
  readonly sources: Map<Node, number>;
  incoming: number;
}

/** The IB model's contention: a flow's cap shrinks with the other flows that leave its source or reach its destination. */
export class InfinibandContention {
  private readonly penalties: InfinibandPenalties;
  private readonly onChange: (flow: number) => void;
  private readonly divisors = new Map<number, number>();
  private readonly nodes = new Map<number, Node>();
  private readonly sourceOf = new Map<number, Node>();

  /** `onChange` is told of each flow that has a new divisor. */
  constructor(penalties: InfinibandPenalties, onChange: (flow: number) => void) {
    this.penalties = penalties;
    this.onChange = onChange;
  }

  /** What the flow's cap is divided by. */
  divisorOf(flow: number): number {
    return this.divisors.get(flow) ?? 1;
  }

  add(flow: number, sourceHost: number, destinationHost: number): void {
    if (sourceHost === destinationHost) return;
    const source = this.node(sourceHost);
    const destination = this.node(destinationHost);
    this.sourceOf.set(flow, source);
    source.outgoing.set(flow, destination);
    destination.sources.set(source, (destination.sources.get(source) ?? 0) + 1);
    destination.incoming++;
    this.refreshAround(source);
  }

  remove(flow: number): void {
    const source = this.sourceOf.get(flow);
    const destination = source?.outgoing.get(flow);
    if (!source || !destination) return;
    this.sourceOf.delete(flow);
    this.divisors.delete(flow);
    source.outgoing.delete(flow);
    const left = (destination.sources.get(source) ?? 0) - 1;
    if (left > 0) destination.sources.set(source, left);
    else destination.sources.delete(source);
    destination.incoming--;
    this.refreshAround(source);
  }

  private node(host: number): Node {
    const node = this.nodes.get(host) ?? { outgoing: new Map(), sources: new Map(), incoming: 0 };
    this.nodes.set(host, node);
    return node;
  }

  /** As in SimGrid, senders that no flow connects to `start` any more keep their stale caps. */
  private refreshAround(start: Node): void {
    const connected = new Set([start]);
    for (const node of connected) {
      this.refresh(node);
      for (const destination of node.outgoing.values()) connected.add(destination);
      for (const source of node.sources.keys()) connected.add(source);
    }
  }

  private refresh(source: Node): void {
    const { incoming, outgoing, crowded } = this.penalties;
    const count = source.outgoing.size;
    const reachesCrowd = [...source.outgoing.values()].some((destination) => destination.incoming > 2);
    const atSource = count === 1 ? 1 : count * outgoing * (reachesCrowd ? crowded : 1);
    for (const [flow, destination] of source.outgoing) {
      const { sources } = destination;
      const atDestination = destination.incoming === 1 ? 1 : incoming * (sources.get(source) ?? 0) * sources.size;
      const divisor = Math.max(atSource, atDestination);
      if (divisor === this.divisorOf(flow)) continue;
      this.divisors.set(flow, divisor);
      this.onChange(flow);
    }
  }
}
