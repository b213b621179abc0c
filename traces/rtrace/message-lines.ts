// The lines that send, receive, probe and complete requests.

import { Buffer } from "../../smpi/calls/datatypes.ts";
import type { Member, Routine } from "../../smpi/calls/job.ts";
import * as mpi from "../../smpi/calls/messages.ts";
import type { Selection } from "../../smpi/calls/observers.ts";
import type { Cursor } from "./fields.ts";
import type { Action, RankReplay } from "./rank-replay.ts";
import { MODES, PEERS, TAGS } from "./vocabulary.ts";

const TAG_END = 2 ** 31;

export const memberOf = (c: Cursor, r: RankReplay): Member => c.known(r.communicators, "a communicator");

export function bufferOf(c: Cursor, r: RankReplay): Buffer {
  return new Buffer(undefined, 0, c.integer("a count"), c.known(r.types, "a type"));
}

/** Reads the number of a new request, which must not be that of an active one. */
export function newRequest(c: Cursor, r: RankReplay): number {
  const number = c.integer("a request's number");
  if (!r.requests.get(number)) return number;
  throw c.error("bad-trace-field", `request ${number} is still active`);
}

export function start(r: RankReplay, number: number, work: mpi.Work): void {
  r.requests.set(number, new mpi.Operation(r.rank, work));
}

function outgoing(c: Cursor, r: RankReplay, { communicator }: Member): mpi.Side {
  const peer = c.integerOr(PEERS, "a destination", communicator.peers.length);
  if (peer === mpi.ANY) throw c.error("bad-trace-field", "a send cannot go to any rank");
  // MPI does not look at the tag of a message to nobody.
  const tag = peer === mpi.NO_PEER ? c.integerOr(TAGS, "a tag", TAG_END) : c.integer("a tag", 0, TAG_END);
  return { peer, tag, buffer: bufferOf(c, r) };
}

/** Source and tag. What a wildcard matched ends the line, after `between` fields, and takes its place. */
function pattern(
  c: Cursor,
  r: RankReplay,
  { communicator }: Member,
  between: number,
): [peer: number, tag: number, wasAnySource?: boolean] {
  const { length } = communicator.peers;
  const asked: [number, number] = [c.integerOr(PEERS, "a source", length), c.integerOr(TAGS, "a tag", TAG_END)];
  if (c.left !== between + 2) return asked;
  const { next } = c;
  c.next += between;
  const matched: [number, number] = [c.integerOr(PEERS, "a source", length), c.integerOr(TAGS, "a tag", TAG_END)];
  c.next = next;
  c.count -= 2;
  if (asked[0] === mpi.ANY) r.countTimingDependence("wildcard");
  return [...matched, asked[0] === mpi.ANY];
}

function incoming(c: Cursor, r: RankReplay, member: Member): mpi.Side {
  const [peer, tag, wasAnySource] = pattern(c, r, member, 2);
  return { peer, tag, buffer: bufferOf(c, r), wasAnySource };
}

const modeOf = (c: Cursor) => MODES[c.integer("a send mode", 0, MODES.length)];

/** Reads a request that the line completes. */
const taken = (c: Cursor, r: RankReplay) => c.taken(r.requests, "an active request");

/** The later lines follow from what the recorded call completed, so the replay waits or polls for just that. */
function choosing(kind: Selection): Action {
  const most = kind.endsWith("any") ? 1 : Number.POSITIVE_INFINITY;
  const choose = kind.startsWith("wait") ? mpi.waitSome : mpi.testSome;
  function* finish({ rank }: RankReplay, done: mpi.Operation[]): Routine {
    while (done.some(({ isActive }) => isActive)) {
      if (kind === "test") yield* mpi.testAll(rank, done);
      else yield* choose(mpi.among(rank, done), most);
    }
  }
  return (c, r) => {
    const done = Array.from({ length: c.integer("a number of requests", 0, c.left) }, () => taken(c, r));
    const others = Array.from({ length: c.left }, () => c.known(r.requests, "an active request"));
    if (done.length > 0) {
      if (others.length > 0) r.countTimingDependence("choice");
      r.rank.strand.perform(finish(r, done));
    } else if (kind.startsWith("test")) {
      r.countTimingDependence("poll");
      r.rank.strand.perform(mpi.failTest(r.rank, kind, others));
    }
  };
}

function* probing(r: RankReplay, member: Member, source: number, tag: number): Routine {
  r.probed = yield* mpi.probe(member, source, tag);
}

const claimed = (c: Cursor, r: RankReplay) => c.taken(r.messages, "a claimed message");

export const MESSAGE_LINES: Readonly<Record<string, Action>> = {
  send(c, r) {
    const member = memberOf(c, r);
    const { buffer, peer, tag } = outgoing(c, r, member);
    mpi.send(member, buffer, peer, tag, modeOf(c));
  },
  isend(c, r) {
    const member = memberOf(c, r);
    const number = newRequest(c, r);
    const { buffer, peer, tag } = outgoing(c, r, member);
    start(r, number, mpi.isend(member, buffer, peer, tag, modeOf(c)));
  },
  recv(c, r) {
    const member = memberOf(c, r);
    const { buffer, peer, tag } = incoming(c, r, member);
    mpi.recv(member, buffer, peer, tag);
  },
  irecv(c, r) {
    const member = memberOf(c, r);
    const number = newRequest(c, r);
    const { buffer, peer, tag } = incoming(c, r, member);
    start(r, number, mpi.irecv(member, buffer, peer, tag));
  },
  sendrecv(c, r) {
    const member = memberOf(c, r);
    mpi.sendrecv(member, outgoing(c, r, member), incoming(c, r, member));
  },

  probe(c, r) {
    const member = memberOf(c, r);
    const [source, tag] = pattern(c, r, member, 0);
    r.rank.strand.perform(probing(r, member, source, tag));
  },
  iprobe(c, r) {
    const member = memberOf(c, r);
    const [source, tag] = pattern(c, r, member, 0);
    r.countTimingDependence("poll");
    r.rank.strand.perform(mpi.failProbe(member, source, tag));
  },
  claim(c, r) {
    if (!r.probed) throw c.error("bad-trace-line", "no probe has found a message to claim");
    mpi.claim(r.probed);
    r.messages.set(c.integer("a message's number"), r.probed);
    r.probed = undefined;
  },
  mrecv(c, r) {
    const [message, buffer] = [claimed(c, r), bufferOf(c, r)];
    if (message.send) mpi.mrecv(message, buffer);
  },
  imrecv(c, r) {
    const message = claimed(c, r);
    start(r, newRequest(c, r), mpi.imrecv(message, bufferOf(c, r)));
  },

  wait(c, r) {
    const operations: mpi.Operation[] = [];
    while (c.left > 0) operations.push(taken(c, r));
    mpi.waitAll(r.rank, operations);
  },
  test: choosing("test"),
  waitany: choosing("waitany"),
  waitsome: choosing("waitsome"),
  testany: choosing("testany"),
  testsome: choosing("testsome"),
  cancel(c, r) {
    if (mpi.cancel(r.rank, taken(c, r))) return;
    const hint =
      "whether a cancel succeeds depends on timing, so this trace holds only for platforms like the recorded one";
    throw c.error(
      "cancel-too-late",
      "the recorded run cancelled this request, but here it has been matched already",
      hint,
    );
  },
  forget: (c, r) => mpi.forget(r.rank, taken(c, r)),
  buffer_flush: (_, r) => mpi.flushBuffer(r.rank),
};
