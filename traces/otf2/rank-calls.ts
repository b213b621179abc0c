// Turns the records of communication inside one rank's MPI calls into lines.
import type { Count } from "./caveats.ts";
import type { CollectiveCall, Collectives, Share } from "./collectives.ts";
import type { Side, Started } from "./messages.ts";
import type { Deferred } from "./output.ts";

interface OpenRequest {
  readonly number: number;
  readonly started: Side & CollectiveCall;
  readonly isSend: boolean;
}

/** A line that is written if all of `parts` are known, and one of them is kept. */
function once(parts: readonly Started[], line: () => string): Deferred {
  return (isOver) => {
    if (!isOver && parts.some(({ isKept }) => isKept === undefined)) return undefined;
    return parts.some(({ isKept }) => isKept) ? line() : "";
  };
}

/** A ready send becomes a standard one: on another machine its receive may be late. */
const modeOf = (call: string) => (/^i?ssend/.test(call) ? 1 : /^i?bsend/.test(call) ? 2 : 0);

const BUFFER_FLUSHES = new Set(["buffer_detach", "buffer_detach_c", "buffer_flush"]);

export class RankCalls {
  private readonly collectives: Collectives;
  private readonly count: Count;
  /** By the archive's id. */
  private readonly requests = new Map<string, OpenRequest>();
  private readonly freeNumbers: number[] = [];
  private numbers = 0;
  /** The calls in the order of their starts, from the first one whose communicator is not known. */
  private readonly unplaced: CollectiveCall[] = [];

  // Of the current call.
  private lines: Deferred[] = [];
  private completed: OpenRequest[] = [];
  private lastSend: Side | undefined = undefined;

  constructor(collectives: Collectives, count: Count) {
    this.collectives = collectives;
    this.count = count;
  }

  send(call: string, side: Side): void {
    this.lastSend = side;
    this.lines.push(once([side], () => `send ${side.comm} ${side.fields} ${modeOf(call)}`));
  }

  receive(side: Side): void {
    const sent = this.lastSend;
    const alone = () => `recv ${side.comm} ${side.fields}`;
    this.lastSend = undefined;
    if (!sent) {
      this.lines.push(once([side], alone));
      return;
    }
    const send = this.lines.pop() as Deferred;
    const both = () => `sendrecv ${side.comm} ${sent.fields} ${side.fields}`;
    this.lines.push(once([sent, side], () => (side.isKept ? (sent.isKept ? both() : alone()) : (send(true) ?? ""))));
  }

  startSend(call: string, id: string, side: Side): void {
    const number = this.open(id, side, true);
    this.lines.push(once([side], () => `isend ${side.comm} ${number} ${side.fields} ${modeOf(call)}`));
  }

  startReceive(id: string): void {
    const side: Side = {};
    const number = this.open(id, side, false);
    this.lines.push(once([side], () => `irecv ${side.comm} ${number} ${side.fields}`));
  }

  collective(share: Share): void {
    const call: CollectiveCall = { share };
    this.lines.push(once([call], () => `${call.action} ${share.comm.number} ${call.describe?.()}`));
    this.unplaced.push(call);
    this.placeCollectives();
  }

  startCollective(id: string): void {
    const call: CollectiveCall = {};
    const number = this.open(id, call, false);
    this.lines.push(once([call], () => `i${call.action} ${call.share?.comm.number} ${number} ${call.describe?.()}`));
    this.unplaced.push(call);
  }

  /** Without a share, it was no collective that can be replayed. */
  completeCollective(id: string, share: Share | undefined): void {
    const call = this.complete(id);
    if (call) Object.assign(call, share ? { share } : { isKept: false });
    this.placeCollectives();
  }

  /** Returns what the request started. */
  complete(id: string): OpenRequest["started"] | undefined {
    const request = this.requests.get(id);
    if (request) this.completed.push(request);
    else this.count("unstarted");
    this.requests.delete(id);
    return request?.started;
  }

  cancel(id: string): void {
    const started = this.complete(id);
    if (started) started.isKept ??= false;
  }

  /** The lines of the call that ends. */
  endCall(call: string): Deferred[] {
    const { lines, completed } = this;
    [this.lines, this.completed, this.lastSend] = [[], [], undefined];
    if (BUFFER_FLUSHES.has(call)) return [...lines, () => "buffer_flush"];
    if (completed.length === 0) return lines;
    for (const { number } of completed) this.freeNumbers.push(number);
    if (call === "request_free") return lines.concat(completed.map(forgetting));
    const action = call === "testall" ? "test" : /^(test(any|some)?|wait(any|some))$/.test(call) ? call : "wait";
    if (action !== "wait") this.count("choice");
    const line = () => {
      const kept = completed.filter(({ started }) => started.isKept).map(({ number }) => number);
      return [action, ...(action === "wait" ? [] : [kept.length]), ...kept].join(" ");
    };
    const parts = completed.map(({ started }) => started);
    return [...lines, once(parts, line)];
  }

  /** The lines that give up the requests that are still open. */
  finish(): Deferred[] {
    const open = [...this.requests.values()];
    for (const request of open) this.abandon(request);
    return open.map(forgetting);
  }

  private open(id: string, started: OpenRequest["started"], isSend: boolean): number {
    // The earlier use of this id was completed while recording was off.
    const earlier = this.requests.get(id);
    if (earlier) {
      this.abandon(earlier);
      this.lines.push(forgetting(earlier));
    }
    const number = earlier?.number ?? this.freeNumbers.pop() ?? this.numbers++;
    this.requests.set(id, { number, started, isSend });
    return number;
  }

  private abandon({ started, isSend }: OpenRequest): void {
    this.count("uncompleted");
    if (!isSend) started.isKept = false;
    this.placeCollectives();
  }

  private placeCollectives(): void {
    const { unplaced } = this;
    const unknown = unplaced.findIndex(({ share, isKept }) => !share && isKept === undefined);
    for (const call of unplaced.splice(0, unknown < 0 ? unplaced.length : unknown)) {
      if (call.share) this.collectives.add(call, call.share);
    }
  }
}

const forgetting = ({ number, started }: OpenRequest) => once([started], () => `forget ${number}`);
