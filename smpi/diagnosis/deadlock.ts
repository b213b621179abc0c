import { group } from "d3-array";
import type { Diagnostic, Location } from "../../base/errors.ts";
import { listSome, plural } from "../../base/text.ts";
import { formatSize, formatTime } from "../../base/units.ts";
import { libraryOptions, protocolOption } from "../../models/network/protocol.ts";
import { Nccl } from "../collectives/nccl/nccl.ts";
import { Flag } from "../common/flags.ts";
import { Threads } from "../communicators/threads.ts";
import { inBrackets, nameCall } from "../messages/call-names.ts";
import { ANY } from "../messages/envelope.ts";
import { Polling } from "../messages/polling.ts";
import { ExplainedWait, type Request } from "../messages/request.ts";
import { Transport } from "../messages/transport.ts";
import type { Job } from "../ranks/job.ts";
import { mpiOptions } from "../ranks/options.ts";
import type { Rank } from "../ranks/rank.ts";
import { findCycle, ranksAtFault } from "./wait-graph.ts";

/** A send or a receive that nothing has matched. */
export interface Wait {
  readonly kind: "send" | "receive";
  /** As in `BlockedRank.rank`. */
  readonly peer: number | "any";
  /** A collective's messages have no tag. */
  readonly tag?: number | "any";
  readonly bytes: number;
  readonly communicator: string;
}

export interface BlockedRank {
  /** A rank of the world. Threads are numbered on from the last of those. */
  readonly rank: number;
  /** Only a thread has this label: "2.1" is the first that rank 2 started. */
  readonly thread?: string;
  readonly call: string;
  readonly at?: Location;
  readonly waitsFor: readonly Wait[];
}

export interface Deadlock {
  /** Ranks that each wait for the next, and the last for the first. Empty if the waiting ends elsewhere. */
  readonly cycle: readonly number[];
  readonly blocked: readonly BlockedRank[];
}

const MOST_DETAILED = 6;
const MOST_GROUPS = 6;
export const DETACH_HINT = "MPI_Buffer_detach may wait until the buffered messages are received; receive before it";

export function explainDeadlock(job: Job): { deadlock: Deadlock; cause: Diagnostic } {
  const stuck = stuckRequests(job);
  const blocked = new Map([...stuck].map(([rank, requests]) => [rank.id, describeRank(rank, requests)]));
  const cycle = findCycle(blocked);
  const joining = job.stateOf(Threads).joining();
  const atFault = ranksAtFault(blocked, cycle, (rank) => joining.has(job.ranks[rank]));
  const detailed = atFault.slice(0, MOST_DETAILED).flatMap((rank) => blocked.get(rank) ?? []);
  const others = [...blocked.values()].filter((entry) => !detailed.includes(entry));

  const lines = [
    `deadlock at ${formatTime(job.elapsed)}, with ${blocked.size} of ${plural(job.ranks.length, "rank")} blocked`,
  ];
  if (cycle.length > 0) {
    const labels = cycle.map((rank) => job.ranks[rank].label);
    const shown = cycle.length > MOST_DETAILED + 1 ? [...labels.slice(0, MOST_DETAILED), "…", labels.at(-1)] : labels;
    lines.push(`cycle: ${[...shown, labels[0]].join(" → ")}`);
  }
  lines.push(
    ...detailed.map((entry) => sentence(job, entry, stuck.get(job.ranks[entry.rank]) ?? [], cycle)),
    ...groupLines(others),
  );
  const requests = detailed.flatMap(({ rank }) => stuck.get(job.ranks[rank]) ?? []);
  return {
    deadlock: { cycle, blocked: [...blocked.values()] },
    cause: { code: "deadlock", message: lines.join("\n  "), at: detailed[0]?.at, hint: hintFor(job, requests, cycle) },
  };
}

/** What each unfinished rank is blocked on or, if it only polls, has open. */
function stuckRequests(job: Job): Map<Rank, Request[]> {
  const { patterns } = job.stateOf(Polling);
  const open = new Map<Rank, Request[]>(
    job.ranks.filter((rank) => rank.code && !rank.isOver).map((rank) => [rank, [patterns.get(rank) ?? []].flat()]),
  );
  const { receives, sends } = job.stateOf(Transport);
  for (const rank of job.ranks) {
    for (const request of [...receives.list(rank.id), ...sends.list(rank.id)]) {
      if (!request.has(Flag.complete)) open.get(request.member.rank)?.push(request);
    }
  }
  for (const request of job.stateOf(Nccl).waiting()) open.get(request.member.rank)?.push(request);
  for (const [rank, requests] of open) {
    const awaited = requests.filter(
      ({ waiter }) => waiter?.blocked === rank.main || (waiter?.blocked && rank.main.awaitsSideStrand),
    );
    if (awaited.length > 0) open.set(rank, awaited);
  }
  return open;
}

function peerOf(request: Request): Rank | undefined {
  const { member, peer } = request;
  if (request instanceof ExplainedWait && request.obstacle) return request.obstacle();
  return peer === ANY ? undefined : member.communicator.peers[peer];
}

export function describeWait(request: Request): Wait {
  return {
    kind: request.has(Flag.send) ? "send" : "receive",
    peer: peerOf(request)?.id ?? "any",
    ...(!request.inCollective && { tag: request.tag === ANY ? "any" : request.tag }),
    bytes: request.bytes.length,
    communicator: request.member.communicator.name,
  };
}

