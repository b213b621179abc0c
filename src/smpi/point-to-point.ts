import { plural } from "../base/text.ts";
import type { Buffer } from "./buffer.ts";
import { NO_BYTES } from "./bytes.ts";
import type { Member } from "./communicator.ts";
import { BYTE } from "./datatypes/datatype.ts";
import { ANY } from "./match-queue.ts";
import { Mistake } from "./mistake.ts";
import { Flag, NO_PEER, Request } from "./request.ts";
import { SendMode } from "./transport.ts";

const LARGEST_TAG = 2 ** 31 - 1;

/** Checks a rank that a call names. `role` is such as "destination" or "root". */
export function checkRank({ communicator }: Member, rank: number, role: string): void {
  const { length } = communicator.ranks;
  if (rank >= 0 && rank < length && Number.isInteger(rank)) return;
  throw new Mistake("rank-out-of-range", `${role} ${rank} is no rank of ${communicator.name}`, {
    hint: `it has ${plural(length, "rank")}, numbered from 0 to ${length - 1}`,
  });
}

function checkTag(tag: number): void {
  if (tag >= 0 && tag <= LARGEST_TAG && Number.isInteger(tag)) return;
  throw new Mistake("bad-tag", `${tag} is not a tag`, { hint: `a tag is a whole number from 0 to ${LARGEST_TAG}` });
}

/** Checks what a receive or a probe asks for. */
export function checkPattern(member: Member, source: number, tag: number): void {
  if (source !== ANY) checkRank(member, source, "source");
  if (tag !== ANY) checkTag(tag);
}

/** A request that is complete from the start, and sends nothing. */
function emptyRequest(member: Member, flags: number): Request {
  const request = new Request(member, member.communicator.context, NO_PEER, NO_PEER, ANY, NO_BYTES, BYTE);
  request.flags = flags | Flag.complete;
  return request;
}

export function isend(member: Member, buffer: Buffer, to: number, tag: number, mode: number): Request {
  if (to === NO_PEER) return emptyRequest(member, Flag.send);
  checkRank(member, to, "destination");
  checkTag(tag);
  const { rank, communicator } = member;
  const send = rank.job.transport.prepareSend(member, communicator.context, to, tag, buffer.bytes(), buffer.type, mode);
  rank.post(send);
  return send;
}

export function irecv(member: Member, buffer: Buffer, from: number, tag: number): Request {
  if (from === NO_PEER) return emptyRequest(member, 0);
  checkPattern(member, from, tag);
  const receive = new Request(
    member,
    member.communicator.context,
    from,
    member.index,
    tag,
    buffer.bytes(),
    buffer.type,
  );
  member.rank.post(receive);
  return receive;
}

export function send(member: Member, buffer: Buffer, to: number, tag: number): void {
  member.rank.await(isend(member, buffer, to, tag, SendMode.blocking));
}

export function recv(member: Member, buffer: Buffer, from: number, tag: number): Request {
  const receive = irecv(member, buffer, from, tag);
  member.rank.await(receive);
  return receive;
}

/** One direction of a sendrecv. */
export interface Side {
  readonly buffer: Buffer;
  readonly peer: number;
  readonly tag: number;
}

/** Returns the receive. As in SimGrid, an exchange with oneself is a free copy. */
export function sendrecv(member: Member, outgoing: Side, incoming: Side): Request {
  const { index, rank, communicator } = member;
  const isCopy = outgoing.peer === index && incoming.peer === index && outgoing.buffer.size <= incoming.buffer.size;
  if (isCopy && (incoming.tag === ANY || incoming.tag === outgoing.tag)) {
    const { buffer, tag } = outgoing;
    const receive = emptyRequest(member, Flag.collected);
    receive.match = new Request(member, communicator.context, index, index, tag, buffer.bytes(), buffer.type);
    incoming.buffer.bytes().copyFrom(receive.match.bytes);
    return receive;
  }
  const sent = isend(member, outgoing.buffer, outgoing.peer, outgoing.tag, SendMode.nonBlocking);
  const receive = recv(member, incoming.buffer, incoming.peer, incoming.tag);
  rank.await(sent);
  return receive;
}
