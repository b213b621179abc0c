import { Dispatch } from "../../models/network/dispatch.ts";
import type { Network } from "../../models/network/network.ts";
import { protocolOption } from "../../models/network/protocol.ts";
import { inHostMemory } from "../../models/network/seats.ts";
import { ranksByHost } from "../../platforms/placement.ts";
import { Activity } from "../common/activity.ts";
import { Flag } from "../common/flags.ts";
import { NO_MESSAGE } from "../common/observer.ts";
import type { Bytes } from "../datatypes/bytes.ts";
import { type Datatype, typesMatch } from "../datatypes/datatype.ts";
import type { Job } from "../ranks/job.ts";
import { mpiOptions, thresholds } from "../ranks/options.ts";
import type { Rank } from "../ranks/rank.ts";
import type { Chooser } from "./chooser.ts";
import type { Member } from "./communicator.ts";
import { History } from "./history.ts";
import { MatchQueues } from "./match-queues.ts";
import { dataMissing, notReady, truncation, typeMismatch } from "./mismatch.ts";
import { NO_PEER, Request } from "./request.ts";
import type { StepTracer } from "./steps.ts";

/**
 * The life of a message, in the order of the methods: overhead, posting, matching, departure, arrival and completion.
 * See docs/models.md.
 */
export class Transport {
  /** A job keeps one only for `--check`. */
  readonly history: History | undefined;
  /** A job has one only if it is traced. */
  steps: StepTracer | undefined = undefined;
  /** If set, it is told of each rank for which something has happened that a poll might find. */
  onNews: ((rank: Rank) => void) | undefined = undefined;
  /** If set, it is offered each message that departs, and returns whether it has sent that itself. */
  carrier: ((send: Request, from: Rank, to: Rank) => boolean) | undefined = undefined;
  /** If set, it takes the clock's place in matching and buffering. */
  chooser: Chooser | undefined = undefined;
  readonly detachedBelow: number;
  /** Each rank's own receives that no send has matched. */
  readonly receives: MatchQueues<Request>;
  /** The sends to each rank that no receive has matched. */
  readonly sends: MatchQueues<Request>;
  /** Sends that a matched probe has taken out of matching, until they are received. */
  readonly claimed = new Set<Request>();
  /** What to do when each watched request is complete. */
  private readonly watchers = new Map<Request, () => void>();
  /** Whether messages cost their ends time and long ones need a handshake, or each is a bare flow. */
  readonly hasLibrary: boolean;
  private readonly eagerBelow: number;
  private readonly dispatch = new Dispatch();
  private readonly copyLatency: number;
  private readonly copyBandwidth: number;
  private readonly job: Job;
  private readonly network: Network;
  /** By process. It is absent unless messages depend on seats. */
  readonly seats: Int32Array | undefined;
  private lastContext = -2;
  private warnedOfTypes = false;
  private warnedOfMissingData = false;

  constructor(job: Job) {
    const { settings } = job;
    const { detachedBelow, eagerBelow } = thresholds(settings, job.cluster.platform.hosts[job.placement[0]].props);
    this.hasLibrary = settings.get(protocolOption) === "library";
    this.network = job.cluster.network;
    this.seats = this.network.seatsOf(job.placement);
    this.history = job.isChecked ? new History(job) : undefined;
    this.detachedBelow = detachedBelow;
    this.eagerBelow = eagerBelow;
    this.copyLatency = settings.get(mpiOptions.copyLatency);
    this.copyBandwidth = settings.get(mpiOptions.copyBandwidth);
    this.job = job;
    this.receives = new MatchQueues(true, job.size);
    this.sends = new MatchQueues(false, job.size);
    const used = ranksByHost(job.placement, job.cluster.platform.hosts.length).filter((ranks) => ranks > 0);
    this.dispatch.doublings = Math.max(0, Math.log2(used.length / 2));
  }

