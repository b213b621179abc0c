// Whether a run that ended could have stuck, had its sends waited for their receives and its collectives for all ranks.
import type { Diagnostic } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { Flag } from "../common/flags.ts";
import { nameCall, nameSite, placeOf } from "../messages/call-names.ts";
import type { Question } from "../messages/chooser.ts";
import { ANY, matches } from "../messages/envelope.ts";
import { gives, needs, type Step } from "../messages/history.ts";
import type { Request } from "../messages/request.ts";
import type { Rank } from "../ranks/rank.ts";
import type { Strand } from "../ranks/strand.ts";
import { DETACH_HINT } from "./deadlock.ts";

const MOST_LINES = 6;

/** Whether MPI lets the request end without its other side. */
const mayBeBuffered = (request: Request) => request.has(Flag.send) && !request.has(Flag.synchronous);

/** What must have been posted for a request to end, if nothing is buffered that need not be. */
function partnerOf(request: Request): Request | undefined {
  if (request.has(Flag.strand)) return request;
  return request.has(Flag.send) && request.inCollective ? undefined : request.match;
}

/** The requests of an operation that a wait or a test may find open. That of a buffered send never is. */
const pendingIn = (operation: readonly Request[] = []) => operation.filter((request) => !request.has(Flag.buffered));

function requestsOf({ kind, ...question }: Question, items: readonly number[]): readonly Request[] {
  if (!("operations" in question) || items.length === 0) return [];
  return (kind === "all" ? question.operations : items.map((place) => question.operations[place])).flatMap(pendingIn);
}

/**
 * Plays a history again with the same matches, and with nothing buffered. Where it sticks at a choice that has another
 * way out, that is no deadlock: it buffers just what the choice's own answer needs, and goes on. Any deadlock that has
 * the run's matches includes all these steps, so there is one only if it ends up stuck.
 */
class Replay {
  /** Each strand's steps, last first. */
  private readonly left = new Map<Strand, Step[]>();
  private readonly givers = new Map<object | undefined, Step>();
  /** By the gate of a non-blocking collective, the entry into that. */
  readonly gates = new Map<Request, Extract<Step, { kind: "enter" }>>();
  /** What has been posted, with its place in the order. */
  private readonly done = new Map<object | undefined, number>();
  private readonly waitingFor = new Map<object, Set<Strand>>();
  private readonly runnable: Strand[];
  /** By the entries into a collective, how many of the first have happened. */
  private readonly present = new Map<readonly Step[], number>();
  /** By receiver, the posted wildcard receives and the posted sends. Those that are through are dropped on the way. */
  private readonly wildcards = new Map<Rank, Set<Request>>();
  private readonly sendsTo = new Map<Rank, Set<Request>>();

  constructor(history: readonly Step[]) {
    for (const step of history) {
      if (!this.left.has(step.strand)) this.left.set(step.strand, []);
      this.left.get(step.strand)?.push(step);
      this.givers.set(gives(step), step);
      if (step.kind === "enter" && step.gate) this.gates.set(step.gate, step);
    }
    for (const steps of this.left.values()) steps.reverse();
    this.runnable = [...this.left.keys()];
    do this.run();
    while (this.unblock());
  }

  get stuck(): Step[] {
    return [...this.left.values()].flatMap((steps) => steps.slice(-1));
  }

  /** The step that a stuck one waits for. */
  awaited(step: Step): Step {
    return this.givers.get(this.lacking(step, false)) as Step;
  }

  /** The requests that a stuck step waits for in vain. */
  unfinished(step: Step): Request[] {
    const asked = (question: Question) => ("operations" in question ? question.operations.flatMap(pendingIn) : []);
    const requests =
      step.kind === "wait" ? [step.request] : step.kind === "choice" ? step.choice.questions.flatMap(asked) : [];
    return requests.filter((request) => !this.canEnd(request));
  }

