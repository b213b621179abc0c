// The collectives as front ends call them. Each checks its arguments, picks an algorithm and returns its routine.
import type { Buffer } from "../buffer.ts";
import { NO_BYTES } from "../bytes.ts";
import type { Member } from "../communicator.ts";
import { checkRank } from "../point-to-point.ts";
import type { Routine } from "../rank.ts";
import * as defaults from "./algorithms/defaults.ts";
import { Collective } from "./collective.ts";
import { NO_ROOT } from "./ledger.ts";
import type { CollectiveName, Reduction } from "./signatures.ts";

function enter(member: Member, name: CollectiveName, root?: number, reduction?: Reduction): Collective {
  if (root !== undefined) checkRank(member, root, "root");
  return new Collective(member, { name, root: root ?? NO_ROOT, operator: reduction?.name }, "default");
}

const bytesOf = (buffers: readonly Buffer[]) => buffers.map((buffer) => buffer.bytes());

export function barrier(member: Member): Routine {
  return defaults.barrier(enter(member, "barrier"));
}

export function bcast(member: Member, buffer: Buffer, root: number): Routine {
  return defaults.bcast(enter(member, "bcast", root), buffer.bytes(), root);
}

/** In the reductions, `result` may be the very buffer `own`. It is absent where a rank gets no result. */
export function reduce(member: Member, own: Buffer, result: Buffer | undefined, op: Reduction, root: number): Routine {
  const c = enter(member, "reduce", root, op);
  return defaults.reduce(c, own.bytes().snapshot(), result?.bytes() ?? NO_BYTES, op, root);
}

export function allreduce(member: Member, own: Buffer, result: Buffer, op: Reduction): Routine {
  return defaults.allreduce(enter(member, "allreduce", undefined, op), own.bytes().snapshot(), result.bytes(), op);
}

export function scan(member: Member, own: Buffer, result: Buffer, op: Reduction): Routine {
  return defaults.scan(enter(member, "scan", undefined, op), own.bytes().snapshot(), result.bytes(), op, true);
}

export function exscan(member: Member, own: Buffer, result: Buffer, op: Reduction): Routine {
  return defaults.scan(enter(member, "exscan", undefined, op), own.bytes().snapshot(), result.bytes(), op, false);
}

/** `counts` are the elements of the vector that each rank gets. */
export function reduceScatter(
  member: Member,
  own: Buffer,
  result: Buffer,
  counts: readonly number[],
  op: Reduction,
): Routine {
  const lengths = counts.map((count) => count * op.unit);
  return defaults.reduceScatter(
    enter(member, "reduce_scatter", undefined, op),
    own.bytes().snapshot(),
    result.bytes(),
    lengths,
    op,
  );
}

/** `all` holds the blocks of all ranks. Like the lists of the v forms, it is absent where a rank has no use for it. */
export function gather(member: Member, own: Buffer, all: Buffer | undefined, root: number): Routine {
  return defaults.gather(enter(member, "gather", root), own.bytes(), all?.bytes() ?? NO_BYTES, root);
}

export function gatherv(member: Member, own: Buffer, blocks: readonly Buffer[] | undefined, root: number): Routine {
  return defaults.gatherv(enter(member, "gatherv", root), own.bytes(), bytesOf(blocks ?? []), root);
}

export function scatter(member: Member, all: Buffer | undefined, own: Buffer, root: number): Routine {
  return defaults.scatter(enter(member, "scatter", root), all?.bytes() ?? NO_BYTES, own.bytes(), root);
}

export function scatterv(member: Member, blocks: readonly Buffer[] | undefined, own: Buffer, root: number): Routine {
  return defaults.scatterv(enter(member, "scatterv", root), bytesOf(blocks ?? []), own.bytes(), root);
}

export function allgather(member: Member, own: Buffer, all: Buffer): Routine {
  return defaults.allgather(enter(member, "allgather"), own.bytes(), all.bytes());
}

export function allgatherv(member: Member, own: Buffer, blocks: readonly Buffer[]): Routine {
  return defaults.allgatherv(enter(member, "allgatherv"), own.bytes(), bytesOf(blocks));
}

export function alltoall(member: Member, outgoing: Buffer, incoming: Buffer): Routine {
  return defaults.alltoall(enter(member, "alltoall"), outgoing.bytes(), incoming.bytes());
}

export function alltoallv(member: Member, outgoing: readonly Buffer[], incoming: readonly Buffer[]): Routine {
  return defaults.alltoallv(enter(member, "alltoallv"), bytesOf(outgoing), bytesOf(incoming));
}
