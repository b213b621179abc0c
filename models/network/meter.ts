import { sum } from "d3-array";
import type { Kernel } from "../../engine/kernel.ts";
import { NO_FLOW, type Solver, type SolverWatcher } from "../../engine/solver/solver.ts";
import { type Binned, Bins } from "../bins.ts";
import { Blame, NOTHING_MOVED } from "./blame.ts";
import { BACKGROUND, type Cargo, type Sender } from "./dispatch.ts";
import type { LeadTime } from "./lead-time.ts";
import type { LinkStates } from "./link-states.ts";
import type { TwoWayLimits } from "./two-way.ts";

const NO_LINK = -1;

/** What a message's time would be made of if it were alone on the network. Rates are given as seconds per byte. */
export interface Conditions {
  /** The route's, in seconds. */
  readonly latency: number;
  readonly latencyFactor: number;
  /** Bytes added to the message's own. */
  readonly envelope: number;
  readonly bandwidthFactor: number;
  /** At the bandwidth of the route's narrowest link. */
  readonly perByte: number;
  /** Once the TCP window has capped that rate. */
  readonly perByteCapped: number;
  /** Once its own acknowledgements have taken their share too. */
  readonly perByteAlone: number;
  /** It is 1 if the message is copied inside a host and meets no link, and else 0. */
  readonly inMemory: number;
}

/** A message that takes a fixed time and a time per byte, on no link. */
export function plainConditions(latency: number, perByte: number, inMemory = 0): Conditions {
  return {
    latency,
    latencyFactor: 1,
    envelope: 0,
    bandwidthFactor: 1,
    perByte,
    perByteCapped: perByte,
    perByteAlone: perByte,
    inMemory,
  };
}

export interface FlowObserver {
  /** The objects may be reused for the next message. */
  travels(message: number, conditions: Conditions, lead?: LeadTime): void;
  /** The link on which the message has lost the most time to others. */
  heldUp(message: number, link: number): void;
  /** The seconds that it has lost on all links to other jobs, and the name of the one that cost it the most. */
  delayedBy(message: number, seconds: number, culprit: string): void;
}

export interface LinkUse {
  /** Its number in the platform, or past those that of a pool. */
  readonly link: number;
  readonly name: string;
  readonly bandwidth: number;
  /** A fat pipe gives each transfer its whole bandwidth, so its use may pass 1. */
  readonly isFatpipe: boolean;
  /** The seconds that what it carried would take at its full bandwidth. */
  readonly busyTime: number;
  /** The share of its bandwidth that the background takes besides, if any, while no message contends for it. */
  readonly background?: number;
  /** For how long it set the rate of some message. */
  readonly bottleneckTime: number;
  /** The time that the job's messages lost by sharing it, added up. */
  readonly delay: number;
  /** The parts of that which went to other jobs, the largest first. It is absent if there are none. */
  readonly delayBy?: readonly Culprit[];
}

/** Another job, or the background, and the seconds that messages have lost to it. */
export interface Culprit {
  readonly name: string;
  readonly delay: number;
}

/** The links that carried anything. `busy` has a row of busy seconds for each. */
export interface LinkLog {
  readonly links: readonly LinkUse[];
  readonly busy: Binned;
}

type Losses = Map<Sender, number>;

const addTo = (losses: Losses, job: Sender, seconds: number) => losses.set(job, (losses.get(job) ?? 0) + seconds);

const ranked = (losses: Losses): Culprit[] =>
  Array.from(losses, ([{ name }, delay]) => ({ name, delay })).sort((a, b) => b.delay - a.delay);

/** What the messages of one job have lost, by link. */
class Account {
  readonly delay: Float64Array;
  readonly delayBy = new Map<number, Losses>();

  constructor(
    readonly job: Sender,
    links: number,
  ) {
    this.delay = new Float64Array(links);
  }
}

class Transfer {
  message = 0;
  /** The solver's flow that it is part of. */
  flow = 0;
  perByteAlone = Number.NaN;
  /** Its place in `active`. */
  place = 0;
  /** What it had left when its links were last charged. */
  unbilled = Number.NaN;
  // Since when it has had its bottleneck, and what it had left then.
  since = Number.NaN;
  leftThen = Number.NaN;
  worstLink = NO_LINK;
  worstLoss = Number.NaN;
  /** What the jobs had moved over its bottleneck when it got that. */
  countThen = NOTHING_MOVED;
  lostTo: Losses | undefined = undefined;

  constructor(public account: Account) {}
}