  private run(): void {
    for (let strand = this.runnable.pop(); strand; strand = this.runnable.pop()) {
      const steps = this.left.get(strand) as Step[];
      for (let step = steps.at(-1); step; step = steps.at(-1)) {
        const lacking = this.lacking(step, false);
        if (lacking) {
          this.waitingFor.set(lacking, (this.waitingFor.get(lacking) ?? new Set()).add(strand));
          break;
        }
        this.take(steps);
      }
    }
  }

  /** Returns false if no choice has a way out. */
  private unblock(): boolean {
    const before = this.done.size;
    for (const receives of this.wildcards.values()) {
      for (const receive of receives) {
        if (!receive.match || this.done.has(receive.match)) receives.delete(receive);
        else if (this.offersOther(receive)) this.force(this.givers.get(receive.match) as Step);
      }
    }
    if (this.done.size > before) return true;
    const open = this.stuck.find(
      (step) => step.kind === "choice" && step.choice.questions.some((each) => this.hasWayOut(each)),
    );
    if (open) this.force(open);
    return open !== undefined;
  }

  private hasWayOut(question: Question): boolean {
    if (!question.blocks) return true;
    if ("pattern" in question) return this.offersOther(question.pattern);
    const canEnd = (requests: readonly Request[]) => pendingIn(requests).every((request) => this.canEnd(request));
    const active = question.operations.filter((requests) => requests !== undefined);
    return question.kind === "all" ? active.every(canEnd) : active.some(canEnd);
  }

  /** Whether a posted send fits a receive or a probe, and is not taken by a receive before that. */
  private offersOther(pattern: Request): boolean {
    const { done } = this;
    const sends = this.sendsTo.get(pattern.member.rank) ?? new Set();
    const [oldest] = this.wildcards.get(pattern.member.rank) ?? [];
    const isTakenBefore = (receive: Request | undefined, { match }: Request) =>
      (done.get(match) ?? Number.POSITIVE_INFINITY) < (done.get(receive) ?? done.size);
    for (const send of sends) {
      // A message that no pending wildcard could see is of no more interest.
      if (isTakenBefore(oldest, send)) sends.delete(send);
      else if (matches(send, pattern) && !isTakenBefore(pattern, send)) return true;
    }
    return false;
  }

  private canEnd(request: Request): boolean {
    const partner = this.awaitedBy(request);
    if (partner) return this.done.has(partner);
    return request.has(Flag.complete);
  }

  private awaitedBy(request: Request): object | undefined {
    const entry = this.gates.get(request);
    return entry ? this.absentFrom(entry.entries) : partnerOf(request);
  }

  /** Takes a step and all that must come before it, buffering whatever that needs. */
  private force(goal: Step): void {
    const goals = [goal];
    for (let next = goals.at(-1); next; next = goals.at(-1)) {
      const steps = this.left.get(next.strand) as Step[];
      const step = steps.at(-1) as Step;
      const lacking = this.lacking(step, true);
      if (lacking) {
        goals.push(this.givers.get(lacking) as Step);
        continue;
      }
      this.take(steps);
      if (step !== next) continue;
      goals.pop();
      this.runnable.push(step.strand);
    }
  }

  private take(steps: Step[]): void {
    const step = steps.pop() as Step;
    const given = gives(step);
    if (!given) return;
    this.done.set(given, this.done.size);
    this.runnable.push(...(this.waitingFor.get(given) ?? []));
    if (step.kind !== "post" || step.request.inCollective) return;
    const { request } = step;
    const { rank, communicator } = request.member;
    if (request.has(Flag.send)) {
      const receiver = communicator.peers[request.destination];
      this.sendsTo.set(receiver, (this.sendsTo.get(receiver) ?? new Set()).add(request));
    } else if (request.source === ANY) {
      this.wildcards.set(rank, (this.wildcards.get(rank) ?? new Set()).add(request));
    }
  }

  /** Each entry is looked at until it has happened, and then never again, so a large collective costs its size. */
  private absentFrom(entries: readonly Step[]): Step | undefined {
    let present = this.present.get(entries) ?? 0;
    while (present < entries.length && this.done.has(entries[present])) present++;
    this.present.set(entries, present);
    return entries[present];
  }

