import type { Diagnostic } from "../../base/errors.ts";
import type { Bytes } from "../bytes.ts";
import type { Member } from "../communicator.ts";
import { BYTE } from "../datatypes/datatype.ts";
import { collectiveMismatch } from "../explain/mismatch.ts";
import { Request } from "../request.ts";
import { SendMode } from "../transport.ts";
import { agree, type Terms } from "./ledger.ts";
import type { Hosts } from "./parts/hosts.ts";
import type { Shape } from "./shape.ts";
import type { CollectiveName, Signatures } from "./signatures.ts";

/**
 * One rank's part in one collective: the point-to-point calls that algorithms are made of. They have a matching
 * context and a tag of their own. `send`, `recv`, `exchange`, `wait` and `waitAll` block, so an algorithm yields them.
 */
export class Collective {
  readonly rank: number;
  readonly size: number;

  private readonly member: Member;
  private readonly tag: number;
  private readonly observed: number;
  /** From `rank`'s numbering to the communicator's, if only some members take part. */
  private readonly memberOf: ((rank: number) => number) | undefined;
  /** What `isend` and `irecv` have posted since the last `waitAll`. */
  private posted: Request[] | undefined = undefined;

  private constructor(
    member: Member,
    tag: number,
    observed: number,
    rank: number,
    size: number,
    memberOf?: (rank: number) => number,
  ) {
    this.rank = rank;
    this.size = size;
    this.member = member;
    this.tag = tag;
    this.observed = observed;
    this.memberOf = memberOf;
  }

  /** Enters the member's next collective. */
  static enter(member: Member, terms: Terms, algorithm: string): Collective {
    const { communicator, collectives: tag } = member;
    const entry = communicator.ledger.enter(member, terms, algorithm);
    if (!agree(entry.terms, terms)) throw collectiveMismatch(entry, member, terms);
    return new Collective(member, tag, entry.observed, member.index, communicator.ranks.length);
  }

  /** A stage among `size` of the members, of which the caller is number `rank`. */
  among(rank: number, size: number, memberOf: (rank: number) => number): Collective {
    return new Collective(this.member, this.tag, this.observed, rank, size, memberOf);
  }

  /** The rank `distance` places on, round the ring. `distance` is at least -size. */
  ahead(distance: number): number {
    return (this.rank + distance + this.size) % this.size;
  }

  /** For an algorithm that is built on whichever other one the options select. */
  configured<Name extends CollectiveName>(name: Name, shape: Shape): Signatures[Name] {
    const { job } = this.member.rank;
    return job.selection.choose(name, shape, job.warn).run;
  }

  hosts(): Hosts {
    return this.member.rank.job.selection.hostsOf(this.member.communicator);
  }

  warnOnce(warning: Diagnostic): void {
    const { job } = this.member.rank;
    job.selection.warnOnce(warning, job.warn);
  }

  /** The bytes are copied at once, so the algorithm may reuse them. */
  isend(to: number, bytes: Bytes): Request {
    return this.remember(this.startSend(to, bytes, SendMode.standard));
  }

  irecv(from: number, into: Bytes): Request {
    return this.remember(this.startReceive(from, into));
  }

  send(to: number, bytes: Bytes): void {
    this.wait(this.startSend(to, bytes, SendMode.blocking));
  }

  recv(from: number, into: Bytes): void {
    this.wait(this.startReceive(from, into));
  }

  /** A sendrecv. With oneself on both sides it is a free copy. */
  exchange(to: number, bytes: Bytes, from: number, into: Bytes): void {
    if (to === this.rank && from === this.rank) {
      into.copyFrom(bytes);
      return;
    }
    const send = this.startSend(to, bytes, SendMode.standard);
    this.recv(from, into);
    this.wait(send);
  }

  wait(request: Request): void {
    this.member.rank.await(request);
  }

  waitAll(): void {
    for (const request of this.posted ?? []) this.wait(request);
    this.posted = undefined;
  }

  private remember(request: Request): Request {
    this.posted ??= [];
    this.posted.push(request);
    return request;
  }

  private startSend(peer: number, bytes: Bytes, mode: number): Request {
    const to = this.memberOf?.(peer) ?? peer;
    const member = this.member;
    const { rank, communicator } = member;
    const send = rank.job.transport.prepareSend(member, communicator.context + 1, to, this.tag, bytes, BYTE, mode);
    send.collective = this.observed;
    rank.post(send);
    return send;
  }

  private startReceive(peer: number, into: Bytes): Request {
    const from = this.memberOf?.(peer) ?? peer;
    const member = this.member;
    const receive = new Request(member, member.communicator.context + 1, from, member.index, this.tag, into, BYTE);
    member.rank.post(receive);
    return receive;
  }
}