/** Measures what each link carries over time, and where and to whom each transfer loses time. It changes no rate. */
export class LinkMeter implements SolverWatcher {
  private readonly transfers: Transfer[] = [];
  private readonly active: number[] = [];
  private readonly busy: Bins;
  private readonly accounts = new Map<Sender, Account>();
  /** It is absent until a second job sends, or a message meets the background. */
  private blame: Blame | undefined = undefined;
  /** By transfer, its flow if it is the background's. Such a one is only counted, for `blame`. */
  private readonly backgroundFlows: number[] = [];
  /** By link, the bytes a second that the background puts on it. */
  private readonly backgroundRates = new Map<number, number>();
  // By link.
  private readonly busyTime: Float64Array;
  private readonly bottleneckTime: Float64Array;
  /** How many transfers it is the bottleneck of, and since when it has been one. */
  private readonly holds: Int32Array;
  private readonly holdsSince: Float64Array;
  private readonly usage: Float64Array;
  /** What the transfer that is being billed has moved. */
  private billed = Number.NaN;
  /** The network fills these in for the transfer about to be opened: an object for each message would double a run's garbage. */
  readonly conditions: { -readonly [Figure in keyof Conditions]: number } = plainConditions(Number.NaN, Number.NaN);

  private readonly bandwidth: Float64Array;

  constructor(
    private readonly kernel: Kernel,
    private readonly solver: Solver,
    private readonly links: LinkStates,
    private readonly twoWay: TwoWayLimits | undefined,
  ) {
    this.bandwidth = links.bandwidth;
    this.busy = new Bins(links.count);
    this.busyTime = new Float64Array(links.count);
    this.bottleneckTime = new Float64Array(links.count);
    this.holds = new Int32Array(links.count);
    this.holdsSince = new Float64Array(links.count);
    this.usage = new Float64Array(links.count);
    solver.watcher = this;
    kernel.beforeAdvance = (time) => {
      if (!this.busy.isRecent(time)) this.advance(time);
    };
  }

  /** The solver moves `scale` for each byte that the message is shown with. It is not 1 only for a convoy. */
  open(id: number, flow: number, { job, message }: Cargo, lead: LeadTime, scale: number): void {
    const { conditions } = this;
    conditions.perByteAlone = conditions.perByteCapped;
    this.solver.visitUses(flow, this.noteSlowest);
    const account = this.accounts.get(job) ?? this.admit(job);
    while (this.transfers.length <= id) this.transfers.push(new Transfer(account));
    const transfer = this.transfers[id];
    transfer.account = account;
    transfer.lostTo = undefined;
    transfer.message = message;
    transfer.flow = flow;
    transfer.perByteAlone = conditions.perByteAlone;
    transfer.worstLink = NO_LINK;
    transfer.worstLoss = this.kernel.precision;
    conditions.perByte *= scale;
    conditions.perByteCapped *= scale;
    conditions.perByteAlone *= scale;
    job.observer?.travels(message, conditions, lead);
  }

  openBackground(id: number, flow: number, link: number, rate: number): void {
    this.blame ??= new Blame(this.kernel, this.solver);
    while (this.backgroundFlows.length <= id) this.backgroundFlows.push(NO_FLOW);
    this.backgroundFlows[id] = flow;
    this.backgroundRates.set(link, rate);
  }

  started(id: number, owner: number, amount: number): void {
    if (this.backgroundFlows[id]) {
      this.blame?.enter(id, this.backgroundFlows[id], BACKGROUND, amount);
      return;
    }
    const transfer = this.transfers[id];
    transfer.place = this.active.push(id) - 1;
    transfer.unbilled = amount;
    if (this.accounts.size > 1) this.blame?.enter(id, transfer.flow, transfer.account.job, amount);
    this.hold(transfer, owner, amount);
  }

  moved(id: number, former: number, owner: number, left: number): void {
    if (this.backgroundFlows[id]) return;
    this.release(this.transfers[id], former, left);
    this.hold(this.transfers[id], owner, left);
  }

  stopped(id: number, owner: number, left: number): void {
    if (this.backgroundFlows[id]) {
      this.blame?.leave(id, this.backgroundFlows[id], left);
      return;
    }
    const transfer = this.transfers[id];
    const last = this.active.pop() as number;
    if (last !== id) this.active[transfer.place] = last;
    this.transfers[last].place = transfer.place;
    if (this.accounts.size > 1) this.blame?.leave(id, transfer.flow, left);
    this.release(transfer, owner, left);
    this.bill(id, left);
    const { message, lostTo, account } = transfer;
    account.job.observer?.heldUp(message, transfer.worstLink);
    if (lostTo) account.job.observer?.delayedBy(message, sum(lostTo.values()), ranked(lostTo)[0].name);
  }

  /** The delays are those of one job's messages. The links' use is that of all jobs. */
  read(job: Sender): LinkLog {
    const { links, kernel } = this;
    const { delay, delayBy } = this.accounts.get(job) ?? new Account(job, links.count);
    for (const id of this.active) this.bill(id, this.solver.left(id));
    const used = this.busy.usedRows();
    const describe = (link: number): LinkUse => ({
      link,
      name: links.name(link),
      bandwidth: links.nominal(link),
      isFatpipe: links.isFatpipe[link] === 1,
      busyTime: this.busyTime[link],
      bottleneckTime: this.bottleneckTime[link] + (this.holds[link] > 0 ? kernel.now - this.holdsSince[link] : 0),
      ...(this.backgroundRates.has(link) && {
        background: (this.backgroundRates.get(link) as number) / links.nominal(link),
      }),
      delay: delay[link],
      ...(delayBy.has(link) && { delayBy: ranked(delayBy.get(link) as Losses) }),
    });
    return { links: used.map(describe), busy: this.busy.read(used, kernel.now) };
  }

