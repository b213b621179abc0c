import { Flag } from "../common/flags.ts";
import type { Awaitable, Waiter } from "../ranks/awaitable.ts";
import type { Rank } from "../ranks/rank.ts";
import type { Strand } from "../ranks/strand.ts";
import { ActiveOperations, type Operation, type OperationListener } from "./operation.ts";
import { Request } from "./request.ts";

/** A rank may go back and forth between so many lists, such as its sends and its receives, at no cost. */
const MOST_LISTS = 4;

/** What a strand that waits is taken to do depends on which of these flags its requests have. */
const KINDS = [Flag.departed, Flag.io, Flag.strand];

const kindOf = (request: Awaitable) => KINDS.findIndex((flag) => request.has(flag));

/**
 * The operations among which a wait or a test for any of them chooses. Programs pass nearly the same long list again
 * and again, so this is kept from call to call and told of each change. A call then only compares the lists.
 */
export class Candidates implements Waiter, OperationListener {
  /** The operations of the last list. */
  readonly operations: Operation[] = [];
  /** That list as its front end has it. */
  private readonly items: unknown[] = [];
  /** How often each operation stands in it. */
  private readonly listed = new Map<Operation, number>();
  private readonly active = new Set<Operation>();
  private readonly due = new Set<Operation>();
  /** The requests of the active operations that are not complete. */
  private readonly open = new Map<Awaitable, Operation>();
  /** How many of those there are of each of `KINDS`. */
  private readonly counts = KINDS.map(() => 0);
  /** Active operations whose requests another waiter has taken since the last call. */
  private readonly displaced = new Set<Operation>();
  /** The strand awaits these in place of all the requests: a plain one, and one of each kind that there is. */
  private standIns: Request[] = [];

  private constructor(readonly rank: Rank) {}

  /** The rank's candidates for `list`. `operationOf` is asked only of its ends and its new items. */
  static of<Item>(rank: Rank, list: readonly Item[], operationOf: (item: Item) => Operation): Candidates {
    const { listeners } = rank.job.stateOf(ActiveOperations);
    const known = (listeners.get(rank) ?? []) as Candidates[];
    const ends = [...list.slice(0, 1), ...list.slice(-1)].map((item) => operationOf(item));
    let candidates = known.find(({ listed }) => ends.some((operation) => listed.has(operation)));
    if (candidates === undefined) {
      candidates = new Candidates(rank);
      if (known.push(candidates) > MOST_LISTS) known.shift()?.update([], operationOf);
      listeners.set(rank, known);
    }
    candidates.update(list, operationOf);
    return candidates;
  }

  get blocked(): Strand | undefined {
    return this.standIns[0]?.waiter?.blocked;
  }

  get activeCount(): number {
    return this.active.size;
  }

  get dueCount(): number {
    return this.due.size;
  }

  /** A call is over. Without an active operation, nothing is worth keeping for the next. */
  endCall(): void {
    if (this.active.size > 0) return;
    const { listeners } = this.rank.job.stateOf(ActiveOperations);
    const others = listeners.get(this.rank)?.filter((each) => each !== this) ?? [];
    if (others.length > 0) listeners.set(this.rank, others);
    else listeners.delete(this.rank);
  }

  /** Follows the list, at the cost of a comparison for each item that has kept its place from either end. */
  private update<Item>(list: readonly Item[], operationOf: (item: Item) => Operation): void {
    const { items, operations } = this;
    for (const operation of this.displaced) if (operation.isActive) this.noteStart(operation);
    this.displaced.clear();
    const gone = items.length - list.length;
    if (gone > 0) {
      let kept = list.length;
      while (kept > 0 && list[kept - 1] === items[kept - 1 + gone]) kept--;
      items.splice(kept, gone);
      for (const operation of operations.splice(kept, gone)) this.unlist(operation);
    }
    for (let place = this.nextChange(list, 0); place < list.length; place = this.nextChange(list, place + 1)) {
      const operation = operationOf(list[place]);
      this.list(operation);
      if (place < operations.length) this.unlist(operations[place]);
      items[place] = list[place];
      operations[place] = operation;
    }
  }

  /** The places of the first `most` operations that are complete. */
  duePlaces(most: number): number[] {
    const { operations, due } = this;
    // One native search is far faster than a look at each operation, but many are not.
    if (due.size <= 8 && this.listed.size === operations.length)
      return Array.from(due, (operation) => operations.indexOf(operation))
        .sort((a, b) => a - b)
        .slice(0, most);
    const places: number[] = [];
    for (let i = 0; i < operations.length && places.length < most; i++) if (due.has(operations[i])) places.push(i);
    return places;
  }

  /** Keeps the strand from being ready until one more of the requests is complete. */
  await(): void {
    const [{ requests }] = this.active;
    const kinds = [0, ...KINDS.filter((_, kind) => this.counts[kind] > 0)];
    this.standIns = kinds.map((flag) => Request.empty(requests[0].member, flag));
    this.rank.strand.awaitAny(this.standIns);
  }

  noteDeparture(message: number): void {
    this.counts[0]++;
    this.standIns[0]?.waiter?.noteDeparture(message);
  }

  noteCompletion(request: Awaitable, cause: number): void {
    const operation = this.open.get(request) as Operation;
    this.release(request);
    if (operation.isComplete) this.due.add(operation);
    const [standIn] = this.standIns;
    standIn?.waiter?.noteCompletion(standIn, cause);
  }

  noteStart(operation: Operation): void {
    if (!this.listed.has(operation) || this.active.has(operation)) return;
    this.active.add(operation);
    if (operation.isComplete) this.due.add(operation);
    for (const request of operation.requests) {
      if (request.has(Flag.complete)) continue;
      request.waiter?.giveWay?.(request);
      request.waiter = this;
      this.open.set(request, operation);
      this.count(request, 1);
    }
  }

  noteClose(operation: Operation): void {
    if (!this.active.delete(operation)) return;
    this.due.delete(operation);
    for (const request of operation.requests) this.release(request);
  }

  giveWay(request: Awaitable): void {
    if (this.blocked !== undefined) return;
    const operation = this.open.get(request) as Operation;
    this.noteClose(operation);
    this.displaced.add(operation);
  }

  private nextChange(list: readonly unknown[], from: number): number {
    const { items } = this;
    let place = from;
    while (place < items.length && list[place] === items[place]) place++;
    return place;
  }

  private list(operation: Operation): void {
    const times = this.listed.get(operation) ?? 0;
    this.listed.set(operation, times + 1);
    if (times === 0 && operation.isActive) this.noteStart(operation);
  }

  private unlist(operation: Operation): void {
    const times = (this.listed.get(operation) as number) - 1;
    if (times > 0) {
      this.listed.set(operation, times);
      return;
    }
    this.listed.delete(operation);
    this.noteClose(operation);
  }

  private release(request: Awaitable): void {
    if (!this.open.delete(request)) return;
    request.waiter = undefined;
    this.count(request, -1);
  }

  private count(request: Awaitable, change: number): void {
    const kind = kindOf(request);
    if (kind >= 0) this.counts[kind] += change;
  }
}