  /** The first thing that a step needs and that has not happened. */
  private lacking(step: Step, isBuffered: boolean): object | undefined {
    const partners = (requests: readonly Request[]) =>
      requests
        .filter((request) => !(isBuffered && (mayBeBuffered(request) || this.gates.has(request))))
        .map((request) => this.awaitedBy(request));
    let needed: readonly (object | undefined)[] = [needs(step)];
    if (step.kind === "wait") needed = partners([step.request]);
    if (step.kind === "leave") return isBuffered ? undefined : this.absentFrom(step.entries);
    if (step.kind === "choice" && step.choice.answer) {
      const { questions, answer, send } = step.choice;
      needed = [send, ...partners(requestsOf(questions[answer.question], answer.items))];
    }
    return needed.find((each) => each && this.givers.has(each) && !this.done.has(each));
  }
}

/** A deadlock that a run has escaped only by buffering. */
export interface Escape {
  /** The sends that would wait for ever, and the collectives that would hold their ranks for ever. */
  readonly sends: readonly Request[];
  readonly meetings: readonly { readonly rank: Rank; readonly meeting: object }[];
  readonly cause: Diagnostic;
}

export function findEscape(history: readonly Step[]): Escape | undefined {
  const replay = new Replay(history);
  const { stuck } = replay;
  if (stuck.length === 0) return undefined;
  const stuckAt = new Map(stuck.map((step) => [step.strand, step]));
  const path = new Set<Step>();
  let [step] = stuck;
  for (; !path.has(step); step = stuckAt.get(replay.awaited(step).strand) as Step) path.add(step);
  const cycle = [...path].slice([...path].indexOf(step)).filter(({ kind }) => kind !== "follow");
  const first = Math.max(
    0,
    cycle.findIndex((each) => each.kind === "leave" || replay.unfinished(each).some(mayBeBuffered)),
  );
  return {
    sends: stuck.flatMap((each) => replay.unfinished(each)).filter(mayBeBuffered),
    meetings: stuck
      .flatMap((each): { strand: Strand; meeting: object }[] =>
        each.kind === "leave" ? [each] : replay.unfinished(each).flatMap((gate) => replay.gates.get(gate) ?? []),
      )
      .map(({ strand, meeting }) => ({ rank: strand.rank, meeting })),
    cause: describe([...cycle.slice(first), ...cycle.slice(0, first)], replay),
  };
}

function describe(cycle: readonly Step[], replay: Replay): Diagnostic {
  const originOf = (step: Step) =>
    "request" in step
      ? step.request
      : step.kind === "choice"
        ? step.choice
        : step.kind === "leave" || step.kind === "enter"
          ? step
          : step.strand;
  const nameOf = (step: Step) =>
    "request" in step ? nameCall(step.request) : nameSite(step.strand.rank, originOf(step));
  const lines = cycle
    .slice(0, MOST_LINES)
    .map((step) => `${nameOf(step)} would wait for ${nameOf(replay.awaited(step))}`);
  if (cycle.length > MOST_LINES) lines.push(`and so on, round a cycle of ${plural(cycle.length, "rank")}`);
  const [first] = cycle;
  const at = "request" in first ? placeOf(first.request) : first.strand.rank.code?.locate(originOf(first).site);
  const told = (reason: string) =>
    [`the program ends only because ${reason}; without that it deadlocks:`, ...lines].join("\n  ");
  if (first.kind === "leave") {
    const hint =
      "MPI lets any collective wait for all its ranks; receive first what others must send before they enter it";
    return {
      code: "unsafe-collective",
      message: told(`${first.call} lets a rank leave before all have entered`),
      at,
      hint,
    };
  }
  if ("request" in first && first.request.has(Flag.buffered))
    return { code: "unsafe-send", message: told("MPI_Buffer_detach does not wait here"), at, hint: DETACH_HINT };
  const hint = "MPI does not promise to buffer; post the receive first, or use sendrecv or isend";
  return { code: "unsafe-send", message: told("small sends are buffered"), at, hint };
}
