import type { Rank } from "../../../smpi/calls/job.ts";
import { ANY, Flag, NO_PEER, type Request, requestsOf } from "../../../smpi/calls/messages.ts";
import type { TracedCall, TracedStep } from "../../../smpi/calls/observers.ts";
import { ANY_SOURCE } from "../fields.ts";
import { TYPE_OF_SIZE } from "../type-ids.ts";
import { type CollectiveLines, LARGEST_COUNT } from "./collectives.ts";
import type { Losses } from "./losses.ts";

/** What the writers of all ranks share. */
export interface Export {
  noteMissing(count: number, calls: string): void;
  /** A send of fewer bytes than this returns at once. */
  readonly detachedBelow: number;
  readonly losses: Losses;
  readonly collectives: CollectiveLines;
  /**
   * By send. Each message of a sender has a tag of its own. That keeps communicators apart, ties a receive to the
   * message that it got, and lets a wait name exactly one request.
   */
  readonly tags: WeakMap<Request, number>;
}

type Verb = "send" | "isend" | "recv" | "irecv" | "wait";

/** A line about a request. What it says is known once the request is matched, or cancelled. */
interface MessageLine {
  readonly verb: Verb;
  readonly request: Request;
}

const LARGEST_ELEMENT = 32;
/** Tags go up to this, which no message has, and start again. */
const UNUSED_TAG = 2 ** 30;

/**
 * SimGrid's counts have 32 bits, so a large message is rounded up to larger elements. But it also compares a size
 * with its threshold in 32 bits, and a message that would then pass for a small one must go in pieces.
 */
function cut(bytes: number, detachedBelow: number): { pieces: number; count: number; unit: number } {
  const count = Math.ceil(bytes / LARGEST_ELEMENT);
  if (bytes > LARGEST_COUNT && count <= LARGEST_COUNT && ((count * LARGEST_ELEMENT) | 0) >= detachedBelow) {
    return { pieces: 1, count, unit: LARGEST_ELEMENT };
  }
  const pieces = Math.max(1, Math.ceil(bytes / LARGEST_COUNT));
  return { pieces, count: Math.ceil(bytes / pieces), unit: 1 };
}

/** Turns the calls of one rank into lines. */
export class RankWriter {
  private readonly rank: Rank;
  private readonly shared: Export;
  private lines: (string | MessageLine)[] = ["init"];
  private sends = 0;
  /** The requests that a `waitall` would take. */
  private readonly open = new Set<Request>();
  /** Whether it would also take a large buffered send, which nothing but the rank's end may wait for. */
  private hasBuffered = false;
  /** Those whose wait is not written yet: what the rank does while it waits, such as unpacking, comes first. */
  private awaited: Request[] = [];
  private readonly cancelled = new WeakSet<Request>();
  /** The last collective that has a line of its own, and whose messages are therefore not written. */
  private whole = { context: -1, tag: -1 };
  /** The send of the sendrecv that it is in. */
  private outgoing: Request | undefined = undefined;

  constructor(rank: Rank, shared: Export) {
    this.rank = rank;
    this.shared = shared;
  }

  /** The lines that are settled. */
  take(): string {
    const isOpen = (line: string | MessageLine) =>
      typeof line !== "string" && !line.request.match && !this.cancelled.has(line.request);
    const { lines } = this;
    const firstOpen = lines.findIndex(isOpen);
    this.lines = firstOpen < 0 ? [] : lines.splice(firstOpen);
    return lines.map((line) => this.textOf(line, false)).join("");
  }

  /** The rest. If the run is stuck, what is unmatched stays in, so that a replay is stuck too. */
  takeLast(isStuck: boolean): string {
    this.addWaits();
    if ((this.open.size > 0 || this.hasBuffered) && this.rank.isOver) this.add("waitall");
    // A replay refuses a rank without a finalize. With one, it might finish where the run failed.
    if (this.rank.job.ending?.status !== "failed" || this.rank.isOver) this.add("finalize");
    return this.lines.map((line) => this.textOf(line, isStuck)).join("");
  }

