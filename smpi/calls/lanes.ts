// What a task graph needs of the core: strands that each wait for whichever of many things happens first.
import { Flag } from "../common/flags.ts";
import { NO_MESSAGE } from "../common/observer.ts";
import { runAside } from "../messages/aside.ts";
import type { Member } from "../messages/communicator.ts";
import { Operation, type Pending } from "../messages/operation.ts";
import { Request } from "../messages/request.ts";
import type { Routine } from "../ranks/rank-code.ts";
import { CoprocessorStrand, type Strand } from "../ranks/strand.ts";
import { among, waitSome } from "./completion.ts";
import { tracerOf } from "./tracer.ts";

/**
 * A wait costs a step for each request that it names, so it names only those of the rank's oldest operations. The others
 * end it all the same: they only have no say in whether the time counts as waiting or as transferring.
 */
const MOST_AWAITED = 32;

class LaneOperation<Task> extends Operation {
  readonly lane: Lane<Task>;
  readonly task: Task;

  constructor(lane: Lane<Task>, work: Pending, task: Task) {
    super(lane.member.rank, work);
    this.lane = lane;
    this.task = task;
  }
}

/** A strand that starts operations for its tasks, and takes them back in the order in which they complete. */
export abstract class Lane<Task> {
  readonly member: Member;
  private strand: Strand;
  /** These are complete, and not collected yet. */
  private readonly complete: LaneOperation<Task>[] = [];
  /** Every wait names this request too, so completing it ends the wait. */
  private wakeUp: Request;

  constructor(member: Member) {
    this.member = member;
    this.strand = member.rank.main;
    this.wakeUp = Request.empty(member, Flag.strand);
  }

  /** Runs the first lane on the rank's main strand, and each other beside it on a processor of its own. */
  static *runAll<Task>([first, ...others]: readonly Lane<Task>[]): Routine {
    const { rank } = first.member;
    if (others.length > 0 && tracerOf(rank)) {
      return rank.job.cluster.refuse({
        code: "usage",
        message: `${rank.name} works on ${others.length + 1} processors side by side, which a trace of its calls cannot hold`,
        hint: "keep the input to replay it again, or write the timeline to an .rsim file",
      });
    }
    const ends = others.map((lane) => runAside(lane.member, lane.runWhenWoken(), CoprocessorStrand));
    for (const lane of others) lane.wake();
    yield* first.run();
    if (others.length > 0) rank.begin("waitsome", undefined);
    for (const end of ends) rank.main.await(end);
  }

  /** Another lane has done something that this one's next steps may depend on. */
  wake(): void {
    const { rank, communicator } = this.member;
    communicator.transport.history?.orders(rank.strand, this.strand);
    this.endWait(NO_MESSAGE);
  }

  protected abstract run(): Routine;

  protected get hasComplete(): boolean {
    return this.complete.length > 0;
  }

  /** Takes charge of what a non-blocking call has just started for `task`. */
  protected watch(work: Pending, task: Task): void {
    const operation = new LaneOperation(this, work, task);
    const open = operation.requests.filter((request) => !request.has(Flag.complete));
    let left = open.length;
    if (left === 0) this.complete.push(operation);
    for (const request of open) {
      this.member.communicator.transport.watch(request, () => {
        if (--left > 0) return;
        this.complete.push(operation);
        this.endWait((request.has(Flag.send) ? request : request.match)?.message ?? NO_MESSAGE);
      });
    }
  }

  /** Ends the complete operations, as MPI_Waitsome does, and returns their tasks. */
  protected *collect(): Routine<Task[]> {
    const { rank } = this.member;
    const complete = this.complete.splice(0);
    rank.begin("waitsome", complete[0].origin.site);
    yield* waitSome(among(rank, complete), Number.POSITIVE_INFINITY);
    return complete.map(({ task }) => task);
  }

  /** Blocks the lane until one of its operations is complete, or another lane wakes it. */
  protected wait(): void {
    const { rank } = this.member;
    const own = Operation.activeOf(rank, MOST_AWAITED).filter(
      (operation) => operation instanceof LaneOperation && operation.lane === this,
    );
    rank.begin("waitsome", own[0]?.origin.site);
    this.strand.awaitAny([this.wakeUp, ...own.flatMap(({ requests }) => requests)]);
  }

  /** A further lane lets the first one start before it. */
  private *runWhenWoken(): Routine {
    this.strand = this.member.rank.strand;
    yield this.wait();
    yield* this.run();
  }

  private endWait(cause: number): void {
    if (this.wakeUp.waiter === undefined) return;
    this.member.communicator.transport.finish(this.wakeUp, cause);
    this.wakeUp = Request.empty(this.member, Flag.strand);
  }
}
