// The collectives as front ends call them. Each checks its arguments, picks an algorithm and returns its routine.
import type { Buffer } from "../buffer.ts";
import { NO_BYTES } from "../bytes.ts";
import type { Member } from "../communicator.ts";
import { checkRank } from "../point-to-point.ts";
import type { Routine } from "../rank.ts";
import { Collective } from "./collective.ts";
import { NO_ROOT } from "./ledger.ts";
import { Blocks, equalBlocks, NO_BLOCKS } from "./parts/blocks.ts";
import { reductionShape, type Shape, shapeOf } from "./shape.ts";
import type { Algorithm, CollectiveName, Reduction } from "./signatures.ts";

function choose<Name extends CollectiveName>({ rank: { job } }: Member, name: Name, shape: Shape): Algorithm<Name> {
  return job.selection.choose(name, shape, job.warn);
}

function enter(member: Member, name: CollectiveName, algorithm: string, root?: number, op?: Reduction): Collective {
  if (root !== undefined) checkRank(member, root, "root");
  return Collective.enter(member, { name, root: root ?? NO_ROOT, operator: op?.name }, algorithm);
}

const sizeOf = (member: Member) => member.communicator.ranks.length;
const split = (all: Buffer, member: Member) => equalBlocks(all.bytes(), sizeOf(member), all.type.size);

function list(buffers: readonly Buffer[] | undefined, reach?: number) {
  if (buffers === undefined) return NO_BLOCKS;
  return new Blocks(
    buffers.map((buffer) => buffer.bytes()),
    buffers[0].type.size,
    reach,
  );
}

export function barrier(member: Member): Routine {
  const { name, run } = choose(member, "barrier", shapeOf(sizeOf(member)));
  return run(enter(member, "barrier", name));
}

export function bcast(member: Member, buffer: Buffer, root: number): Routine {
  const unit = buffer.type.size || 1;
  const { name, run } = choose(member, "bcast", shapeOf(sizeOf(member), buffer.size, unit));
  return run(enter(member, "bcast", name, root), buffer.bytes(), unit, root);
}

/** In the reductions, `result` may be the very buffer `own`. It is absent where a rank gets no result. */
export function reduce(member: Member, own: Buffer, result: Buffer | undefined, op: Reduction, root: number): Routine {
  const { name, run } = choose(member, "reduce", reductionShape(sizeOf(member), own.size, op, root));
  return run(enter(member, "reduce", name, root, op), own.bytes().snapshot(), result?.bytes() ?? NO_BYTES, op, root);
}

function rootless(kind: "allreduce" | "scan" | "exscan", member: Member, own: Buffer, result: Buffer, op: Reduction) {
  const { name, run } = choose(member, kind, reductionShape(sizeOf(member), own.size, op));
  return run(enter(member, kind, name, undefined, op), own.bytes().snapshot(), result.bytes(), op);
}

export function allreduce(member: Member, own: Buffer, result: Buffer, op: Reduction): Routine {
  return rootless("allreduce", member, own, result, op);
}

export function scan(member: Member, own: Buffer, result: Buffer, op: Reduction): Routine {
  return rootless("scan", member, own, result, op);
}

export function exscan(member: Member, own: Buffer, result: Buffer, op: Reduction): Routine {
  return rootless("exscan", member, own, result, op);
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
  const uneven = counts.some((count) => count !== counts[0]);
  const { name, run } = choose(member, "reduce_scatter", reductionShape(sizeOf(member), own.size, op, 0, uneven));
  return run(enter(member, "reduce_scatter", name, undefined, op), own.bytes().snapshot(), result.bytes(), lengths, op);
}

/** `all` holds the blocks of all ranks. Like the lists of the v forms, it is absent where a rank has no use for it. */
export function gather(member: Member, own: Buffer, all: Buffer | undefined, root: number): Routine {
  const blocks = all ? split(all, member) : NO_BLOCKS;
  const { name, run } = choose(member, "gather", shapeOf(sizeOf(member), all ? blocks.at(0).length : own.size));
  return run(enter(member, "gather", name, root), own.bytes(), blocks, root);
}

export function gatherv(member: Member, own: Buffer, blocks: readonly Buffer[] | undefined, root: number): Routine {
  const { name, run } = choose(member, "gatherv", shapeOf(sizeOf(member)));
  return run(enter(member, "gatherv", name, root), own.bytes(), list(blocks), root);
}

export function scatter(member: Member, all: Buffer | undefined, own: Buffer, root: number): Routine {
  const blocks = all ? split(all, member) : NO_BLOCKS;
  const { name, run } = choose(member, "scatter", shapeOf(sizeOf(member), all ? blocks.at(0).length : own.size));
  return run(enter(member, "scatter", name, root), blocks, own.bytes(), root);
}

export function scatterv(member: Member, blocks: readonly Buffer[] | undefined, own: Buffer, root: number): Routine {
  const { name, run } = choose(member, "scatterv", shapeOf(sizeOf(member)));
  return run(enter(member, "scatterv", name, root), list(blocks), own.bytes(), root);
}

export function allgather(member: Member, own: Buffer, all: Buffer): Routine {
  const blocks = split(all, member);
  const { name, run } = choose(member, "allgather", shapeOf(sizeOf(member), blocks.at(0).length));
  return run(enter(member, "allgather", name), own.bytes(), blocks);
}

export function allgatherv(member: Member, own: Buffer, blocks: readonly Buffer[]): Routine {
  return allgatherBlocks(member, own, list(blocks));
}

/** An allgatherv of size-only blocks at `displacements`, in elements. Those not given are 0, as in SimGrid's replay. */
export function placedAllgatherv(
  member: Member,
  own: Buffer,
  blocks: readonly Buffer[],
  displacements: readonly number[],
): Routine {
  const reach = blocks.reduce((end, { size, type }, i) => Math.max(end, (displacements[i] ?? 0) * type.size + size), 0);
  return allgatherBlocks(member, own, list(blocks, reach));
}

function allgatherBlocks(member: Member, own: Buffer, blocks: Blocks): Routine {
  const size = sizeOf(member);
  const { name, run } = choose(member, "allgatherv", shapeOf(size, blocks.span(0, size), blocks.unit));
  return run(enter(member, "allgatherv", name), own.bytes(), blocks);
}

/** In both forms, what is received may overwrite what is sent. */
export function alltoall(member: Member, outgoing: Buffer, incoming: Buffer): Routine {
  const size = sizeOf(member);
  const sent = equalBlocks(outgoing.bytes().snapshot(), size, outgoing.type.size);
  const { name, run } = choose(member, "alltoall", shapeOf(size, sent.at(0).length));
  return run(enter(member, "alltoall", name), sent, split(incoming, member));
}

export function alltoallv(member: Member, outgoing: readonly Buffer[], incoming: readonly Buffer[]): Routine {
  const sent = outgoing.map((buffer) => buffer.bytes().snapshot());
  const { name, run } = choose(member, "alltoallv", shapeOf(sizeOf(member)));
  return run(enter(member, "alltoallv", name), new Blocks(sent, outgoing[0].type.size), list(incoming));
}