  note(call: TracedCall): void {
    const { losses, collectives } = this.shared;
    switch (call.kind) {
      case "compute":
        this.add(`compute ${call.flops}`);
        if (call.bytes) losses.add("bytes");
        break;
      case "sleep":
        if (call.seconds > 0) this.add(`sleep ${call.seconds}`);
        break;
      case "timed":
        losses.add("timed");
        break;
      case "missing":
        this.shared.noteMissing(call.count, call.text);
        break;
      case "pstate": {
        const { speeds, pstate } = this.rank.job.cluster.platform.hosts[this.rank.host];
        if (speeds[call.pstate] !== speeds[pstate]) losses.refuse("a change of pstate");
        break;
      }
      case "enter":
        losses.add("regions");
        break;
      case "send":
      case "isend":
        this.addSend(call.kind, call.request);
        break;
      case "recv":
      case "irecv":
        this.addReceive(call.kind, call.request);
        break;
      case "sendrecv":
        // Without a send, it was a copy within the rank.
        if (!this.outgoing) break;
        this.addReceive("irecv", call.request);
        this.awaited.push(call.request, this.outgoing);
        this.outgoing = undefined;
        break;
      case "cancel":
        for (const request of requestsOf(call.pending)) {
          this.cancelled.add(request);
          this.open.delete(request);
        }
        break;
      case "bufferFlush":
        for (const request of call.awaited) {
          this.open.add(request);
          this.awaited.push(request);
        }
        break;
      case "forget":
        losses.add("unawaited");
        break;
      case "collective": {
        const { member, collective, started } = call;
        const line = started ? undefined : collectives.lineOf(member, collective);
        if (line) {
          this.add(line);
          this.whole = { context: member.communicator.context + 1, tag: member.collectives };
        } else if (started && collective.name === "barrier") {
          // Rank 0 answers the others while it goes on with its own calls, which no sequence of lines can do.
          losses.refuse("a non-blocking barrier");
        } else if (started?.requests.some((request) => request.has(Flag.strand))) {
          losses.refuse(
            "a non-blocking collective with a chosen algorithm",
            "write an .rtrace file instead, or add --cfg timing:simgrid and choose no algorithm",
          );
        } else if (member.index === 0 && !member.communicator.bridge?.first) {
          losses.add("collectives");
        }
        break;
      }
      case "endpoints":
        if (call.made.length > 1) losses.refuse("threads");
        break;
      case "window":
        losses.refuse("one-sided communication");
        break;
      case "file":
      case "failedOpen":
      case "deleteFile":
        losses.refuse("calls on files");
        break;
      case "probe":
        losses.add("polls");
        break;
      default:
        if (!("done" in call)) break;
        if (call.kind.startsWith("test")) losses.add("polls");
        else if ("others" in call && call.others.length + call.done.length > 1) losses.add("choices");
        for (const request of call.done.flatMap(requestsOf)) this.awaited.push(request);
    }
  }

  noteStep(step: TracedStep): void {
    if (step.kind === "pause") {
      this.add(`sleep ${step.seconds}`);
    } else if (step.kind === "work") {
      if (step.flops === 0) return;
      const unfinished = this.awaited.filter((request) => !request.has(Flag.complete));
      this.awaited = this.awaited.filter((request) => request.has(Flag.complete));
      this.add(`compute ${step.flops}`);
      this.awaited = unfinished;
    } else {
      const { kind, request } = step;
      if (request.context === this.whole.context && request.tag === this.whole.tag) return;
      // The barrier that an option adds at the end belongs to the options of a replay.
      if (request.inCollective && request.call === "finalize") return;
      if (kind === "meeting") this.shared.losses.refuse("a collective of NCCL that is not a blocking one of all ranks");
      else if (kind === "wait") this.awaited.push(request);
      else if (kind === "irecv") this.addReceive(kind, request);
      else this.addSend(kind, request);
      if (!request.inCollective) this.outgoing = kind === "isend" ? request : undefined;
    }
  }

  private add(line: string | MessageLine): void {
    if (this.awaited.length > 0) this.addWaits();
    this.lines.push(line);
  }

  private addWaits(): void {
    const requests = this.awaited.filter((request) => this.open.delete(request));
    this.awaited = [];
    if (requests.length > 1 && this.open.size === 0 && !this.hasBuffered) this.lines.push("waitall");
    else for (const request of requests) this.lines.push({ verb: "wait", request });
  }

  private addSend(verb: "send" | "isend", request: Request): void {
    if (request.peer === NO_PEER) return;
    const { losses, tags } = this.shared;
    const isSmall = request.bytes.length < this.shared.detachedBelow;
    tags.set(request, this.sends++ % UNUSED_TAG);
    if (request.has(Flag.synchronous) && isSmall) {
      losses.refuse("a synchronous send below smpi/send-is-detached-thresh");
    }
    if (isSmall || !request.has(Flag.buffered)) {
      this.addMessage(verb, request);
      return;
    }
    losses.add("unawaited");
    this.add({ verb: "isend", request });
    this.hasBuffered = true;
  }

  private addReceive(verb: "recv" | "irecv", request: Request): void {
    if (request.peer === NO_PEER) return;
    if (request.source === ANY) this.shared.losses.add("wildcards");
    this.addMessage(verb, request);
  }

  private addMessage(verb: Verb, request: Request): void {
    this.add({ verb, request });
    if (verb === "isend" || verb === "irecv") this.open.add(request);
  }

  private textOf(line: string | MessageLine, isStuck: boolean): string {
    const { id } = this.rank;
    if (typeof line === "string") return `${id} ${line}\n`;
    const { verb, request } = line;
    const { losses, tags } = this.shared;
    if (this.cancelled.has(request)) return "";
    if (!request.match && !isStuck) {
      if (verb !== "wait") losses.add("unmatched");
      return "";
    }
    const isSend = request.has(Flag.send);
    const send = isSend ? request : request.match;
    const peer = request.match?.member.rank.id ?? request.member.communicator.peers[request.peer]?.id ?? ANY_SOURCE;
    const tag = (send && tags.get(send)) ?? UNUSED_TAG;

    const { pieces, count, unit } = cut((send ?? request).bytes.length, this.shared.detachedBelow);
    if (pieces > 1 && isSend && verb !== "wait") losses.add("huge");
    if (verb === "wait") return `${id} wait ${isSend ? `${id} ${peer}` : `${peer} ${id}`} ${tag}\n`.repeat(pieces);
    return `${id} ${verb} ${peer} ${tag} ${count} ${TYPE_OF_SIZE[unit]}\n`.repeat(pieces);
  }
}
