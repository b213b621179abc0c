// What each action of SimGrid's time-independent traces asks of the MPI core.
import { Activity } from "../../smpi/activity.ts";
import { Buffer } from "../../smpi/buffer.ts";
import { type CollectiveOrder, runCollective } from "../../smpi/collectives/dispatch.ts";
import type { Reduction } from "../../smpi/collectives/signatures.ts";
import type { Member } from "../../smpi/communicator.ts";
import type { Datatype } from "../../smpi/datatypes/datatype.ts";
import { irecv, isend, recv, send, sendrecv } from "../../smpi/messages/point-to-point.ts";
import { NO_PEER } from "../../smpi/messages/request.ts";
import { SendMode } from "../../smpi/messages/transport.ts";
import type { Routine } from "../../smpi/rank.ts";
import type { Fields } from "./fields.ts";
import type { OpenRequests } from "./open-requests.ts";
import { BYTE_TYPE, DOUBLE_TYPE } from "./type-ids.ts";

/** The rank that a line is replayed for. */
export interface Replayer {
  readonly member: Member;
  readonly open: OpenRequests;
  /** Whether it is between its `init` and its `finalize`. */
  isInside: boolean;
}

export interface Action {
  /** The fields, as users are told: `x×P` is one x for each rank, `[x]` is optional and `…` is anything. */
  readonly fields: string;
  replay(f: Fields, replayer: Replayer): void;
}

const NO_EFFECT: Action = { fields: "…", replay() {} };

/** A trace does not name the operator, and holds no data to apply it to. */
function reductionOf({ size }: Datatype): Reduction {
  return { name: "", unit: size, commutative: true, combine() {} };
}

/** `flopsField` finds the flops of a reduction, which every rank computes after its part of the collective. */
function collective(
  fields: string,
  prepare: (f: Fields, member: Member) => CollectiveOrder,
  flopsField?: (f: Fields) => number,
): Action {
  return {
    fields,
    replay(f, { member }) {
      const routine = runCollective(member, prepare(f, member));
      const flops = flopsField ? f.amount(flopsField(f), "flops") : 0;
      member.rank.perform(flops === 0 ? routine : thenCompute(member, routine, flops));
    },
  };
}

function* thenCompute({ rank }: Member, routine: Routine, flops: number): Routine {
  yield* routine;
  rank.job.tracer?.note(rank, { kind: "compute", flops });
  rank.work(flops, Activity.computing);
}

function reduction(name: "allreduce" | "scan" | "exscan"): Action {
  const prepare = (f: Fields) => {
    const buffer = f.buffer(f.elements(0), 2);
    return { name, sent: buffer, received: buffer, op: reductionOf(buffer.type) };
  };
  return collective("count flops [type]", prepare, () => 1);
}

/** A negative count stands for "as many as are sent": the rank probes until it knows. */
function receiving(start: (replayer: Replayer, buffer: Buffer, source: number, tag: number) => void): Action {
  function* afterProbing(replayer: Replayer, type: Datatype, source: number, tag: number): Routine {
    const { member } = replayer;
    const size = source === NO_PEER ? 0 : (yield* member.rank.job.polling.probe(member, source, tag)).bytes.length;
    start(replayer, new Buffer(undefined, 0, Math.ceil(size / (type.size || 1)), type), source, tag);
  }
  return {
    fields: "source tag count [type]",
    replay(f, replayer) {
      if (f.fields[2] < 0) replayer.member.rank.perform(afterProbing(replayer, f.type(3), f.source(0), f.tagOrAny(1)));
      else start(replayer, f.buffer(f.elements(2), 3), f.source(0), f.tagOrAny(1));
    },
  };
}