  /** Makes the request of a send, and has the sender pay its overhead. The caller then posts it, and must leave `bytes` as they are. */
  readonly prepareSend = (
    member: Member,
    context: number,
    to: number,
    tag: number,
    bytes: Bytes,
    type: Datatype,
    mode: number,
  ) => {
    const size = bytes.length;
    const send = new Request(member, context, member.index, to, tag, bytes, type);
    const synchronous = (mode & Flag.synchronous) !== 0;
    const detached = !synchronous && (size < this.detachedBelow || (mode & Flag.buffered) !== 0);
    const eager = !synchronous && size < this.eagerBelow;
    send.flags = Flag.send | mode | (detached ? Flag.detached : 0) | (eager ? Flag.eager : 0);
    if (this.chooser && !synchronous) {
      // A buffered send stays in its rank's buffer until it is matched, so that a flush can be made to wait for that.
      const leaves = mode & Flag.buffered ? Flag.detached : this.chooser.buffers(send) ? Flag.detached | Flag.eager : 0;
      send.flags = Flag.send | mode | leaves;
    }
    member.rank.strand.sleep(send.overhead, Activity.overhead);
    return send;
  };

  /** What the library spends on a message at the end of rank `end`, besides any overhead that SimGrid's keys ask for. */
  readonly libraryOverhead = (send: Request, end: Rank, other: Rank): number => {
    if (send.has(Flag.direct) || (send.member.communicator.hasEndpoints && end.process === other.process)) return 0;
    const { length } = send.bytes;
    return this.network.overhead(end.host, other.host, length < this.eagerBelow ? length : 0);
  };

  /** Makes a send or a receive visible to its peer, once its strand is through with what it has to do before. */
  readonly post = (request: Request): void => {
    const { strand } = request.member.rank;
    if (strand.isFree) this.postNow(request);
    else strand.defer(request);
  };

  readonly postNow = (request: Request): void => {
    this.job.progress++;
    this.history?.posted(request);
    if (request.has(Flag.send)) this.offerSend(request);
    else this.offerReceive(request);
  };

  private readonly offerSend = (send: Request): void => {
    const { observer, kernel } = this.job;
    const { rank, communicator } = send.member;
    const receiver = communicator.peers[send.destination];
    if (observer) {
      const { tag, bytes, collective } = send;
      send.message = observer.sendPosted(rank.id, receiver.id, tag, bytes.length, collective, kernel.now);
      if (rank.packedFor > 0 || send.overhead > 0) observer.prepared(send.message, rank.packedFor, send.overhead);
      rank.packedFor = 0;
    }
    if (this.hasLibrary && !send.has(Flag.eager)) send.postedAt = kernel.now;
    if (send.has(Flag.detached)) this.complete(send, NO_MESSAGE);
    if (send.has(Flag.eager)) this.depart(send);
    if (this.chooser?.holds(send, receiver)) {
      this.hold(this.chooser, send, receiver);
      return;
    }
    const receive = this.receives.take(receiver.id, send);
    if (receive !== undefined) this.match(send, receive);
    else if (send.has(Flag.ready)) this.job.fail(notReady(send), send.member.rank);
    else this.sends.add(receiver.id, send);
    if (receive === undefined) this.onNews?.(receiver);
  };

  private readonly offerReceive = (receive: Request): void => {
    const { rank } = receive.member;
    if (this.job.observer) receive.postedAt = this.job.kernel.now;
    if (this.chooser?.holds(receive, rank)) {
      this.hold(this.chooser, receive, rank);
      return;
    }
    const send = this.sends.take(rank.id, receive);
    if (send === undefined) this.receives.add(rank.id, receive);
    else this.match(send, receive);
  };

  private readonly match = (send: Request, receive: Request): void => {
    const size = send.bytes.length;
    if (size > 0 && !typesMatch(send.type, receive.type, size)) this.reportMismatch(send, receive);
    if (size > receive.bytes.length && !receive.has(Flag.truncatable)) {
      this.job.fail(truncation(send, receive), receive.member.rank);
      return;
    }
    send.match = receive;
    receive.match = send;
    this.job.observer?.matched(send.message, receive.postedAt ?? 0);
    if (send.has(Flag.arrived)) {
      this.deliver(send, receive);
      return;
    }
    if (!send.has(Flag.departed)) this.depart(send);
    this.markDeparted(receive, send.message);
  };

