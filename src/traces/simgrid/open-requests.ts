import { type Envelope, MatchQueue } from "../../smpi/messages/match-queue.ts";
import { Flag, type Request } from "../../smpi/messages/request.ts";
import type { Rank, Routine } from "../../smpi/rank.ts";

interface Filed extends Envelope {
  readonly request: Request;
}

/** A wait must name a wildcard as the irecv did, so in a key wildcards are made ordinary numbers. */
const literal = (value: number) => (value < 0 ? value - 1 : value);

/** A rank's requests that no wait has named. A trace knows them by sender, receiver and tag, oldest first. */
export class OpenRequests {
  /** Whether a test has completed a request, after which a wait may rightly find none. */
  hasTested = false;
  private readonly rank: Rank;
  private readonly queue = new MatchQueue<Filed>(false);

  constructor(rank: Rank) {
    this.rank = rank;
  }

  add(source: number, destination: number, tag: number, request: Request): void {
    this.queue.add({ context: destination, source: literal(source), tag: literal(tag), request });
  }

  /** Returns whether there was such a request. */
  wait(source: number, destination: number, tag: number): boolean {
    const filed = this.take(source, destination, tag);
    if (filed) this.await(filed.request);
    return filed !== undefined;
  }

  test(source: number, destination: number, tag: number): void {
    const filed = this.take(source, destination, tag);
    if (filed) this.rank.perform(this.poll(filed));
  }

  waitAll(): void {
    for (let filed = this.queue.takeOldest(); filed; filed = this.queue.takeOldest()) this.await(filed.request);
  }

  private await(request: Request): void {
    const { rank } = this;
    rank.job.tracer?.note(rank, { kind: "wait", done: [request] });
    rank.await(request);
  }

  private take(source: number, destination: number, tag: number): Filed | undefined {
    return this.queue.take({ context: destination, source: literal(source), tag: literal(tag) });
  }

  private *poll(filed: Filed): Routine {
    const { rank } = this;
    const { request } = filed;
    const isDone = yield* rank.job.polling.test(rank, () => request.has(Flag.complete));
    rank.job.tracer?.note(rank, { kind: "test", done: isDone ? [request] : [], others: isDone ? [] : [request] });
    if (isDone) {
      this.hasTested = true;
      request.flags |= Flag.polled;
      rank.await(request);
    } else {
      this.queue.add(filed);
    }
  }
}
