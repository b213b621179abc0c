import type { Rank, Routine } from "../../smpi/calls/job.ts";
import {
  Candidates,
  type Envelope,
  type MatchQueues,
  Operation,
  type Pending,
  type Queued,
  testAll,
  testFor,
  testSome,
  waitFor,
  waitSome,
} from "../../smpi/calls/messages.ts";

export type Completion = "waitAny" | "testall" | "testany" | "testsome";

// In the place of a rank in a key.
/** Both ends of a collective. Its tag tells its kind. */
export const COLLECTIVE = -10;
/** The sender of a persistent receive, which only its wait names. */
export const UNTOLD = -11;

/** A wait must name a wildcard as the irecv did, so in a key wildcards are made ordinary numbers. */
const literal = (value: number) => (value < 0 ? value - 1 : value);

const keyOf = (source: number, destination: number, tag: number): Envelope => ({
  context: destination,
  source: literal(source),
  tag: literal(tag),
});

/** An open request, under its key. */
export class Filed implements Queued {
  readonly context: number;
  readonly source: number;
  readonly tag: number;
  next: unknown = undefined;
  operation: Operation | undefined = undefined;

  constructor(
    source: number,
    destination: number,
    tag: number,
    readonly pending: Pending,
  ) {
    this.context = destination;
    this.source = literal(source);
    this.tag = literal(tag);
  }
}

/** A rank's requests that no wait has named. A trace knows them by sender, receiver and tag, oldest first. */
export class OpenRequests {
  /** Whether a request was completed by a line that may have meant another, after which a wait may rightly find none. */
  hasTested = false;
  /** Whether a wait may be for a request that a `waitall` took, or for a persistent one that is not active. */
  mayLackAwaited = false;
  size = 0;
  /** From a call on all of them until none is left, they are also here, each with its operation. */
  private listed: Filed[] | undefined = undefined;

  /** All ranks share `queues`. */
  constructor(
    private readonly rank: Rank,
    private readonly queues: MatchQueues<Filed>,
  ) {}

  add(source: number, destination: number, tag: number, pending: Pending): void {
    this.file(new Filed(source, destination, tag, pending));
  }

  has(source: number, destination: number, tag: number): boolean {
    return this.queues.peek(this.rank.id, keyOf(source, destination, tag)) !== undefined;
  }

  take(source: number, destination: number, tag: number): Filed | undefined {
    const filed = this.queues.take(this.rank.id, keyOf(source, destination, tag));
    if (filed !== undefined) this.noteTaken(filed);
    return filed;
  }

  wait({ pending }: Filed): void {
    waitFor(this.rank, [pending]);
  }

  *test(filed: Filed): Routine {
    if (yield* testFor(this.rank, filed.pending)) this.hasTested = true;
    else this.file(filed);
  }

  waitAll(): void {
    const { queues, rank } = this;
    this.mayLackAwaited = true;
    const all: Pending[] = [];
    for (let filed = queues.takeOldest(rank.id); filed; filed = queues.takeOldest(rank.id)) {
      this.noteTaken(filed);
      all.push(filed.pending);
    }
    waitFor(rank, all);
  }

  /** Makes the call on all open requests. */
  *complete(call: Completion): Routine {
    const { rank, queues } = this;
    this.listed ??= queues.list(rank.id);
    const { listed } = this;
    const operationOf = (filed: Filed) => (filed.operation ??= new Operation(rank, filed.pending));
    let places: number[] = [];
    if (call === "waitAny") places = yield* waitSome(Candidates.of(rank, listed, operationOf), 1);
    else if (call !== "testall")
      places = yield* testSome(Candidates.of(rank, listed, operationOf), call === "testany" ? 1 : Infinity);
    else if (yield* testAll(rank, listed.map(operationOf))) places = [...listed.keys()];
    for (const filed of places.map((place) => listed[place])) {
      this.hasTested = queues.remove(rank.id, filed);
      this.noteTaken(filed);
    }
  }

  private file(filed: Filed): void {
    this.size++;
    this.queues.add(this.rank.id, filed);
    this.listed?.push(filed);
  }

  private noteTaken(filed: Filed): void {
    this.size--;
    if (this.listed === undefined) return;
    if (filed.operation?.isActive) filed.operation.close();
    filed.operation = undefined;
    this.listed.splice(this.listed.indexOf(filed), 1);
    if (this.size === 0) this.listed = undefined;
  }
}
