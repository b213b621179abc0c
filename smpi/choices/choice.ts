import { Flag } from "../common/flags.ts";
import type { Question } from "../messages/chooser.ts";
import { matches } from "../messages/envelope.ts";
import type { Request } from "../messages/request.ts";
import { Transport } from "../messages/transport.ts";
import type { Rank } from "../ranks/rank.ts";
import type { Site } from "../ranks/rank-code.ts";

/** Which of a choice's questions is answered, and with what. */
export interface Answer {
  readonly question: number;
  readonly items: readonly number[];
}

export const FAILS: Answer = { question: 0, items: [] };

/** Past so many items, subsets can no longer be numbered exactly. No search would get through them. */
const MOST_ITEMS_OF_SUBSETS = 50;

/** By source, the first send that fits `pattern`, unless a receive that was posted earlier would take that. */
export function sendsFor(
  pattern: Request,
  earlier: readonly Request[],
  sends: readonly Request[],
): Map<number, Request> {
  const first = new Map<number, Request>();
  for (const send of sends) if (!first.has(send.source) && matches(send, pattern)) first.set(send.source, send);
  for (const [source, send] of first) if (earlier.some((receive) => matches(send, receive))) first.delete(source);
  return first;
}

const isDone = (requests: readonly Request[]) => requests.every((request) => request.has(Flag.complete));

/** A point at which MPI allows several outcomes. It has one question, or those of all the polls of a loop. */
export class Choice {
  /** The call that made it. */
  readonly call: string;
  readonly site: Site;
  answer: Answer | undefined = undefined;
  /** The message that it has taken or found. */
  send: Request | undefined = undefined;
  /** Whether it is a poll of a loop that only waits. A search tries only a few of the turns in which that may end. */
  isMoot = false;
  /** Whether it is a poll that must succeed if it can. */
  isBound = false;
  /** By question, the items that it has passed over to wait for others. An answer needs one that is not among them. */
  private readonly passed: Set<number>[];
  // By question, as they were at the last `survey`.
  private fresh: number[][] = [];
  private stale: number[][] = [];

  /** `id` is the same in every run that leads to it. A choice that `mayFail` has that as its first option. */
  constructor(
    readonly id: string,
    readonly rank: Rank,
    readonly questions: readonly Question[],
    public mayFail: boolean,
  ) {
    const [first] = questions;
    const origin = first.kind === "receive" ? first.pattern : rank;
    this.call = origin.call;
    this.site = origin.site;
    this.passed = questions.map(() => new Set());
  }

  /** Whether it has declined what it was offered. */
  get hasPassed(): boolean {
    return this.passed.some((items) => items.size > 0);
  }

  /** Whether anything was there to take at the last survey. */
  get isOffered(): boolean {
    return this.fresh.some((items) => items.length > 0);
  }

  get options(): number {
    return this.questions.reduce((sum, _, question) => sum + this.optionsOf(question), Number(this.mayFail));
  }

  /** By question, the items that it has been offered so far. */
  get known(): Set<number>[] {
    return this.passed.map((passed, question) => new Set([...passed, ...this.fresh[question]]));
  }

  /** Looks at what can be taken now. */
  survey(): void {
    const pools = this.questions.map((question) => this.poolOf(question));
    this.fresh = pools.map((pool, i) => pool.filter((item) => !this.passed[i].has(item)));
    this.stale = pools.map((pool, i) => pool.filter((item) => this.passed[i].has(item)));
  }

  option(index: number): Answer {
    let left = index - Number(this.mayFail);
    if (left < 0) return FAILS;
    let question = 0;
    while (left >= this.optionsOf(question)) left -= this.optionsOf(question++);
    const [fresh, stale] = [this.fresh[question], this.stale[question]];
    if (this.questions[question].kind !== "some") return { question, items: [fresh[left]] };
    // The subsets are counted down from the whole, which is what a normal run takes.
    const all = [...stale, ...fresh];
    const items = all.filter((_, bit) => bit >= MOST_ITEMS_OF_SUBSETS || Math.floor(left / 2 ** bit) % 2 === 0);
    return { question, items: items.sort((a, b) => a - b) };
  }

  allows({ question, items }: Answer): boolean {
    if (items.length === 0) return this.mayFail;
    const [fresh = [], stale = []] = [this.fresh[question], this.stale[question]];
    const fits = items.length === 1 || this.questions[question]?.kind === "some";
    return fits && items.every((item) => fresh.includes(item) || stale.includes(item));
  }

  /** Declines what it has been offered. It then waits for something else, even if it is a poll. */
  pass(): void {
    for (const [question, items] of this.fresh.entries()) for (const item of items) this.passed[question].add(item);
    this.mayFail = false;
  }

  /** Takes back `pass`. */
  relent(): void {
    for (const items of this.passed) items.clear();
    this.mayFail = this.questions.length === 1 && !this.questions[0].blocks;
  }

  /** By source, the messages that a receive or a probe can have now. */
  sendsFor({ pattern }: Extract<Question, { pattern: Request }>): Map<number, Request> {
    const { receives, sends } = this.rank.job.stateOf(Transport);
    const posted = receives.list(this.rank.id);
    const place = posted.indexOf(pattern);
    return sendsFor(pattern, place < 0 ? posted : posted.slice(0, place), sends.list(this.rank.id));
  }

  private optionsOf(question: number): number {
    const [fresh, stale] = [this.fresh[question].length, this.stale[question].length];
    if (this.questions[question].kind !== "some" || fresh === 0) return fresh;
    return 2 ** Math.min(MOST_ITEMS_OF_SUBSETS, fresh + stale) - 2 ** Math.min(MOST_ITEMS_OF_SUBSETS - 1, stale);
  }

  private poolOf(question: Question): number[] {
    if ("pattern" in question) return [...this.sendsFor(question).keys()].sort((a, b) => a - b);
    const { kind, operations } = question;
    if (kind === "all") return operations.every((requests) => !requests || isDone(requests)) ? [0] : [];
    return operations.flatMap((requests, place) => (requests && isDone(requests) ? [place] : []));
  }
}