  private readonly depart = (send: Request): void => {
    const { rank, communicator } = send.member;
    const receiver = communicator.peers[send.destination];
    this.job.activities++;
    if (communicator.hasEndpoints && receiver.process === rank.process) {
      this.network.copy(this.copyLatency, 1 / this.copyBandwidth, send.bytes.length, send);
    } else if (!this.carrier?.(send, rank, receiver)) {
      this.ship(send, rank, receiver, this.hasLibrary ? this.dispatchOf(send, receiver) : undefined);
    }
    this.job.observer?.departed(send.message, this.job.kernel.now);
    this.markDeparted(send, send.message);
  };

  private readonly ship = (send: Request, from: Rank, to: Rank, dispatch: Dispatch | undefined): void => {
    const { seats, network } = this;
    const { length } = send.bytes;
    if (seats === undefined) network.send(from.host, to.host, length, send, dispatch);
    // An eager message leaves before it has met its receive, for the kind of memory that it comes from.
    else
      network.send(
        from.host,
        to.host,
        length,
        send,
        dispatch,
        this.seatOf(from, send),
        this.seatOf(to, send.match ?? send),
      );
  };

  private seatOf({ process }: Rank, end: Request): number {
    const seat = (this.seats as Int32Array)[process.id];
    return this.job.hasGpuBuffers && !end.has(Flag.onHost) ? seat : inHostMemory(seat);
  }

  private readonly dispatchOf = (send: Request, receiver: Rank): Dispatch => {
    const { dispatch } = this;
    const { rank } = send.member;
    dispatch.isEager = send.has(Flag.eager);
    dispatch.hasHandshake = !dispatch.isEager;
    dispatch.waited = this.job.kernel.now - (send.postedAt ?? 0);
    // What a direct message saves is part of a measured ping-pong all the same.
    dispatch.overheads = send.has(Flag.direct)
      ? 2 * this.network.overhead(rank.host, receiver.host, 0)
      : this.libraryOverhead(send, rank, receiver) + this.libraryOverhead(send, receiver, rank);
    if (rank.host !== receiver.host) return dispatch;
    dispatch.receiver = receiver.main.worker;
    dispatch.workingSet = Math.max(rank.workingSet, receiver.workingSet);
    return dispatch;
  };

  readonly markDeparted = (request: Request, message: number): void => {
    request.flags |= Flag.departed;
    request.waiter?.noteDeparture(message);
  };

  /** The network calls this, through `Request.arrive`, when the flow has ended. */
  readonly arrive = (send: Request): void => {
    const { job } = this;
    job.activities--;
    if (job.ending !== undefined) return;
    send.flags |= Flag.arrived;
    job.observer?.arrived(send.message, job.kernel.now);
    try {
      if (!send.has(Flag.complete)) this.complete(send, send.message);
      if (send.match !== undefined) this.deliver(send, send.match);
      else this.onNews?.(send.member.communicator.peers[send.destination]);
    } catch (thrown) {
      job.failOn(thrown);
    }
  };

  private readonly deliver = (send: Request, receive: Request): void => {
    if (receive.bytes.data !== undefined) {
      receive.bytes.copyFrom(receive.has(Flag.truncatable) ? send.bytes.part(0, receive.bytes.length) : send.bytes);
      if (send.bytes.data === undefined && send.bytes.length > 0 && !this.warnedOfMissingData) {
        this.warnedOfMissingData = true;
        this.job.warn(dataMissing(send, receive));
      }
    }
    this.complete(receive, send.message);
  };

  /** The strand that awaits the request collects it, by `Request.collect`, and goes on. */
  private readonly complete = (request: Request, message: number): void => {
    request.flags |= Flag.complete;
    request.waiter?.noteCompletion(request, message);
    this.onNews?.(request.member.rank);
    if (!request.has(Flag.watched)) return;
    this.watchers.get(request)?.();
    this.watchers.delete(request);
  };

  // What follows is off the path of a plain message.

