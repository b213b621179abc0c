import { capital } from "../../../base/text.ts";
import type { Buffer } from "../../calls/datatypes.ts";
import type { Routine } from "../../calls/job.ts";
import * as messages from "../../calls/messages.ts";
import { ANY, NO_PEER, type Request, SendMode } from "../../calls/messages.ts";
import { MPI } from "../abi/constants.ts";
import { check, MpiError } from "../abi/errors.ts";
import { type Binding, local, timed } from "../binding.ts";
import type { Pointer } from "../guest/memory.ts";
import type { HandlePointer } from "../objects/handles.ts";
import { type CMessage, type Comm, isFatal } from "../objects/objects.ts";
import type { Process } from "../objects/process.ts";
import { addRequest, noStatus, received, statusOf } from "../objects/requests.ts";
import { NOBODY_STATUS, type StatusPointer } from "../objects/statuses.ts";
import type { Items } from "../objects/types.ts";

const SEND = "const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm";
const RECEIVE = "void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm";
const MATCHED = "void *buf, int count, MPI_Datatype type, MPI_Message *message";
const PATTERN = "int source, int tag, MPI_Comm comm";

// The ABI's special ranks and tags are not the core's. Other negative ones must not pass for them.

export function destinationOf(rank: number): number {
  if (rank >= 0) return rank;
  if (rank === MPI.PROC_NULL) return NO_PEER;
  throw new MpiError("ERR_RANK", `${rank === MPI.ANY_SOURCE ? "MPI_ANY_SOURCE" : rank} is not a rank to name here`);
}

const sourceOf = (rank: number) => (rank === MPI.ANY_SOURCE ? ANY : destinationOf(rank));

function receiveTagOf(tag: number): number {
  if (tag >= 0 || tag === MPI.ANY_TAG) return tag >= 0 ? tag : ANY;
  throw new MpiError("ERR_TAG", `${tag} is not a tag`);
}

/** Messages take no room in the attached buffer here, so only one that could never fit is refused. */
function requireAttached(p: Process, { size }: Buffer): void {
  const room = p.objects.attached?.size ?? 0;
  if (size < room) return;
  throw new MpiError(
    "ERR_BUFFER",
    `a message of ${size} bytes does not fit an attached buffer of ${room}`,
    "give MPI_Buffer_attach the message's size and MPI_BSEND_OVERHEAD",
  );
}

function sends([letter, mode]: readonly [string, number]): Binding[] {
  const name = `${letter}send`;
  const outgoing = (p: Process, items: Items, dest: number, tag: number) => {
    // The core does not look at the tag of a message to nobody.
    if (tag < 0)
      throw new MpiError("ERR_TAG", `${tag === MPI.ANY_TAG ? "MPI_ANY_TAG" : tag} is not a tag to send with`);
    const buffer = items.buffer();
    if (mode === SendMode.buffered && dest !== MPI.PROC_NULL) requireAttached(p, buffer);
    return buffer;
  };
  const starting = (name: string, isPersistent: boolean) =>
    timed(`${name}(${SEND}, MPI_Request *request)`, (p, items, dest, tag, comm, request) => {
      const [buffer, peer] = [outgoing(p, items, dest, tag), destinationOf(dest)];
      if (isPersistent) messages.checkAddress(comm.member, peer, tag);
      const start = () => ({ requests: [messages.isend(comm.member, buffer, peer, tag, mode)] });
      addRequest(p.rank, request, comm, start, noStatus, isPersistent);
    });
  return [
    timed(`MPI_${capital(name)}(${SEND})`, (p, items, dest, tag, comm) => {
      messages.send(comm.member, outgoing(p, items, dest, tag), destinationOf(dest), tag, mode);
    }),
    starting(`MPI_I${name}`, false),
    starting(`MPI_${capital(name)}_init`, true),
  ];
}

/** A program that handles its own errors gets a truncation as one. For any other, the core explains it and stops. */
function incoming({ member, errhandler }: Comm, items: Items): Buffer {
  member.rank.allowsTruncation = !isFatal(errhandler);
  return items.buffer();
}

function* awaitStatus(receive: Request, status: StatusPointer): Routine {
  yield;
  status.finish(statusOf(receive));
}

const receiving = (name: string, isPersistent: boolean) =>
  timed(`${name}(${RECEIVE}, MPI_Request *request)`, (p, items, source, tag, comm, request) => {
    const [buffer, peer, wanted] = [incoming(comm, items), sourceOf(source), receiveTagOf(tag)];
    if (isPersistent && peer !== NO_PEER) messages.checkPattern(comm.member, peer, wanted);
    const start = () => ({ requests: [messages.irecv(comm.member, buffer, peer, wanted)] });
    addRequest(p.rank, request, comm, start, received, isPersistent);
  });

function exchange({ member }: Comm, outgoing: messages.Side, into: Buffer, source: number, tag: number): Request {
  const side = { buffer: into, peer: sourceOf(source), tag: receiveTagOf(tag) };
  // The send must not leave if the receive is going to be refused.
  if (side.peer !== NO_PEER) messages.checkPattern(member, side.peer, side.tag);
  return messages.sendrecv(member, outgoing, side);
}

