// Making an intercommunicator of two groups, and merging them again.

import { SendMode } from "../common/flags.ts";
import { Mistake } from "../common/mistake.ts";
import { Bytes } from "../datatypes/bytes.ts";
import { BYTE } from "../datatypes/datatype.ts";
import { nameCall } from "../messages/call-names.ts";
import { checkPattern, checkRank } from "../messages/checks.ts";
import { type Communicator, Member } from "../messages/communicator.ts";
import { Group } from "../messages/group.ts";
import { Request } from "../messages/request.ts";
import type { Routine } from "../ranks/rank-code.ts";
import { announce, decideAtRoot, enter, meet, newCommunicator, newSides, requireOneGroup } from "./build.ts";

const HEADER_BYTES = 8;
const BYTES_PER_RANK = 4;

/** What one leader tells the other: the ranks of its group. All members of that group share it. */
class Offer extends Bytes {
  readonly local: Communicator;
  /** This group's side of the intercommunicator, once either leader has both offers. */
  side: Communicator | undefined = undefined;

  constructor(local: Communicator) {
    super(HEADER_BYTES + BYTES_PER_RANK * local.ranks.length);
    this.local = local;
  }
}

/** How a leader reaches the other. */
export interface Contact {
  readonly via: Member;
  readonly remoteLeader: number;
  readonly tag: number;
}

function* tradeOffers(offer: Offer, { via, remoteLeader, tag }: Contact): Routine<Offer> {
  checkRank(via, remoteLeader, "remote leader");
  checkPattern(via, remoteLeader, tag);
  const { rank, index, communicator } = via;
  const { context, transport } = communicator;
  const send = transport.prepareSend(via, context, remoteLeader, tag, offer, BYTE, SendMode.standard);
  const receive = new Request(via, context, remoteLeader, index, tag, new Bytes(Number.MAX_SAFE_INTEGER), BYTE);
  transport.steps?.noteStep(rank, { kind: "isend", request: send });
  transport.steps?.noteStep(rank, { kind: "irecv", request: receive });
  for (const request of [send, receive]) transport.steps?.noteStep(rank, { kind: "wait", request });
  for (const request of [send, receive]) transport.post(request);
  for (const request of [send, receive]) rank.strand.await(request);
  yield;
  const theirs = receive.match as Request;
  if (theirs.bytes instanceof Offer) return theirs.bytes;
  throw new Mistake("bad-tag", `it got the message of ${nameCall(theirs)}, which has the same tag`, {
    hint: "give the two leaders a tag that no other message between them has",
  });
}

function join(offers: Offer[], name: string | undefined): void {
  const [low, high] = offers.sort((a, b) => a.local.ranks[0].id - b.local.ranks[0].id);
  const inBoth = low.local.ranks.find((rank) => high.local.group.has(rank));
  if (inBoth) {
    throw new Mistake("bad-group", `${inBoth.name} is in both groups`, {
      hint: "the remote leader is a rank of the other group, as numbered in the communicator that links the leaders",
    });
  }
  name ??= `the link between ${low.local.name} and ${high.local.name}`;
  const hasEndpoints = low.local.hasEndpoints || high.local.hasEndpoints;
  [low.side, high.side] = newSides(name, low.local.group, high.local.group, hasEndpoints);
}

export function* connect(member: Member, leader: number, contact: Contact | undefined, name?: string): Routine<Member> {
  requireOneGroup(member);
  checkRank(member, leader, "leader");
  const offer = meet(member, "intercommunicator", `leader ${leader}`).shared(() => new Offer(member.communicator));
  if (contact && member.index === leader) {
    const theirs = yield* tradeOffers(offer, contact);
    if (!offer.side) join([offer, theirs], name);
  }
  yield* announce(member, HEADER_BYTES, leader);
  const side = offer.side as Communicator;
  yield* announce(member, BYTES_PER_RANK * side.peers.length, leader);
  return new Member(side, member.index);
}

/** The group that passes `isHigh` comes last. If both pass the same, the one whose rank 0 is lower in the world is first. */
export function* merge(member: Member, isHigh: boolean, name?: string): Routine<Member> {
  const { communicator, rank } = member;
  const { bridge } = communicator;
  if (!bridge) throw new Mistake("bad-communicator", `${communicator.name} is not an intercommunicator`);
  const made = yield* decideAtRoot(meet(member, "merge"), isHigh, (highs) => {
    const { ranks, hasEndpoints } = bridge.both;
    const lowSize = bridge.first || communicator.ranks.length;
    const odd = highs.findIndex((high, i) => high !== highs[i < lowSize ? 0 : lowSize]);
    if (odd >= 0) {
      const message = `${ranks[odd].name} and ${ranks[odd < lowSize ? 0 : lowSize].name} merge with different values of high`;
      throw new Mistake("collective-mismatch", message, {
        isWhole: true,
        hint: "all ranks of one group must pass the same",
      });
    }
    const first = highs[0] && !highs[lowSize] ? lowSize : 0;
    const group = new Group([...ranks.slice(first), ...ranks.slice(0, first)]);
    return newCommunicator(name ?? `the merger of ${communicator.name}`, group, hasEndpoints);
  });
  return yield* enter(made, rank);
}
