import { type Rank, worldOf } from "../../../smpi/calls/job.ts";
import { ANY, type Pending, type Request, type Side } from "../../../smpi/calls/messages.ts";
import type { TracedCall } from "../../../smpi/calls/observers.ts";
import { envelope, FORMAT_VERSION, MODES } from "../vocabulary.ts";
import { writeCollective, writeCommunicatorCall } from "./collectives.ts";
import { writeFileCall } from "./files.ts";
import { type Field, Lines, spell } from "./lines.ts";
import { Numbering } from "./numbering.ts";
import { writeWindowCall } from "./windows.ts";

/** Turns the calls of one rank into lines. */
export class RankWriter {
  readonly lines: Lines;
  private readonly numbering: Numbering;
  private readonly rank: Rank;
  private readonly writerOf: (rank: Rank) => RankWriter;
  private isLoose = false;

  constructor(rank: Rank, writerOf: (rank: Rank) => RankWriter) {
    const { job, id, host } = rank;
    this.lines = new Lines(id);
    this.numbering = new Numbering(this.lines);
    this.rank = rank;
    this.writerOf = writerOf;
    if (rank.thread > 0) return;
    this.numbering.startWith(worldOf(job)[id]);
    this.lines.add("rtrace", FORMAT_VERSION, job.size);
    this.lines.add("host", JSON.stringify(job.cluster.platform.hosts[host].name));
  }

  note(call: TracedCall): void {
    const { lines, numbering } = this;
    numbering.forgetSpareTypes();
    switch (call.kind) {
      case "compute":
        if (call.bytes) lines.add("stream", call.flops, call.bytes, call.footprint ?? []);
        else lines.add("compute", call.flops);
        break;
      case "timed":
        lines.add("timed", call.flopsPerSecond);
        break;
      case "sleep":
      case "spin":
        lines.add(call.kind, Math.max(0, call.seconds));
        break;
      case "missing":
      case "caveat":
        lines.add(call.kind, call.count, JSON.stringify(call.text));
        break;
      case "pstate":
        lines.add("pstate", call.pstate);
        break;
      case "enter":
        lines.add("enter", numbering.nameOf(call.region));
        break;
      case "leave":
      case "join":
        lines.add(call.kind);
        break;
      case "end":
        lines.end();
        break;
      case "pack":
      case "unpack":
        lines.add(call.kind, numbering.buffer(call.buffer));
        break;
      case "send":
      case "isend": {
        const mode = MODES.findLastIndex((bit) => bit === 0 || (call.mode & bit) !== 0);
        lines.add(call.kind, numbering.memberOf(call.request.member), this.opened(call), this.side(call.side), mode);
        break;
      }
      case "recv":
      case "irecv": {
        const { kind, side, request, claimed } = call;
        if (!claimed) this.addReceive(side, request, kind, numbering.memberOf(request.member), this.opened(call));
        else {
          const name = kind === "recv" ? "mrecv" : "imrecv";
          lines.add(name, numbering.messages.close(claimed), this.opened(call), numbering.buffer(side.buffer));
        }
        break;
      }
      case "sendrecv": {
        const { outgoing, incoming, request } = call;
        this.addReceive(incoming, request, "sendrecv", numbering.memberOf(request.member), this.side(outgoing));
        break;
      }
      case "probe": {
        const { member, source, tag, found } = call;
        const about = spell([numbering.memberOf(member), envelope(source, tag)]);
        const match = found && (source === ANY || tag === ANY) ? envelope(found.source, found.tag) : [];
        lines.addPoll(`probe ${about}`, found !== undefined, spell([found ? "probe" : "iprobe", about, match]));
        break;
      }
      case "claim":
        lines.add("claim", numbering.messages.open(call.send));
        break;
      case "bufferFlush":
        lines.add("buffer_flush");
        break;
      case "wait":
        if (call.done.length > 0) lines.add("wait", this.closed(call.done));
        break;
      case "cancel":
      case "forget":
        lines.add(call.kind, numbering.requests.close(call.pending));
        break;
      case "collective":
        if (this.rank.code?.hasLooseSizes && !this.isLoose) {
          this.isLoose = true;
          lines.add("loose");
        }
        writeCollective(lines, numbering, call.member, call.collective, call.started);
        break;
      case "communicator":
        writeCommunicatorCall(lines, numbering, call.member, call.call, call.made);
        break;
      case "file":
        writeFileCall(lines, numbering, call.file, call.call);
        break;
      case "failedOpen":
        lines.add("file_open_failed", numbering.memberOf(call.member));
        break;
      case "deleteFile":
        lines.add("file_delete", JSON.stringify(call.name));
        break;
      case "window":
        writeWindowCall(lines, numbering, call.window, call.call);
        break;
      case "endpoints": {
        const [own, ...others] = call.made;
        for (const other of others) this.writerOf(other.rank).numbering.startWith(other);
        lines.add(
          "endpoints",
          numbering.memberOf(call.member),
          numbering.admit(own),
          others.map(({ rank }) => rank.id),
        );
        break;
      }
      default: {
        const others = call.others.map((each) => numbering.requests.of(each));
        const done = this.closed(call.done);
        const about = spell([call.kind, [...done, ...others].sort((a, b) => a - b)]);
        lines.addPoll(about, done.length > 0, spell([call.kind, done.length, done, others]));
      }
    }
  }

  private opened({ kind, request }: { kind: string; request: Request }): Field {
    return kind.startsWith("i") ? this.numbering.requests.open(request) : [];
  }

  private closed(done: readonly Pending[]): number[] {
    return [...new Set(done)].map((each) => this.numbering.requests.close(each));
  }

  private addReceive(side: Side, receive: Request, ...start: Field[]): void {
    if (side.peer === ANY || side.tag === ANY) this.lines.addWildcard(receive, start, this.side(side));
    else this.lines.add(start, this.side(side));
  }

  private side({ peer, tag, buffer }: Side): Field {
    return [envelope(peer, tag), this.numbering.buffer(buffer)];
  }
}