/** A probe with a `flag` does not wait, and one that is `matched` claims what it finds. */
function* probe(
  comm: Comm,
  source: number,
  tag: number,
  { status, flag, matched }: { status: StatusPointer; flag?: Pointer; matched?: HandlePointer<CMessage> },
): Routine {
  const message = yield* (flag ? messages.iprobe : messages.probe)(comm.member, sourceOf(source), receiveTagOf(tag));
  flag?.set(message !== undefined);
  if (message?.source === NO_PEER) {
    status.set(NOBODY_STATUS);
    matched?.set(MPI.MESSAGE_NO_PROC);
  } else if (message) {
    status.set(message);
    matched?.add({ comm, message });
    if (matched) messages.claim(message);
  }
}

/** Takes the handle of a matched message. That of a message from nobody counts as the world's. */
function takeMatched(p: Process, items: Items, matched: HandlePointer<CMessage>) {
  const held = matched.get() === MPI.MESSAGE_NO_PROC ? undefined : matched.object();
  const comm = p.objects.comms.get(held?.comm.handle ?? MPI.COMM_WORLD);
  p.objects.blamed = comm.handle;
  const buffer = incoming(comm, items);
  matched.remove();
  const message = held?.message ?? { member: comm.member, send: undefined, source: NO_PEER, tag: ANY, bytes: 0 };
  return { comm, buffer, message };
}

export const POINT_TO_POINT_CALLS: readonly Binding[] = [
  ...Object.entries({
    "": SendMode.standard,
    s: SendMode.synchronous,
    b: SendMode.buffered,
    r: SendMode.ready,
  }).flatMap(sends),
  timed(`MPI_Recv(${RECEIVE}, MPI_Status *status)`, (_, items, source, tag, comm, status) =>
    awaitStatus(messages.recv(comm.member, incoming(comm, items), sourceOf(source), receiveTagOf(tag)), status),
  ),
  receiving("MPI_Irecv", false),
  receiving("MPI_Recv_init", true),
  timed(
    "MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag, void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Status *status)",
    (_, sent, dest, tag, into, source, recvtag, comm, status) => {
      const outgoing = { buffer: sent.buffer(), peer: destinationOf(dest), tag };
      return awaitStatus(exchange(comm, outgoing, incoming(comm, into), source, recvtag), status);
    },
  ),
  timed(
    "MPI_Sendrecv_replace(void *buf, int count, MPI_Datatype type, int dest, int sendtag, int source, int recvtag, MPI_Comm comm, MPI_Status *status)",
    (_, items, dest, tag, source, recvtag, comm, status) => {
      const buffer = incoming(comm, items);
      return awaitStatus(exchange(comm, { buffer, peer: destinationOf(dest), tag }, buffer, source, recvtag), status);
    },
  ),

  timed(`MPI_Probe(${PATTERN}, MPI_Status *status)`, (_, source, tag, comm, status) =>
    probe(comm, source, tag, { status }),
  ),
  timed(`MPI_Iprobe(${PATTERN}, int *flag, MPI_Status *status)`, (_, source, tag, comm, flag, status) =>
    probe(comm, source, tag, { status, flag }),
  ),
  timed(`MPI_Mprobe(${PATTERN}, MPI_Message *message, MPI_Status *status)`, (_, source, tag, comm, matched, status) =>
    probe(comm, source, tag, { status, matched }),
  ),
  timed(
    `MPI_Improbe(${PATTERN}, int *flag, MPI_Message *message, MPI_Status *status)`,
    (_, source, tag, comm, flag, matched, status) => probe(comm, source, tag, { status, flag, matched }),
  ),
  timed(`MPI_Mrecv(${MATCHED}, MPI_Status *status)`, (p, items, matched, status) => {
    const { message, buffer } = takeMatched(p, items, matched);
    return awaitStatus(messages.mrecv(message, buffer), status);
  }),
  timed(`MPI_Imrecv(${MATCHED}, MPI_Request *request)`, (p, items, matched, request) => {
    const { comm, message, buffer } = takeMatched(p, items, matched);
    addRequest(p.rank, request, comm, () => ({ requests: [messages.imrecv(message, buffer)] }), received);
  }),

  local("MPI_Get_count(const MPI_Status *status, MPI_Datatype type, int *count)", (_, status, type, out) => {
    const { bytes } = status.get();
    out.setCount(bytes === 0 || type.type.size === 0 ? 0 : bytes / type.type.size);
  }),
  local("MPI_Buffer_attach(void *buffer, int size)", (p, address, size) => {
    check(size >= 0, "ERR_ARG", `the size is ${size}`);
    check(!p.objects.attached, "ERR_BUFFER", "a buffer is attached already");
    p.objects.attached = { address, size };
  }),
  timed("MPI_Buffer_detach(void **buffer, int *size)", ({ objects, rank }, address, size) => {
    address.set(objects.attached?.address ?? 0);
    size.set(objects.attached?.size ?? 0);
    objects.attached = undefined;
    messages.flushBuffer(rank);
  }),
];
