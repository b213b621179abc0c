import type { Buffer } from "../../smpi/buffer.ts";
import type { CollectiveOrder } from "../../smpi/collectives/dispatch.ts";
import type { Member } from "../../smpi/communicator.ts";
import type { Making } from "../../smpi/communicators/making.ts";
import { BYTE, type Datatype } from "../../smpi/datatypes/datatype.ts";
import { mpiNameOf } from "../../smpi/datatypes/predefined.ts";
import { ANY } from "../../smpi/messages/match-queue.ts";
import type { Side } from "../../smpi/messages/point-to-point.ts";
import type { Request } from "../../smpi/messages/request.ts";
import type { Rank } from "../../smpi/rank.ts";
import type { Pending, TracedCall, WindowCall } from "../../smpi/tracer.ts";
import type { WindowMember } from "../../smpi/windows/window.ts";
import { FileWriter } from "./file-writer.ts";
import { Numbers } from "./numbers.ts";
import { COLLECTIVES, FORMAT_VERSION, LISTINGS, MODES, NONE, nameOfAccess, toRuns } from "./vocabulary.ts";

type Field = number | string | readonly Field[];

/** A line that waits to hear what its wildcard matched. */
interface Wildcard {
  readonly text: string;
  readonly receive: Request;
}

/** Past this many, numbers of types and names are given out again, so that a reader's tables stay small. */
const MOST_NUMBERS = 4096;

const spell = (field: Field): string =>
  typeof field === "object" ? field.map(spell).filter(Boolean).join(" ") : String(field);
const idsOf = (ranks: readonly Rank[]) => toRuns(ranks.map(({ id }) => id));

/** Turns the calls of one rank into lines. */
export class RankWriter {
  private readonly rank: Rank;
  private readonly writerOf: (rank: Rank) => RankWriter;
  private lines: (string | Wildcard)[] = [];
  private count = 0;
  private readonly communicators = new WeakMap<Member, number>();
  private communicatorCount = 1;
  private readonly types = new Map<Datatype, number>();
  private readonly names = new Map<string, number>();
  readonly requests = new Numbers<Pending>();
  private readonly messages = new Numbers<Request>();
  private readonly windows = new Numbers<WindowMember>();
  private readonly files: FileWriter = new FileWriter(this);
  /** Failed polls in a row. If the same poll then succeeds they are dropped: a replay polls as often as it has to. */
  private failures: { readonly about: string; readonly text: string; count: number } | undefined = undefined;
  private isLoose = false;

  constructor(rank: Rank, writerOf: (rank: Rank) => RankWriter) {
    const { job, id, host } = rank;
    this.rank = rank;
    this.writerOf = writerOf;
    if (rank.thread > 0) return;
    this.communicators.set(job.world[id], 0);
    this.add("rtrace", FORMAT_VERSION, job.world.length);
    this.add("host", JSON.stringify(job.platform.hosts[host].name));
  }

  /** The lines that are settled, or at the end all. */
  take(isLast: boolean): string {
    const { lines } = this;
    const open = isLast ? -1 : lines.findIndex((line) => typeof line !== "string" && !line.receive.match);
    this.lines = open < 0 ? [] : lines.splice(open);
    const textOf = (line: string | Wildcard) => {
      if (typeof line === "string") return `${this.rank.id} ${line}\n`;
      const { match } = line.receive;
      return `${this.rank.id} ${line.text}${match ? ` ${match.source} ${match.tag}` : ""}\n`;
    };
    return lines.map(textOf).join("");
  }

  breakOff(): void {
    if (this.failures) this.failures.count = 1;
    this.add("caveat", 1, JSON.stringify("of the ranks had not finished when the recorded run stopped"));
    this.add("end", this.count);
  }