function describeRank(rank: Rank, requests: readonly Request[]): BlockedRank {
  const waitsFor = requests.map(describeWait);
  const at = rank.code?.here();
  return {
    rank: rank.id,
    ...(rank.thread > 0 && { thread: rank.label }),
    call: rank.call,
    ...(at && { at }),
    waitsFor,
  };
}

function position({ call, at }: BlockedRank): string {
  return call + inBrackets(at);
}

function sentence(job: Job, entry: BlockedRank, requests: readonly Request[], cycle: readonly number[]): string {
  const { rank, waitsFor } = entry;
  const nextInCycle = cycle[(cycle.indexOf(rank) + 1) % cycle.length];
  const wait = waitsFor.find(({ peer }) => peer === nextInCycle) ?? waitsFor[0];
  const start = `${job.ranks[rank].name} waits in ${position(entry)}`;
  if (!wait) return `${start} for a message that no rank sends`;
  const { kind, peer, tag, bytes, communicator } = wait;
  const who = peer === "any" ? "any rank" : job.ranks[peer].name;
  const request = requests[waitsFor.indexOf(wait)];
  const usual = kind === "send" ? `to receive ${formatSize(bytes)}` : "to send";
  const what = request instanceof ExplainedWait ? request.awaitedAct : usual;
  const withTag = tag === undefined ? "" : tag === "any" ? " with any tag" : ` with tag ${tag}`;
  const ended = peer !== "any" && job.ranks[peer].isOver ? `, but ${who} has finished` : "";
  const more = waitsFor.length > 1 ? ` (and for ${plural(waitsFor.length - 1, "other request")})` : "";
  return `${start} for ${who} ${what}${withTag} on ${communicator}${ended}${more}`;
}

/** "0-3, 7" for ascending ranks. */
function rankRanges(ranks: readonly number[]): string {
  const firsts = ranks.filter((rank, i) => ranks[i - 1] !== rank - 1);
  const lasts = ranks.filter((rank, i) => ranks[i + 1] !== rank + 1);
  return listSome(
    firsts.map((first, i) => (first === lasts[i] ? `${first}` : `${first}-${lasts[i]}`)),
    6,
  );
}

/** One line for all the ranks that stand at the same call. In a trace each has a line of its own, which is left out. */
function groupLines(entries: readonly BlockedRank[]): string[] {
  const byPosition = group(entries, position);
  const groups = byPosition.size > MOST_GROUPS ? group(entries, ({ call }) => call) : byPosition;
  return [...groups].map(([where, members]) => {
    const ranks = members.filter(({ thread }) => !thread).map(({ rank }) => rank);
    const threads = members.flatMap(({ thread }) => thread ?? []);
    const names = [
      ranks.length > 0 && `${ranks.length === 1 ? "rank" : "ranks"} ${rankRanges(ranks)}`,
      threads.length > 0 && `${threads.length === 1 ? "thread" : "threads"} ${listSome(threads, 6)}`,
    ];
    return `${names.filter(Boolean).join(" and ")} ${members.length === 1 ? "waits" : "wait"} in ${where}`;
  });
}

function hintFor(job: Job, requests: readonly Request[], cycle: readonly number[]): string {
  const signal = requests.find((request) => request instanceof ExplainedWait);
  if (signal) return signal.hint;
  const nearMiss = requests.map(findNearMiss).find((hint) => hint !== undefined);
  if (nearMiss) return nearMiss;
  if (cycle.length > 0 && requests.some((request) => request.has(Flag.buffered))) return DETACH_HINT;
  const { detachedBelow } = job.stateOf(Transport);
  const large = requests.find(
    (each) => each.has(Flag.send) && !each.inCollective && each.bytes.length >= detachedBelow,
  );
  if (large && cycle.length > 0) {
    const isOwn = job.settings.given(mpiOptions.detachedBelow) || job.settings.get(protocolOption) === "flow";
    const { key } = isOwn ? mpiOptions.detachedBelow : libraryOptions.eagerLimit;
    const threshold = `${formatSize(detachedBelow)} or more (${key})`;
    return `a send of ${threshold} waits for its receive; post the receive first, or use sendrecv or isend`;
  }
  if (cycle.length > 0 && requests.some((request) => request.has(Flag.synchronous))) {
    return "a synchronous send waits for its receive; post the receive first";
  }
  if (requests.some((request) => request.inCollective)) return "every rank of a communicator must call its collectives";
  return cycle.length > 0
    ? "each rank waits before it does what the next one needs; let one send first, or use sendrecv or irecv"
    : "every receive needs a send, and every large send a receive";
}

/** A hint about a message that would have matched the request, but for its tag, its communicator or its source. */
function findNearMiss(request: Request): string | undefined {
  if (request.inCollective) return undefined;
  const isSend = request.has(Flag.send);
  const { receives, sends } = request.member.communicator.transport;
  const receiver = isSend ? peerOf(request) : request.member.rank;
  const candidates = receiver && (isSend ? receives : sends).list(receiver.id);
  for (const other of candidates ?? []) {
    if (other.inCollective) continue;
    const [send, receive] = isSend ? [request, other] : [other, request];
    const differences = [
      receive.tag !== ANY &&
        receive.tag !== send.tag &&
        `has tag ${send.tag}, and the receive wants tag ${receive.tag}`,
      send.context !== receive.context &&
        `is on ${send.member.communicator.name}, and the receive on ${receive.member.communicator.name}`,
      (peerOf(receive) ?? send.member.rank) !== send.member.rank && `is not from ${peerOf(receive)?.name}`,
    ].filter(Boolean);
    if (differences.length === 1) return `${nameCall(send)} nearly matches ${nameCall(receive)}, but ${differences[0]}`;
  }
  return undefined;
}