  /** Matches a queued send with the oldest receive that fits it. There must be one, and no older send like it. */
  matchQueued(send: Request, receiver: Rank): void {
    this.sends.take(receiver.id, send);
    this.match(send, this.receives.take(receiver.id, send) as Request);
  }

  private hold(chooser: Chooser, request: Request, receiver: Rank): void {
    const isSend = request.has(Flag.send);
    if (request.has(Flag.ready) && !this.receives.peek(receiver.id, request))
      this.job.fail(notReady(request), request.member.rank);
    (isSend ? this.sends : this.receives).add(receiver.id, request);
    chooser.match(receiver);
  }

  /** The matching context of a new communicator. */
  newContext(): number {
    this.lastContext += 2;
    return this.lastContext;
  }

  /** Sends a one-sided access or its answer. It needs no handshake, and inside a host its origin does the copying. */
  carry(send: Request, from: Rank, to: Rank): void {
    const origin = send.member.rank;
    const other = origin === from ? to : from;
    const dispatch = this.hasLibrary ? this.dispatchOf(send, other) : undefined;
    if (dispatch) {
      dispatch.isEager = send.bytes.length < this.eagerBelow;
      dispatch.hasHandshake = false;
      dispatch.receiver = origin.main.worker;
      // Only one end has a part in it: the origin sends the access, and collects the answer.
      dispatch.overheads = this.libraryOverhead(send, origin, other);
    }
    this.job.activities++;
    this.ship(send, from, to, dispatch);
  }

  /** Calls `noteComplete` when the request completes, whether or not its rank awaits it. */
  watch(request: Request, noteComplete: () => void): void {
    request.flags |= Flag.watched;
    this.watchers.set(request, noteComplete);
  }

  /** Completes a request that stands for something other than a message. `cause` is as for `Observer.activityEnded`. */
  finish(request: Request, cause = NO_MESSAGE): void {
    this.complete(request, cause);
  }

  /** Posts `sends` once all of `receives`, which are not posted yet, are complete. Their rank need not be waiting. */
  postAfter(receives: readonly Request[], sends: readonly Request[]): void {
    let missing = receives.length;
    const noteComplete = () => {
      if (--missing === 0) for (const send of sends) this.offerSend(send);
    };
    for (const receive of receives) this.watch(receive, noteComplete);
    // They do not depend on anything that their rank does from now on.
    for (const send of sends) this.history?.posted(send);
  }

  /** When the receiver can know of an unmatched send. It is infinite while an eager message is on its way. */
  noticeAt(send: Request): number {
    if (!this.hasLibrary || send.has(Flag.arrived)) return 0;
    if (send.has(Flag.eager)) return Number.POSITIVE_INFINITY;
    const { rank, communicator } = send.member;
    const receiver = communicator.peers[send.destination];
    const isCopy = communicator.hasEndpoints && receiver.process === rank.process;
    return (send.postedAt ?? 0) + (isCopy ? this.copyLatency : this.network.noticeTime(rank.host, receiver.host));
  }

  /** Takes a send that a probe has found out of matching. */
  claim(receiver: Rank, send: Request): void {
    this.sends.take(receiver.id, send);
    this.claimed.add(send);
  }

  receiveClaimed(send: Request, receive: Request): void {
    this.claimed.delete(send);
    this.job.progress++;
    this.history?.posted(receive);
    receive.postedAt = this.job.kernel.now;
    this.match(send, receive);
  }

  /** Takes back a request that nothing has matched and that has not left. Returns whether it was one. */
  withdraw(request: Request): boolean {
    const { rank, communicator } = request.member;
    if (request.peer === NO_PEER || request.has(Flag.departed)) return false;
    if (request.has(Flag.send)) return this.sends.remove(communicator.peers[request.destination].id, request);
    return this.receives.remove(rank.id, request);
  }

  private reportMismatch(send: Request, receive: Request): void {
    if (!receive.member.rank.code?.hasLooseTypes) this.job.fail(typeMismatch(send, receive), receive.member.rank);
    else if (!this.warnedOfTypes) this.job.warn(typeMismatch(send, receive));
    this.warnedOfTypes = true;
  }
}