  note(call: TracedCall): void {
    if (this.types.size > MOST_NUMBERS) this.types.clear();
    switch (call.kind) {
      case "compute":
        this.add("compute", call.flops);
        break;
      case "sleep":
      case "spin":
        this.add(call.kind, Math.max(0, call.seconds));
        break;
      case "pstate":
        this.add("pstate", call.pstate);
        break;
      case "enter":
        this.add("enter", this.nameOf(call.region));
        break;
      case "leave":
      case "join":
        this.add(call.kind);
        break;
      case "end":
        this.settlePolls();
        this.add("end", this.count);
        break;
      case "pack":
      case "unpack":
        this.add(call.kind, this.buffer(call.buffer));
        break;
      case "send":
      case "isend": {
        const mode = MODES.findLastIndex((bit) => bit === 0 || (call.mode & bit) !== 0);
        this.add(call.kind, this.memberOf(call.request.member), this.opened(call), this.side(call.side), mode);
        break;
      }
      case "recv":
      case "irecv":
        if (call.claimed) {
          const name = call.kind === "recv" ? "mrecv" : "imrecv";
          this.add(name, this.messages.close(call.claimed), this.opened(call), this.buffer(call.side.buffer));
        } else {
          this.addReceive(call.side, call.request, call.kind, this.memberOf(call.request.member), this.opened(call));
        }
        break;
      case "sendrecv":
        this.addReceive(
          call.incoming,
          call.request,
          "sendrecv",
          this.memberOf(call.request.member),
          this.side(call.outgoing),
        );
        break;
      case "probe": {
        const { member, source, tag } = call.pattern;
        const about = spell([this.memberOf(member), source, tag]);
        const match = call.found && (source === ANY || tag === ANY) ? [call.found.source, call.found.tag] : [];
        this.addPoll(
          `probe ${about}`,
          call.found !== undefined,
          spell([call.found ? "probe" : "iprobe", about, match]),
        );
        break;
      }
      case "claim":
        this.add("claim", this.messages.open(call.send));
        break;
      case "wait":
        if (call.done.length > 0)
          this.add(
            "wait",
            [...new Set(call.done)].map((each) => this.requests.close(each)),
          );
        break;
      case "cancel":
      case "forget":
        this.add(call.kind, this.requests.close(call.pending));
        break;
      case "collective":
        this.addCollective(call.member, call.order, call.started);
        break;
      case "communicator":
        this.addCommunicator(call.member, call.making, call.made);
        break;
      case "file":
        for (const line of this.files.linesOf(call.file, call.call)) this.add(line);
        break;
      case "failedOpen":
        this.add("file_open_failed", this.memberOf(call.member));
        break;
      case "deleteFile":
        this.add("file_delete", JSON.stringify(call.name));
        break;
      case "window":
        this.addWindowCall(call.window, call.call);
        break;
      case "endpoints": {
        const [own, ...others] = call.made;
        for (const other of others) this.writerOf(other.rank).communicators.set(other, 0);
        this.add(
          "endpoints",
          this.memberOf(call.member),
          this.admit(own),
          others.map(({ rank }) => rank.id),
        );
        break;
      }
      default: {
        const others = call.others.map((each) => this.requests.of(each));
        const done = [...new Set(call.done)].map((each) => this.requests.close(each));
        const about = spell([call.kind, [...done, ...others].sort((a, b) => a - b)]);
        this.addPoll(about, done.length > 0, spell([call.kind, done.length, done, others]));
      }
    }
  }

  private add(...fields: Field[]): void {
    this.push(spell(fields));
  }

  private push(line: string | Wildcard): void {
    this.settlePolls();
    this.lines.push(line);
    this.count++;
  }

  private addPoll(about: string, succeeded: boolean, text: string): void {
    if (this.failures?.about !== about) this.settlePolls();
    if (succeeded) {
      this.failures = undefined;
      this.push(text);
    } else {
      this.failures ??= { about, text, count: 0 };
      this.failures.count++;
    }
  }

  private settlePolls(): void {
    const { failures } = this;
    this.failures = undefined;
    for (let i = 0; failures && i < failures.count; i++) this.push(failures.text);
  }

  private opened({ kind, request }: { kind: string; request: Request }): Field {
    return kind.startsWith("i") ? this.requests.open(request) : [];
  }

  private addReceive(side: Side, receive: Request, ...start: Field[]): void {
    const text = spell([start, this.side(side)]);
    this.push(side.peer === ANY || side.tag === ANY ? { text, receive } : text);
  }

  private side({ peer, tag, buffer }: Side): Field {
    return [peer, tag, this.buffer(buffer)];
  }

  private buffer(buffer: Buffer | undefined): Field {
    return buffer ? [buffer.count, this.typeOf(buffer.type)] : [NONE, NONE];
  }

  private list(buffers: readonly Buffer[] = []): Field {
    const types = buffers.map(({ type }) => this.typeOf(type));
    const isMixed = types.some((type) => type !== types[0]);
    return [buffers.length, isMixed ? NONE : (types[0] ?? 0), buffers.map(({ count }) => count), isMixed ? types : []];
  }

