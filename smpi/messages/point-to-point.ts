// Turns the buffers of a program's sends and receives into requests, and hands those to the transport.
import { Flag, SendMode } from "../common/flags.ts";
import type { Buffer } from "../datatypes/buffer.ts";
import { typesMatch } from "../datatypes/datatype.ts";
import { AttachedBuffers } from "./attached-buffer.ts";
import type { Member } from "./communicator.ts";
import { ANY } from "./envelope.ts";
import { packed, unpackReceived } from "./packing.ts";
import { NO_PEER, Request } from "./request.ts";

/** A send or a receive, as a program asks for it. */
export interface Side {
  readonly buffer: Buffer;
  readonly peer: number;
  readonly tag: number;
  /** A replay sets this if the recorded receive took any source, and `peer` is the one that it got. */
  readonly wasAnySource?: boolean;
}

/** Packs the data, has the sender pay its overhead, and posts the send. `mode` holds bits of `SendMode`. */
export function postSend(member: Member, buffer: Buffer, to: number, tag: number, mode: number): Request {
  if (to === NO_PEER) return Request.empty(member, Flag.send | Flag.complete);
  const { communicator } = member;
  const data = packed(member, buffer);
  // The bytes of any other buffer are a copy already.
  const bytes = buffer.isDirect ? data.snapshot() : data;
  member.rank.job.noteMessage(bytes.length);
  const send = communicator.transport.prepareSend(member, communicator.context, to, tag, bytes, buffer.type, mode);
  if (buffer.isOnHost) send.flags |= Flag.onHost;
  if (mode & Flag.buffered) member.rank.job.stateOf(AttachedBuffers).add(send);
  communicator.transport.post(send);
  return send;
}

export function postReceive(member: Member, buffer: Buffer, from: number, tag: number): Request {
  if (from === NO_PEER) return Request.empty(member, Flag.complete);
  const receive = receiveInto(member, buffer, from, tag);
  member.communicator.transport.post(receive);
  return receive;
}

/** Posts the receive of a send that a matched probe has claimed. */
export function receiveClaimed(member: Member, buffer: Buffer, send: Request): Request {
  const receive = receiveInto(member, buffer, send.source, send.tag);
  member.communicator.transport.receiveClaimed(send, receive);
  return receive;
}

function receiveInto(member: Member, buffer: Buffer, from: number, tag: number): Request {
  const receive = new Request(member, member.communicator.context, from, member.index, tag, buffer.room(), buffer.type);
  if (buffer.memory) member.rank.code?.receivesInto?.(buffer);
  if (!buffer.isDirect) receive.unpackInto = buffer;
  if (buffer.isOnHost) receive.flags |= Flag.onHost;
  if (member.rank.allowsTruncation) receive.flags |= Flag.truncatable;
  return receive;
}

/** Posts and awaits both sides, and returns the receive. As in SimGrid, an exchange with oneself sends nothing. */
export function exchange(member: Member, outgoing: Side, incoming: Side): Request {
  const { index, rank, communicator } = member;
  if (isCopy(member, outgoing, incoming)) {
    const { buffer, tag } = outgoing;
    const bytes = packed(member, buffer);
    const room = incoming.buffer.room();
    room.copyFrom(bytes);
    if (bytes.data || !room.data) unpackReceived(member, incoming.buffer, room.part(0, bytes.length));
    const receive = new Request(member, communicator.context, index, index, tag, room, incoming.buffer.type);
    receive.flags = Flag.complete | Flag.collected;
    receive.match = new Request(member, communicator.context, index, index, tag, bytes, buffer.type);
    return receive;
  }
  const sent = postSend(member, outgoing.buffer, outgoing.peer, outgoing.tag, SendMode.standard);
  communicator.transport.steps?.noteStep(rank, { kind: "isend", request: sent });
  const receive = postReceive(member, incoming.buffer, incoming.peer, incoming.tag);
  rank.strand.await(receive);
  rank.strand.await(sent);
  return receive;
}

/** Whether the two sides are one message from the rank to itself, with nothing wrong to report. */
function isCopy({ index, communicator }: Member, outgoing: Side, incoming: Side): boolean {
  if (outgoing.peer !== index || incoming.peer !== index || incoming.wasAnySource || communicator.bridge) return false;
  const { size, type } = outgoing.buffer;
  const fits = size <= incoming.buffer.size && (size === 0 || typesMatch(type, incoming.buffer.type, size));
  return fits && (incoming.tag === ANY || incoming.tag === outgoing.tag);
}
