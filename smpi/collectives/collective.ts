import type { Diagnostic } from "../../base/errors.ts";
import { Flag, SendMode } from "../common/flags.ts";
import type { Bytes } from "../datatypes/bytes.ts";
import { BYTE, type Datatype } from "../datatypes/datatype.ts";
import type { Member } from "../messages/communicator.ts";
import { Request } from "../messages/request.ts";
import type { Routine } from "../ranks/rank-code.ts";
import { checkSizes, checkTerms } from "./agreement.ts";
import { Layouts, type MakeLayout, spreadOf } from "./layouts.ts";
import { type Entry, Ledger, type Terms } from "./ledger.ts";
import type { Shape, Spread } from "./shape.ts";
import type { Arguments, CollectiveName, Signature } from "./signatures.ts";

/** The `rank` of a caller that is none of its own peers, because they are the other group of an intercommunicator. */
export const APART = -3;

/** Some of the members, numbered from 0. */
interface Stage {
  /** The rank in the communicator that carries the messages. */
  readonly memberOf: (rank: number) => number;
  /** The key stands for this set of hosts in all calls, if any algorithm may run on the stage. */
  readonly key?: object;
  /** Whether its ranks, which share a host, pass their data through its memory without the library's matching. */
  readonly isDirect?: boolean;
}

type Choose = <Name extends CollectiveName>(
  collective: Name,
  shape: Shape,
  spread: Spread,
) => { readonly run: Signature<Name> };

/** The selector chose a call's algorithm, and chooses those that the algorithm is built on. */
interface Selector {
  readonly followsSimGrid: boolean;
  readonly choose: Choose;
  readonly chooseLevel: Choose;
}

/** Tells a checked run that a member is in a blocking collective, which MPI may let it leave early or not. */
export function noteMeeting(member: Member, meeting: object): void {
  const { history, chooser } = member.communicator.transport;
  history?.met(member.rank.strand, meeting);
  if (chooser) member.rank.strand.await(chooser.meet(member, meeting));
}

/**
 * One rank's part in one collective: the point-to-point calls that algorithms are made of. They have a matching
 * context and a tag of their own. `send`, `recv`, `exchange`, `wait` and `waitAll` block, so an algorithm yields them.
 */
export class Collective {
  readonly rank: number;
  readonly size: number;
  readonly tag: number;

  private readonly caller: Member;
  /** The caller's place in the communicator that carries the messages. In an intercommunicator, that is the bridge. */
  private readonly member: Member;
  private readonly entry: Entry;
  private readonly selector: Selector | undefined;
  private readonly stage: Stage | undefined;
  /** What `isend` and `irecv` have posted since the last `waitAll`. */
  private posted: Request[] | undefined = undefined;

  private constructor(
    caller: Member,
    tag: number,
    entry: Entry,
    selector: Selector | undefined,
    rank: number,
    size: number,
    stage?: Stage,
  ) {
    this.selector = selector;
    this.rank = rank;
    this.size = size;
    this.caller = caller;
    this.member = caller.bridged ?? caller;
    this.tag = tag;
    this.entry = entry;
    this.stage = stage;
  }

  /** Enters the caller's next collective. In an intercommunicator, its peers are the other group. */
  static enter(caller: Member, terms: Terms, algorithm: string, selector?: Selector, times = 1): Collective {
    const member = caller.bridged ?? caller;
    const tag = member.collectives;
    const entry = member.rank.job.stateOf(Ledger).enter(member, terms, algorithm, times);
    checkTerms(entry, member, terms);
    if (terms.sizes && !caller.rank.code?.hasLooseSizes) checkSizes(entry, caller, terms);
    const { bridge, ranks, peers } = caller.communicator;
    if (!bridge) return new Collective(caller, tag, entry, selector, caller.index, ranks.length);
    const first = bridge.first === 0 ? ranks.length : 0;
    return new Collective(caller, tag, entry, selector, APART, peers.length, { memberOf: (rank) => first + rank });
  }

