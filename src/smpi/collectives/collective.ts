import type { Bytes } from "../bytes.ts";
import type { Member } from "../communicator.ts";
import { BYTE } from "../datatypes/datatype.ts";
import { Request } from "../request.ts";
import { SendMode } from "../transport.ts";
import type { Terms } from "./ledger.ts";
import type { Selection } from "./selection.ts";

/**
 * One rank's part in one collective: the point-to-point calls that algorithms are made of. They have a matching
 * context and a tag of their own. `send`, `recv`, `exchange`, `wait` and `waitAll` block, so an algorithm yields them.
 */
export class Collective {
  readonly rank: number;
  readonly size: number;
  /** For an algorithm that is built on whichever others the options select. */
  readonly selection: Selection;

  readonly #member: Member;
  readonly #tag: number;
  readonly #observed: number;
  /** What `isend` and `irecv` have posted since the last `waitAll`. */
  #posted: Request[] | undefined = undefined;

  constructor(member: Member, terms: Terms, algorithm: string) {
    this.rank = member.index;
    this.size = member.communicator.ranks.length;
    this.selection = member.rank.job.selection;
    this.#member = member;
    this.#tag = member.collectives;
    this.#observed = member.communicator.ledger.enter(member, terms, algorithm).observed;
  }

  /** The bytes are copied at once, so the algorithm may reuse them. */
  isend(to: number, bytes: Bytes): Request {
    return this.#remember(this.#startSend(to, bytes, SendMode.nonBlocking));
  }

  irecv(from: number, into: Bytes): Request {
    return this.#remember(this.#startReceive(from, into));
  }

  send(to: number, bytes: Bytes): void {
    this.wait(this.#startSend(to, bytes, SendMode.blocking));
  }

  recv(from: number, into: Bytes): void {
    this.wait(this.#startReceive(from, into));
  }

  /** A sendrecv. With oneself on both sides it is a free copy. */
  exchange(to: number, bytes: Bytes, from: number, into: Bytes): void {
    if (to === this.rank && from === this.rank) {
      into.copyFrom(bytes);
      return;
    }
    const send = this.#startSend(to, bytes, SendMode.nonBlocking);
    this.recv(from, into);
    this.wait(send);
  }

  wait(request: Request): void {
    this.#member.rank.await(request);
  }

  waitAll(): void {
    for (const request of this.#posted ?? []) this.wait(request);
    this.#posted = undefined;
  }

  #remember(request: Request): Request {
    this.#posted ??= [];
    this.#posted.push(request);
    return request;
  }

  #startSend(to: number, bytes: Bytes, mode: number): Request {
    const member = this.#member;
    const { rank, communicator } = member;
    const send = rank.job.transport.prepareSend(member, communicator.context + 1, to, this.#tag, bytes, BYTE, mode);
    send.collective = this.#observed;
    rank.post(send);
    return send;
  }

  #startReceive(from: number, into: Bytes): Request {
    const member = this.#member;
    const receive = new Request(member, member.communicator.context + 1, from, member.index, this.#tag, into, BYTE);
    member.rank.post(receive);
    return receive;
  }
}
