// Moving data between a buffer and a message, at the cost of the rank's processor.
import { Activity } from "../common/activity.ts";
import type { Buffer } from "../datatypes/buffer.ts";
import type { Bytes } from "../datatypes/bytes.ts";
import type { Strand } from "../ranks/strand.ts";
import type { Member } from "./communicator.ts";
import type { StepTracer } from "./steps.ts";

/** Has the strand work for as long as its host takes to pack or to unpack the buffer. */
export function charge(strand: Strand, buffer: Buffer, activity: Activity, steps?: StepTracer, message?: number): void {
  const { rank } = strand;
  const seconds = rank.overheads.packing(buffer);
  steps?.noteStep(rank, { kind: "work", flops: rank.job.cluster.cpu.flopsIn(rank.host, seconds) });
  copyFor(strand, seconds, buffer.size, activity, message);
}

/** The packing model gives the `seconds` of a rank alone, so the memory slows it only when others use it too. */
export function copyFor(strand: Strand, seconds: number, bytes: number, activity: Activity, message?: number): void {
  const { job, host, workingSet } = strand.rank;
  const { cpu, memory, scaling } = job.cluster;
  const alone = seconds / Math.max(scaling.speed, scaling.memory);
  const load = memory ? Math.min(alone, memory.loadOfCopy(host, bytes, workingSet)) : 0;
  strand.pass(cpu.flopsIn(host, seconds), load, 0, activity, message);
}

/** The bytes that a buffer sends. Packing them, if they need it, joins the agenda of the rank's strand. */
export function packed({ rank, communicator }: Member, buffer: Buffer): Bytes {
  if (!buffer.isContiguous) charge(rank.strand, buffer, Activity.packing, communicator.transport.steps);
  return buffer.bytes();
}

/** Ends a receive into `buffer.room()`, of which `received` is the part that was filled. */
export function unpackReceived(
  member: Member,
  buffer: Buffer,
  received: Bytes,
  strand = member.rank.strand,
  message?: number,
): void {
  if (buffer.isDirect || received.length === 0) return;
  buffer.unpack(received);
  if (buffer.isContiguous) return;
  const items =
    received.length === buffer.size ? buffer : buffer.items(0, Math.ceil(received.length / buffer.type.size));
  charge(strand, items, Activity.unpacking, member.communicator.transport.steps, message);
}