  /** A stage among `size` of its ranks, of which the caller is number `rank`. `key` is that of `Stage`. */
  among(rank: number, size: number, rankOf: (rank: number) => number, key?: object): Collective {
    const outer = this.stage?.memberOf;
    const memberOf = outer ? (inner: number) => outer(rankOf(inner)) : rankOf;
    return new Collective(this.caller, this.tag, this.entry, this.selector, rank, size, { memberOf, key });
  }

  /** The same stage of one host, as vendors' libraries run it: on flags and buffers in shared memory. */
  direct(): Collective {
    const stage = { ...(this.stage as Stage), isDirect: true };
    return new Collective(this.caller, this.tag, this.entry, this.selector, this.rank, this.size, stage);
  }

  /** A stage among all members: in an intercommunicator, both groups. */
  wholeCommunicator(): Collective {
    const { index, communicator } = this.member;
    return new Collective(this.caller, this.tag, this.entry, this.selector, index, communicator.ranks.length);
  }

  /** A stage within the caller's group of an intercommunicator. */
  ownGroup(): Collective {
    const { index, communicator } = this.caller;
    const first = communicator.bridge?.first ?? 0;
    return this.wholeCommunicator().among(index, communicator.ranks.length, (rank) => first + rank, communicator);
  }

  /** The number that the observer gave to this collective. */
  get observed(): number {
    return this.entry.observed;
  }

  noteMeeting(): void {
    noteMeeting(this.member, this.entry);
  }

  /** As `noteMeeting`, for a non-blocking one in a run with a chooser. The call is not complete before what this returns. */
  startMeeting(): Request[] {
    const { member, entry } = this;
    const { history, chooser } = member.communicator.transport;
    if (!chooser) return [];
    const gate = chooser.meet(member, entry);
    history?.met(member.rank.strand, entry, gate);
    return [gate];
  }

  /** What the first member to ask has made. */
  shared<Value>(make: () => Value): Value {
    this.entry.shared ??= make();
    return this.entry.shared as Value;
  }

  /** The rank `distance` places on, round the ring. `distance` is at least -size. */
  ahead(distance: number): number {
    return (this.rank + distance + this.size) % this.size;
  }

  /** Runs whichever algorithm the options select for a collective, as a step of this one. */
  runSelected<Name extends CollectiveName>(name: Name, shape: Shape, ...args: Arguments[Name]): Routine {
    return (this.selector as Selector).choose(name, shape, this.layout(spreadOf)).run(this, ...args);
  }

  /** Runs what the library's own rules choose, as one level of a node-aware algorithm. */
  runLevel<Name extends CollectiveName>(name: Name, shape: Shape, ...args: Arguments[Name]): Routine {
    return (this.selector as Selector).chooseLevel(name, shape, this.layout(spreadOf)).run(this, ...args);
  }

  /** Whether to send what SimGrid sends, where a real library would not. */
  get followsSimGrid(): boolean {
    return this.selector?.followsSimGrid ?? false;
  }

  /** Real libraries send nothing for an empty call or block. The ranks of a loose trace may not agree on what is empty. */
  get skipsEmpty(): boolean {
    return !this.followsSimGrid && !this.caller.rank.code?.hasLooseSizes;
  }

  /** What `make` gives for these ranks. It is called once for all calls on the communicator, or on the stage. */
  layout<Layout>(make: MakeLayout<Layout>): Layout {
    const { rank, communicator } = this.member;
    const { stage, size } = this;
    const [layouts, key] = [rank.job.stateOf(Layouts), stage?.key ?? communicator];
    const known = layouts.find(key, make);
    if (known !== undefined) return known;
    const ranks = Array.from({ length: size }, (_, i) => communicator.ranks[stage?.memberOf(i) ?? i]);
    return layouts.add(key, make, ranks, stage !== undefined);
  }

  /** Takes the time of a copy that an algorithm makes in the rank's own memory. */
  copied(bytes: number, blocks = 1): void {
    this.member.rank.strand.stream(bytes, "coreBandwidth", blocks);
  }

