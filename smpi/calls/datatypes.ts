// Buffers, datatypes and operators, and the calls that pack them.

import { plural } from "../../base/text.ts";
import { Activity } from "../common/activity.ts";
import { Mistake } from "../common/mistake.ts";
import { Buffer, blankBuffer } from "../datatypes/buffer.ts";
import { Bytes } from "../datatypes/bytes.ts";
import { BYTE } from "../datatypes/datatype.ts";
import { charge } from "../messages/packing.ts";
import type { Rank } from "../ranks/rank.ts";
import { tracerOf } from "./tracer.ts";

export { CONSTRUCTORS, type Constructor, explicitBounds, STRUCT_FIELDS, structOf } from "../datatypes/constructors.ts";
export { BYTE, basicType, Datatype, opaqueType, tooLarge, typesMatch } from "../datatypes/datatype.ts";
export { Fields, show } from "../datatypes/fields.ts";
export {
  OPERATOR_NAMES,
  type OperatorName,
  reductionFor,
  reductionOf,
  UserOperator,
} from "../datatypes/operators.ts";
export {
  arrayOf,
  ELEMENT_TYPES,
  elementTypeOf,
  mpiNameOf,
  predefinedType,
  type TypedArray,
} from "../datatypes/predefined.ts";
export { visitRuns } from "../datatypes/runs.ts";
export { Buffer, Bytes, blankBuffer };

/** MPI_Pack. Returns the position after what it wrote. */
export function pack(rank: Rank, buffer: Buffer, into: Buffer, position: number): number {
  placeOf(buffer, into, position).unpack(buffer.bytes());
  chargePacking(rank, "pack", buffer);
  return position + buffer.size;
}

/** MPI_Unpack. Returns the position after what it read. */
export function unpack(rank: Rank, from: Buffer, position: number, buffer: Buffer): number {
  buffer.unpack(placeOf(buffer, from, position).bytes());
  chargePacking(rank, "unpack", buffer);
  return position + buffer.size;
}

/** Takes the time of MPI_Pack or MPI_Unpack, which is all that a replay needs of them. */
export function chargePacking(rank: Rank, kind: "pack" | "unpack", buffer: Buffer): void {
  tracerOf(rank)?.note(rank, { kind, buffer });
  charge(rank.strand, buffer, kind === "pack" ? Activity.packing : Activity.unpacking, tracerOf(rank));
}

/** The part of a packed buffer that holds the data of `buffer`. */
function placeOf(buffer: Buffer, flat: Buffer, position: number): Buffer {
  if (!flat.isContiguous) throw new Mistake("bad-buffer", "the packed buffer is not contiguous");
  if (position + buffer.size <= flat.size) return flat.at(flat.offset + flat.type.trueLb + position, buffer.size, BYTE);
  const what = `${plural(buffer.size, "byte")} from position ${position}`;
  throw new Mistake("pack-overflow", `${what} go past the end of a packed buffer of ${flat.size}`, {
    hint: "packSize, or MPI_Pack_size, gives the bytes that each piece takes",
  });
}