  private addCollective(member: Member, order: CollectiveOrder, started: Pending | undefined): void {
    const layout = COLLECTIVES[order.name];
    const buffers = (side: "sent" | "received") => {
      if (layout[side] === "LIST") return this.list(order[side] as Buffer[] | undefined);
      return layout[side] ? this.buffer(order[side] as Buffer | undefined) : [];
    };
    if (this.rank.code?.hasLooseSizes && !this.isLoose) {
      this.isLoose = true;
      this.add("loose");
    }
    this.add(
      `${started ? "i" : ""}${order.name}`,
      this.memberOf(member),
      started ? this.requests.open(started) : [],
      order.root ?? [],
      layout.reduces ? Number(order.op?.commutative) : [],
      buffers("sent"),
      buffers("received"),
      order.parts ?? order.reach ?? [],
    );
  }

  private addCommunicator(member: Member, making: Making, made: Member | undefined): void {
    const start = [this.memberOf(member), made ? this.admit(made) : NONE];
    const flags = (values: readonly boolean[]) => values.map(Number);
    switch (making.how) {
      case "byHost":
        this.add(
          "caveat",
          1,
          JSON.stringify("of the calls split a communicator by host, which keeps the recorded placement's groups"),
        );
        if (making.key === undefined) this.add("group", start, idsOf(made?.communicator.ranks ?? []));
        else this.add("split", start, made ? this.rank.host : NONE, making.key);
        break;
      case "given":
        this.add("group", start, idsOf(making.communicator.ranks));
        break;
      case "split":
        this.add("split", start, making.color ?? NONE, making.key);
        break;
      case "create":
        this.add("create", start, idsOf(making.group.ranks));
        break;
      case "cartesian":
        this.add("cartesian", start, making.dims, flags(making.periodic));
        break;
      case "sub":
        this.add("sub", start, flags(making.keep));
        break;
      case "graph":
        this.add("graph", start, making.sources.length, making.sources, making.destinations);
        break;
      case "intercommunicator": {
        const { leader, contact } = making;
        this.add(
          "intercommunicator",
          start,
          leader,
          contact ? [this.memberOf(contact.via), contact.remoteLeader, contact.tag] : [0, 0, 0],
        );
        break;
      }
      case "merge":
        this.add("merge", start, Number(making.isHigh));
        break;
      case "dup":
      case "idup":
        this.add(making.how, start);
    }
  }

  private addWindowCall(window: WindowMember, call: WindowCall): void {
    const number = call.how === "create" ? this.windows.open(window) : this.windows.of(window);
    const start = [`win_${call.how}`, number];
    switch (call.how) {
      case "create":
        this.add("win_create", this.memberOf(call.parent), number);
        break;
      case "access": {
        const { target, layout, sent, result, hasRequest } = call.access;
        const request = hasRequest ? this.requests.open(call.started.requests[0]) : NONE;
        const buffers = [layout, sent, result].map((buffer) => (buffer ? this.buffer(buffer) : []));
        this.add(nameOfAccess(call.access), number, request, target, buffers);
        break;
      }
      case "test":
        this.addPoll(spell(start), call.succeeded, spell([start, Number(call.succeeded)]));
        break;
      case "post":
      case "start":
        this.add(start, Number(call.isUnchecked), idsOf(call.group.ranks));
        break;
      case "fence":
        this.add(start, Number(call.isFirst), Number(call.isLast));
        break;
      case "lock":
      case "flush":
        this.add(start, call.target, Number(call.how === "lock" ? call.isExclusive : call.isLocal));
        break;
      default:
        this.add(start, call.how === "unlock" ? call.target : []);
        if (call.how === "free") this.windows.close(window);
    }
  }

  private admit(member: Member): number {
    this.communicators.set(member, this.communicatorCount);
    return this.communicatorCount++;
  }

  /** Only a rank's communicator of itself alone is made without a call. */
  memberOf(member: Member): number {
    const known = this.communicators.get(member);
    if (known !== undefined) return known;
    const number = this.admit(member);
    this.add("group", 0, number, idsOf(member.communicator.ranks));
    return number;
  }

  private nameOf(region: string): number {
    const known = this.names.get(region);
    if (known !== undefined) return known;
    if (this.names.size > MOST_NUMBERS) this.names.clear();
    this.add("name", this.names.size, JSON.stringify(region));
    return this.names.set(region, this.names.size).size - 1;
  }

  typeOf(type: Datatype): number {
    const known = type === BYTE ? 0 : this.types.get(type);
    if (known !== undefined) return known;
    const name = mpiNameOf(type);
    const parts = name
      ? []
      : type.parts.map((part) => [part.offset, part.count, part.stride, part.blockLength, this.typeOf(part.type)]);
    const number = this.types.size + 1;
    this.types.set(type, number);
    if (name) this.add("predefined", number, JSON.stringify(name));
    else if (type.format) this.add("opaque", number, type.size);
    else this.add("parts", number, LISTINGS.indexOf(type.listing), type.lb, type.extent, parts);
    return number;
  }
}
