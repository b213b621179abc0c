// Point-to-point messages and probes. A message goes on from here through messages/point-to-point.ts and transport.ts.
import { SendMode } from "../common/flags.ts";
import { Mistake } from "../common/mistake.ts";
import type { Buffer } from "../datatypes/buffer.ts";
import { held, loansOf } from "../diagnosis/loans.ts";
import { AttachedBuffers } from "../messages/attached-buffer.ts";
import { checkAddress, checkPattern } from "../messages/checks.ts";
import type { Member } from "../messages/communicator.ts";
import { ANY } from "../messages/envelope.ts";
import { exchange, postReceive, postSend, receiveClaimed, type Side } from "../messages/point-to-point.ts";
import { LISTED, type Listed, Polling } from "../messages/polling.ts";
import { NO_PEER, type Request } from "../messages/request.ts";
import type { Rank } from "../ranks/rank.ts";
import type { Routine } from "../ranks/rank-code.ts";
import { tracerOf } from "./tracer.ts";

export { Flag } from "../common/flags.ts";
export type { Envelope } from "../messages/envelope.ts";
export { MatchQueues, type Queued } from "../messages/match-queues.ts";
export { Operation, type Pending, requestsOf, type Started, type Work } from "../messages/operation.ts";
export * from "./completion.ts";
export { ANY, checkAddress, checkPattern, NO_PEER, type Request, SendMode, type Side };

/** `mode` holds bits of `SendMode`, such as `synchronous`. */
export function send(member: Member, buffer: Buffer, peer: number, tag: number, mode: number): void {
  const { rank } = member;
  checkAddress(member, peer, tag);
  if (peer !== NO_PEER) loansOf(rank)?.use(rank, { read: [buffer] });
  const request = postSend(member, buffer, peer, tag, mode | SendMode.blocking);
  tracerOf(rank)?.note(rank, { kind: "send", side: { buffer, peer, tag }, mode, request });
  rank.strand.await(request);
}

export function isend(member: Member, buffer: Buffer, peer: number, tag: number, mode: number): Request {
  const { rank } = member;
  checkAddress(member, peer, tag);
  const loans = peer === NO_PEER ? undefined : loansOf(rank);
  loans?.use(rank, { read: [buffer] });
  const request = postSend(member, buffer, peer, tag, mode);
  loans?.lend(rank, { read: [buffer] });
  tracerOf(rank)?.note(rank, { kind: "isend", side: { buffer, peer, tag }, mode, request });
  return request;
}

/** Waits as MPI_Buffer_detach does, until the rank's buffered sends have left its buffer. */
export function flushBuffer(rank: Rank): void {
  const awaited = rank.job.stateOf(AttachedBuffers).flush(rank);
  tracerOf(rank)?.note(rank, { kind: "bufferFlush", awaited });
}

export function recv(member: Member, buffer: Buffer, peer: number, tag: number): Request {
  const request = receive("recv", member, buffer, peer, tag);
  member.rank.strand.await(request);
  return request;
}

export function irecv(member: Member, buffer: Buffer, peer: number, tag: number): Request {
  return receive("irecv", member, buffer, peer, tag);
}

function receive(kind: "recv" | "irecv", member: Member, buffer: Buffer, peer: number, tag: number, claimed?: Request) {
  const { rank } = member;
  checkPattern(member, peer, tag);
  const loans = peer === NO_PEER ? undefined : loansOf(rank);
  loans?.use(rank, { filled: [buffer] });
  const into = loans && kind === "irecv" ? held(buffer) : buffer;
  const request = claimed ? receiveClaimed(member, into, claimed) : postReceive(member, into, peer, tag);
  if (kind === "irecv") loans?.lend(rank, { filled: [buffer] });
  tracerOf(rank)?.note(rank, { kind, side: { buffer, peer, tag }, request, claimed });
  return request;
}

const usedBy = ({ buffer, peer }: Side) => (peer === NO_PEER ? undefined : buffer);

/** Returns the receive. */
export function sendrecv(member: Member, outgoing: Side, incoming: Side): Request {
  const { rank } = member;
  checkAddress(member, outgoing.peer, outgoing.tag);
  checkPattern(member, incoming.peer, incoming.tag);
  loansOf(rank)?.use(rank, { read: [usedBy(outgoing)], filled: [usedBy(incoming)] });
  const request = exchange(member, outgoing, incoming);
  tracerOf(rank)?.note(rank, { kind: "sendrecv", outgoing, incoming, request });
  return request;
}

/** What a probe has found. A message from NO_PEER has no `send`, the tag ANY and no bytes. */
export interface Message {
  readonly member: Member;
  readonly send: Request | undefined;
  readonly source: number;
  readonly tag: number;
  readonly bytes: number;
}

/** Looks once for the oldest unmatched message that fits. */
export const iprobe = (member: Member, source: number, tag: number) => look(member, source, tag);

/** Replays a probe that found nothing. */
export const failProbe = (member: Member, source: number, tag: number) => look(member, source, tag, LISTED);

function* look(
  member: Member,
  source: number,
  tag: number,
  how?: "again" | Listed,
  blocks = false,
): Routine<Message | undefined> {
  const { rank } = member;
  if (source === NO_PEER) return { member, send: undefined, source, tag: ANY, bytes: 0 };
  checkPattern(member, source, tag);
  const polling = rank.job.stateOf(Polling);
  const { chooser } = member.communicator.transport;
  const chosen =
    chooser && (yield* chooser.ask(rank, { kind: "probe", pattern: polling.patternOf(member, source, tag), blocks }));
  const found = yield* polling.look(member, chosen?.[0] ?? source, tag, how, chosen && chosen.length > 0);
  tracerOf(rank)?.note(rank, { kind: "probe", member, source, tag, found });
  return found && { member, send: found, source: found.source, tag: found.tag, bytes: found.bytes.length };
}

export function probe(member: Member, source: number, tag: number): Routine<Message> {
  return member.rank.job.stateOf(Polling).untilFound((how) => look(member, source, tag, how, true));
}

/** Takes a message out of matching, as a matched probe does. Only `mrecv` and `imrecv` can then receive it. */
export function claim({ member: { rank, communicator }, send }: Message): void {
  if (!send) return;
  communicator.transport.claim(rank, send);
  tracerOf(rank)?.note(rank, { kind: "claim", send });
}

export function mrecv(message: Message, buffer: Buffer): Request {
  const request = receiveMessage("recv", message, buffer);
  message.member.rank.strand.await(request);
  return request;
}

export const imrecv = (message: Message, buffer: Buffer): Request => receiveMessage("irecv", message, buffer);

function receiveMessage(kind: "recv" | "irecv", { member, send, source, tag }: Message, buffer: Buffer): Request {
  if (send && !member.communicator.transport.claimed.has(send)) {
    throw new Mistake("bad-request", "this message has been received already", { hint: "probe for the next one" });
  }
  return receive(kind, member, buffer, source, send ? tag : 0, send);
}
