import type { Option, Settings } from "../base/options.ts";
import { Activity } from "./activity.ts";
import type { Member } from "./communicator.ts";
import type { Job } from "./job.ts";
import { mpiOptions } from "./options.ts";
import { checkPattern } from "./point-to-point.ts";
import type { Rank, Routine } from "./rank.ts";
import { Flag, type Request } from "./request.ts";

/** After this many failed polls in a row, plus a few a rank, with nothing else going on, the job is stuck. */
const HOPELESS_POLLS = 200_000;

/** The cost of a poll. As in SimGrid, failures of any rank raise it for all. */
class PollCost {
  private readonly unit: number;
  private readonly grows: boolean;
  private multiple = 1;

  constructor(settings: Settings, unit: Option<number> & { default: string }) {
    this.unit = settings.get(unit);
    this.grows = settings.get(mpiOptions.growPollCosts);
  }

  get seconds(): number {
    return this.multiple * this.unit;
  }

  note(success: boolean): void {
    this.multiple = success || !this.grows ? 1 : this.multiple + 1;
  }
}

/** Tests and probes. Each takes time, or a loop around one would never let the clock move. */
export class Polling {
  private readonly job: Job;
  private readonly testCost: PollCost;
  private readonly probeCost: PollCost;
  /** Ranks that are paying for a poll. */
  private pollers = 0;
  private idlePolls = 0;
  private progressSeen = 0;

  constructor(job: Job, settings: Settings) {
    this.job = job;
    this.testCost = new PollCost(settings, mpiOptions.testCost);
    this.probeCost = new PollCost(settings, mpiOptions.probeCost);
  }

  /** Whether the request is complete; if so, it is collected. */
  *test(rank: Rank, request: Request): Routine<boolean> {
    if (request.has(Flag.collected)) return true;
    yield* this.pay(rank, this.testCost.seconds, false);
    const success = request.has(Flag.complete);
    this.note(this.testCost, success);
    if (success) rank.await(request);
    return success;
  }

  /** The oldest unmatched send that fits, if there is one. */
  *iprobe(member: Member, source: number, tag: number): Routine<Request | undefined> {
    checkPattern(member, source, tag);
    yield* this.pay(member.rank, this.probeCost.seconds, true);
    const send = member.rank.sends.peek({ context: member.communicator.context, source, tag });
    this.note(this.probeCost, send !== undefined);
    return send;
  }

  *probe(member: Member, source: number, tag: number): Routine<Request> {
    for (;;) {
      const send = yield* this.iprobe(member, source, tag);
      if (send) return send;
    }
  }

  /** A probe spins on the processor, and a test sleeps. */
  private *pay(rank: Rank, seconds: number, spins: boolean): Routine {
    const { cpu, kernel } = this.job;
    this.pollers++;
    if (spins && seconds > 0) rank.work(seconds * cpu.nominalSpeed(rank.host), Activity.waiting);
    else rank.sleep(Math.max(seconds, kernel.precision), Activity.waiting);
    yield;
    this.pollers--;
  }

  private note(cost: PollCost, success: boolean): void {
    const job = this.job;
    cost.note(success);
    if (success || job.progress !== this.progressSeen || job.kernel.activities > this.pollers) this.idlePolls = 0;
    else if (++this.idlePolls > HOPELESS_POLLS + 4 * job.ranks.length) job.giveUp();
    this.progressSeen = job.progress;
  }
}
