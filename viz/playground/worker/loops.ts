// Tells which loops the ranks stay in. A worker that is stuck hears nothing, so the loops themselves have to speak up.
import type { Node } from "@babel/types";
import { type Edit, edited, endOf, link, parentOf, parseSource, startOf } from "../../../smpi/api/source/syntax.ts";
import { type Loop, PROGRAM_FILE } from "../protocol.ts";

/** The loops are reported once in each period. */
const PERIOD_MS = 300;
const TURNS_BETWEEN_LOOKS = 64;

/** It is undefined for the code outside the rank function. */
type Runner = { readonly label: string } | undefined;

/** The ranks that have passed one hook in this period. */
class Passers {
  readonly all = new Set<Runner>();
  /** Most passes are by the same rank as the last, and cost only this comparison. */
  private last: Runner | null = null;

  add(rank: Runner): void {
    if (rank === this.last) return;
    this.last = rank;
    this.all.add(rank);
  }

  clear(): void {
    this.last = null;
    this.all.clear();
  }
}

const withLabels = (node: Node): Node =>
  parentOf(node).type === "LabeledStatement" ? withLabels(parentOf(node)) : node;

export class LoopWatch {
  job: { readonly running: Runner } = { running: undefined };
  private readonly loops: { readonly line: number; readonly entered: Passers; readonly turned: Passers }[] = [];
  private readonly report: (loops: Loop[]) => void;
  private turnsLeft = TURNS_BETWEEN_LOOKS;
  private periodStart = Date.now();

  constructor(report: (loops: Loop[]) => void = () => {}) {
    this.report = report;
  }

  /** Returns the source with hooks in its loops, on the same lines. They reach this object as `name`. */
  addHooks(source: string, name: string): string {
    const [openings, closings]: Edit[][] = [[], []];
    // `removeHooks` knows a hook by its two arguments, and leaves the first.
    const wrap = (node: Node, hook: string, id: number) => {
      openings.push([startOf(node), startOf(node), `{${name}.${hook}(0, ${id});`]);
      closings.push([endOf(node), endOf(node), "}"]);
    };
    for (const node of link(parseSource(source, PROGRAM_FILE, true))) {
      if (!/^(For(In|Of)?|(Do)?While)Statement$/.test(node.type) || !("body" in node)) continue;
      const id =
        this.loops.push({ line: node.loc?.start.line ?? 1, entered: new Passers(), turned: new Passers() }) - 1;
      wrap(withLabels(node), "enter", id);
      wrap(node.body as Node, "turn", id);
    }
    return edited(source, [...closings, ...openings]);
  }

  /** The hook before a loop. */
  enter(_: 0, id: number): void {
    this.loops[id].entered.add(this.job.running);
  }

  /** The hook at the start of a loop's body. */
  turn(_: 0, id: number): void {
    this.loops[id].turned.add(this.job.running);
    if (--this.turnsLeft === 0) this.look();
  }

  /** A rank stays in a loop that it has turned and not entered. That leaves out the loops around and within that one. */
  look(): void {
    this.turnsLeft = TURNS_BETWEEN_LOOKS;
    if (Date.now() - this.periodStart < PERIOD_MS) return;
    const stayedIn = this.loops.flatMap(({ line, entered, turned }) => {
      const staying = [...turned.all].filter((rank) => !entered.all.has(rank));
      entered.clear();
      turned.clear();
      const ranks = staying.flatMap((rank) => rank?.label ?? []).sort((a, b) => Number(a) - Number(b));
      return staying.length > 0 ? [{ line, ranks }] : [];
    });
    this.report(stayedIn);
    this.periodStart = Date.now();
  }
}