export const ACTIONS: Readonly<Record<string, Action>> = {
  init: {
    fields: "…",
    replay(f, replayer) {
      f.defaultType = f.count > 0 ? DOUBLE_TYPE : BYTE_TYPE;
      replayer.isInside = true;
    },
  },
  finalize: {
    fields: "…",
    replay(_, replayer) {
      replayer.isInside = false;
    },
  },
  comm_size: NO_EFFECT,
  comm_dup: NO_EFFECT,
  comm_split: NO_EFFECT,
  location: NO_EFFECT,

  compute: { fields: "flops", replay: (f, { member: { rank } }) => rank.job.compute(rank, f.amount(0, "flops")) },
  sleep: {
    fields: "seconds",
    replay: (f, { member: { rank } }) => rank.job.sleep(rank, f.fields[0] < 0 ? 0 : f.amount(0, "seconds")),
  },

  send: {
    fields: "destination tag count [type]",
    replay: (f, { member }) => send(member, f.buffer(f.elements(2), 3), f.destination(0), f.tag(1)),
  },
  isend: {
    fields: "destination tag count [type]",
    replay(f, { member, open }) {
      const destination = f.destination(0);
      const tag = f.tag(1);
      const request = isend(member, f.buffer(f.elements(2), 3), destination, tag, SendMode.standard);
      open.add(member.index, destination, tag, request);
    },
  },
  recv: receiving(({ member }, buffer, source, tag) => recv(member, buffer, source, tag)),
  irecv: receiving(({ member, open }, buffer, source, tag) => {
    open.add(source, member.index, tag, irecv(member, buffer, source, tag));
  }),
  sendRecv: {
    fields: "send-count destination receive-count source [send-type] [receive-type]",
    replay(f, { member }) {
      const outgoing = { buffer: f.buffer(f.elements(0), 4), peer: f.destination(1), tag: 0 };
      sendrecv(member, outgoing, { buffer: f.buffer(f.elements(2), 5), peer: f.source(3), tag: 0 });
    },
  },
  wait: {
    fields: "source destination tag",
    replay(f, { open }) {
      if (open.wait(f.source(0), f.destination(1), f.tagOrAny(2)) || open.hasTested) return;
      f.warnOnce({
        code: "idle-wait",
        message: "this wait names no open request, so it waits for nothing",
        hint: "its fields are the sender, the receiver and the tag of an earlier isend or irecv",
      });
    },
  },
  test: {
    fields: "source destination tag",
    replay: (f, { open }) => open.test(f.source(0), f.destination(1), f.tagOrAny(2)),
  },
  waitall: { fields: "…", replay: (_, { open }) => open.waitAll() },

  barrier: collective("…", () => ({ name: "barrier" })),
  bcast: collective("count [root] [type]", (f) => ({
    name: "bcast",
    sent: f.buffer(f.elements(0), 2),
    root: f.root(1),
  })),
  reduce: collective(
    "count flops [root] [type]",
    (f, member) => {
      const sent = f.buffer(f.elements(0), 3);
      const root = f.root(2);
      return {
        name: "reduce",
        sent,
        received: member.index === root ? sent : undefined,
        op: reductionOf(sent.type),
        root,
      };
    },
    () => 1,
  ),
  allreduce: reduction("allreduce"),
  scan: reduction("scan"),
  exscan: reduction("exscan"),
  reducescatter: collective(
    "count×P flops [type]",
    (f, member) => {
      const parts = f.counts(0);
      const total = parts.reduce((a, b) => a + b);
      const [sent, received] = [total, parts[member.index]].map((count) => f.buffer(count, f.ranks + 1));
      return { name: "reduce_scatter", sent, received, parts, op: reductionOf(sent.type) };
    },
    (f) => f.ranks,
  ),
  gather: collective("send-count receive-count [root] [send-type] [receive-type]", (f, member) => {
    const root = f.root(2);
    const received = member.index === root ? f.buffer(f.elements(1) * f.ranks, 4) : undefined;
    return { name: "gather", sent: f.buffer(f.elements(0), 3), received, root };
  }),
  scatter: collective("send-count receive-count [root] [send-type] [receive-type]", (f, member) => {
    const root = f.root(2);
    const sent = member.index === root ? f.buffer(f.elements(0) * f.ranks, 3) : undefined;
    return { name: "scatter", sent, received: f.buffer(f.elements(1), 4), root };
  }),
  allgather: collective("send-count receive-count [send-type] [receive-type]", (f) => {
    return { name: "allgather", sent: f.buffer(f.elements(0), 2), received: f.buffer(f.elements(1) * f.ranks, 3) };
  }),
  alltoall: collective("send-count receive-count [send-type] [receive-type]", (f) => {
    return {
      name: "alltoall",
      sent: f.buffer(f.elements(0) * f.ranks, 2),
      received: f.buffer(f.elements(1) * f.ranks, 3),
    };
  }),
  gatherv: collective("send-count receive-count×P [root] [send-type] [receive-type]", (f, member) => {
    const root = f.root(f.ranks + 1);
    const received = member.index === root ? f.buffers(1, f.ranks + 3) : undefined;
    return { name: "gatherv", sent: f.buffer(f.elements(0), f.ranks + 2), received, root };
  }),
  scatterv: collective("send-count×P receive-count [root] [send-type] [receive-type]", (f, member) => {
    const root = f.root(f.ranks + 1);
    const sent = member.index === root ? f.buffers(0, f.ranks + 2) : undefined;
    return { name: "scatterv", sent, received: f.buffer(f.elements(f.ranks), f.ranks + 3), root };
  }),
  allgatherv: collective("send-count receive-count×P [send-type] [receive-type] [displacement×P]", (f) => {
    // Displacements, if alone, take the place of the types.
    const extra = f.count - f.ranks - 1;
    const firstType = extra > 2 && extra <= f.ranks ? f.count : f.ranks + 1;
    const displacements = extra > 2 && extra >= f.ranks ? f.counts(f.count - f.ranks) : [];
    const sent = f.buffer(f.elements(0), firstType);
    const received = f.buffers(1, firstType + 1);
    // Displacements that are not given are 0, as in SimGrid's replay.
    const ends = received.map(({ size, type }, i) => (displacements[i] ?? 0) * type.size + size);
    return { name: "allgatherv", sent, received, reach: ends.reduce((a, b) => Math.max(a, b)) };
  }),
  alltoallv: collective("send-total send-count×P receive-total receive-count×P [send-type] [receive-type]", (f) => {
    const firstType = 2 * f.ranks + 2;
    return { name: "alltoallv", sent: f.buffers(1, firstType), received: f.buffers(f.ranks + 2, firstType + 1) };
  }),
};
