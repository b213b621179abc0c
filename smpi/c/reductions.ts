// Turns an operator and a datatype into what the core combines data with.
import type { Reduction } from "../calls/collectives.ts";
import { type Datatype, OPERATOR_NAMES, type OperatorName, predefinedType, reductionOf } from "../calls/datatypes.ts";
import { DATATYPES } from "./abi/constants.ts";
import { MpiError } from "./abi/errors.ts";
import { Signature } from "./callbacks.ts";
import type { COperator } from "./objects/operators.ts";
import type { Process } from "./objects/process.ts";
import { bufferOf, type CType, predefinedCType } from "./objects/types.ts";

/** A function that takes an int finds it at the start of the longer count. */
const USER_FUNCTION = new Signature("void *in, void *inout, MPI_Count *length, MPI_Datatype *type");

/** Has the program combine packed data: `apply` gets two arrays of `type` in its memory, and their count. */
function inProgram(
  { guest, scratch }: Process,
  type: CType,
  apply: (lower: number, higher: number, count: number) => void,
): Reduction["combine"] {
  const { size, extent, trueLb, trueExtent } = type.type;
  return (lower, higher) => {
    if (higher.length === 0) return;
    const count = higher.length / size;
    const last = (count - 1) * extent;
    const start = trueLb + Math.min(0, last);
    // The arrays keep the alignment of address 0, wherever their first byte is.
    const room = 16 * Math.ceil((trueExtent + Math.abs(last)) / 16 + 1);
    const block = scratch.take(2 * room);
    const origin = block.address - 16 * Math.floor(start / 16);
    const [from, into] = [origin, origin + room].map((address) => bufferOf(guest, address, count, type));
    from.unpack(lower);
    into.unpack(higher);
    apply(from.offset, into.offset, count);
    higher.copyFrom(into.bytes());
    scratch.giveBack(block);
  };
}

/** The standard allows no operator on the first, and no logical one on the others. Real libraries allow all. */
const PLAIN_INTEGERS: Readonly<Record<string, string>> = {
  MPI_CHAR: "MPI_SIGNED_CHAR",
  ...{ MPI_AINT: "MPI_LONG", MPI_COUNT: "MPI_LONG", MPI_OFFSET: "MPI_LONG" },
};

const isLongDouble = ({ parts, format }: Datatype) =>
  /^float(80|128)$/.test((parts[0]?.type.format ?? format)?.scalar ?? "");

export function reductionFor(p: Process, operator: COperator, type: CType): Reduction {
  const { name, commutative, callback } = operator;
  const unit = Math.max(1, type.type.size);
  if (callback !== undefined) {
    const combine = inProgram(p, type, (...args) => USER_FUNCTION.callNow(p, callback, [...args, type.handle]));
    return { name, unit, commutative, combine };
  }
  if (!OPERATOR_NAMES.includes(name as OperatorName))
    throw new MpiError("ERR_OP", `MPI_${name.toUpperCase()} is only for one-sided calls`);
  const { element } = type.type;
  const plain = PLAIN_INTEGERS[element?.name ?? ""];
  const reduction = reductionOf(name as OperatorName, plain ? predefinedType(plain) : type.type);
  if (!element || !isLongDouble(element)) return { ...reduction, unit };
  const handle = DATATYPES[element.name.slice("MPI_".length) as keyof typeof DATATYPES];
  const combine = inProgram(p, predefinedCType(handle) as CType, (...args) =>
    p.guest.combineLongDoubles(operator.handle, handle, ...args),
  );
  return { ...reduction, combine };
}