  warnOnce(warning: Diagnostic): void {
    this.member.rank.job.warnOnce(warning);
  }

  /** The bytes are copied at once, so the algorithm may reuse them. */
  isend(to: number, bytes: Bytes, type = BYTE): Request {
    return this.remember(this.startSend(to, bytes, SendMode.standard, type));
  }

  irecv(from: number, into: Bytes, type = BYTE): Request {
    return this.remember(this.startReceive(from, into, type));
  }

  /** Posts a receive from each other rank, and an answer that leaves once all have come, whatever the caller is at. */
  answerAll(message: Bytes): void {
    const others = Array.from({ length: this.size - 1 }, (_, i) => this.ahead(i + 1));
    const answers = others.map((to) => this.remember(this.prepareSend(to, message, SendMode.standard, BYTE)));
    const reports = others.map((from) => this.remember(this.prepareReceive(from, message, BYTE)));
    const { transport } = this.member.communicator;
    transport.postAfter(reports, answers);
    for (const report of reports) transport.post(report);
  }

  send(to: number, bytes: Bytes): void {
    this.wait(this.startSend(to, bytes, SendMode.blocking, BYTE));
  }

  recv(from: number, into: Bytes): void {
    this.wait(this.startReceive(from, into, BYTE));
  }

  /** A sendrecv. With oneself on both sides it is a free copy. */
  exchange(to: number, bytes: Bytes, from: number, into: Bytes): void {
    if (to === this.rank && from === this.rank) {
      into.copyFrom(bytes);
      return;
    }
    const send = this.startSend(to, bytes, SendMode.standard, BYTE);
    this.recv(from, into);
    this.wait(send);
  }

  wait(request: Request): void {
    const { rank, communicator } = this.member;
    communicator.transport.steps?.noteStep(rank, { kind: "wait", request });
    rank.strand.await(request);
  }

  waitAll(): void {
    for (const request of this.takePosted()) this.wait(request);
  }

  /** Hands over what has been posted, for a non-blocking call to wait for later. */
  takePosted(): Request[] {
    const posted = this.posted ?? [];
    this.posted = undefined;
    return posted;
  }

  /** Counts what a stage has posted as its own. */
  adopt(stage: Collective): void {
    for (const request of stage.takePosted()) this.remember(request);
  }

  private remember(request: Request): Request {
    this.posted ??= [];
    this.posted.push(request);
    return request;
  }

  private prepareSend(peer: number, bytes: Bytes, mode: number, type: Datatype): Request {
    const to = this.stage?.memberOf(peer) ?? peer;
    const member = this.member;
    const { rank, communicator } = member;
    const modes = this.stage?.isDirect ? mode | SendMode.direct : mode;
    const send = communicator.transport.prepareSend(
      member,
      communicator.context + 1,
      to,
      this.tag,
      bytes.snapshot(),
      type,
      modes,
    );
    if (this.entry.first.terms.isOnHost) send.flags |= Flag.onHost;
    send.collective = this.entry.observed;
    communicator.transport.steps?.noteStep(rank, {
      kind: mode === SendMode.blocking ? "send" : "isend",
      request: send,
    });
    return send;
  }

  private prepareReceive(peer: number, into: Bytes, type: Datatype): Request {
    const from = this.stage?.memberOf(peer) ?? peer;
    const member = this.member;
    const { rank, communicator } = member;
    const request = new Request(member, communicator.context + 1, from, member.index, this.tag, into, type);
    if (this.entry.first.terms.isOnHost) request.flags |= Flag.onHost;
    communicator.transport.steps?.noteStep(rank, { kind: "irecv", request });
    return request;
  }

  private startSend(peer: number, bytes: Bytes, mode: number, type: Datatype): Request {
    const send = this.prepareSend(peer, bytes, mode, type);
    this.member.communicator.transport.post(send);
    return send;
  }

  private startReceive(peer: number, into: Bytes, type: Datatype): Request {
    const receive = this.prepareReceive(peer, into, type);
    this.member.communicator.transport.post(receive);
    return receive;
  }
}