  private admit(job: Sender): Account {
    const account = new Account(job, this.links.count);
    if (this.accounts.set(job, account).size === 2) {
      this.blame ??= new Blame(this.kernel, this.solver);
      for (const id of this.active)
        this.blame.enter(id, this.transfers[id].flow, this.transfers[id].account.job, this.solver.left(id));
    }
    return account;
  }

  /** Owners past the links stand for a transfer's own cap. */
  private hold(transfer: Transfer, resource: number, left: number): void {
    const owner = this.twoWay?.linkOf(resource) ?? resource;
    transfer.since = this.kernel.now;
    transfer.leftThen = left;
    transfer.countThen = this.blame && owner < this.holds.length ? this.blame.count(owner) : NOTHING_MOVED;
    if (owner < this.holds.length && this.holds[owner]++ === 0) this.holdsSince[owner] = this.kernel.now;
  }

  private release(transfer: Transfer, resource: number, left: number): void {
    const owner = this.twoWay?.linkOf(resource) ?? resource;
    if (owner >= this.holds.length) return;
    const { now } = this.kernel;
    if (--this.holds[owner] === 0) this.bottleneckTime[owner] += now - this.holdsSince[owner];
    const loss = now - transfer.since - (transfer.leftThen - left) * transfer.perByteAlone;
    if (loss > 1e-9 * (now - transfer.since)) {
      transfer.account.delay[owner] += loss;
      if (this.blame && owner === resource) this.share(this.blame, transfer, owner, loss, transfer.leftThen - left);
    }
    if (owner === transfer.worstLink) {
      transfer.worstLoss += loss;
    } else if (loss > transfer.worstLoss) {
      transfer.worstLink = owner;
      transfer.worstLoss = loss;
    }
  }

  /** A bottleneck is full. So the transfer's loss goes to each job by its share of all else that the link has carried. */
  private share(blame: Blame, transfer: Transfer, link: number, loss: number, moved: number): void {
    const { account, since } = transfer;
    const rates: Losses = new Map();
    blame.visitOthers(link, account.job, transfer.countThen, since, (job, rate) => rates.set(job, rate));
    if (rates.size === 0) return;
    let rest = this.bandwidth[link];
    this.solver.visitUses(transfer.flow, (used, weight) => {
      if (used === link) rest -= (weight * moved) / (this.kernel.now - since);
    });
    rest = Math.max(rest, sum(rates.values()));
    const onLink = account.delayBy.get(link) ?? new Map();
    account.delayBy.set(link, onLink);
    transfer.lostTo ??= new Map();
    for (const [job, rate] of rates) {
      addTo(onLink, job, (loss * rate) / rest);
      addTo(transfer.lostTo, job, (loss * rate) / rest);
    }
  }

  /** Charges the transfer's links, in the current bin, for what it has moved since they were last charged. */
  private bill(id: number, left: number): void {
    const transfer = this.transfers[id];
    this.billed = transfer.unbilled - left;
    transfer.unbilled = left;
    if (this.billed > 0) this.solver.visitUses(transfer.flow, this.charge);
  }

  private readonly noteSlowest = (link: number, weight: number): void => {
    const { conditions, bandwidth } = this;
    if (link >= bandwidth.length || bandwidth[link] === 0) return;
    conditions.perByteAlone = Math.max(conditions.perByteAlone, weight / bandwidth[link]);
  };

  private readonly charge = (link: number, weight: number): void => {
    if (link >= this.links.count) return;
    const seconds = (weight * this.billed) / this.bandwidth[link];
    this.busyTime[link] += seconds;
    this.busy.add(link, this.kernel.now, seconds);
  };

  /** Transfers are looked at only when the clock is about to leave a bin. Until `time`, no rate changes. */
  private advance(time: number): void {
    const { now } = this.kernel;
    const { usage } = this;
    const inUse: number[] = [];
    for (const id of this.active) {
      const rate = this.solver.rate(id);
      this.bill(id, this.solver.left(id));
      if (rate === 0) continue;
      this.transfers[id].unbilled -= rate * (time - now);
      this.solver.visitUses(this.transfers[id].flow, (link, weight) => {
        if (link >= usage.length) return;
        if (usage[link] === 0) inUse.push(link);
        usage[link] += (weight * rate) / this.bandwidth[link];
      });
    }
    for (const link of inUse) {
      this.busy.spread(link, now, time, usage[link]);
      this.busyTime[link] += usage[link] * (time - now);
      usage[link] = 0;
    }
    this.busy.turnTo(time);
  }
}
