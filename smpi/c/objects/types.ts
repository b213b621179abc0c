import { sum } from "d3-array";
import { type Buffer, type Datatype, predefinedType } from "../../calls/datatypes.ts";
import { DATATYPES } from "../abi/constants.ts";
import { counted, MpiError } from "../abi/errors.ts";
import type { Guest } from "../guest/guest.ts";
import type { Attributed } from "./attributes.ts";
import type { Handles } from "./handles.ts";

/** The arguments of the call that made a type, as MPI_Type_get_contents gives them back. */
export interface TypeContents {
  readonly combiner: number;
  readonly integers: readonly number[];
  readonly addresses: readonly number[];
  readonly types: readonly CType[];
}

export interface CType extends Attributed {
  readonly type: Datatype;
  /** A predefined type has no contents. */
  readonly contents?: TypeContents;
  isCommitted: boolean;
}

const NAMES = new Map(Object.entries(DATATYPES).map(([name, handle]) => [handle, `MPI_${name}`]));
// Of its two names, real libraries give this one.
NAMES.set(DATATYPES.C_FLOAT_COMPLEX, "MPI_C_COMPLEX");

export function predefinedCType(handle: number): CType | undefined {
  const name = NAMES.get(handle);
  if (name === undefined) return undefined;
  return { type: predefinedType(name), handle, name, isCommitted: true };
}

export function committed(type: CType): CType {
  if (type.isCommitted) return type;
  const hint = "call MPI_Type_commit before communicating with it";
  throw new MpiError("ERR_TYPE", "the datatype has not been committed", hint);
}

export function bufferOf({ memory }: Guest, address: number, count: number, { type }: CType): Buffer {
  const last = (counted(count) - 1) * type.extent;
  const length = count === 0 || type.size === 0 ? 0 : type.trueExtent + Math.abs(last);
  memory.require(address + type.trueLb + Math.min(0, last), length, "ERR_BUFFER");
  return memory.buffer(address, count, type);
}

/** An address, a count and a datatype. They are checked only when used, since MPI ignores some of them on some ranks. */
export class Items {
  constructor(
    private readonly guest: Guest,
    private readonly types: Handles<CType>,
    readonly address: number,
    readonly count: number,
    private readonly typeHandle: number,
  ) {}

  get type(): CType {
    return committed(this.types.get(this.typeHandle));
  }

  /** Their buffer, or that of as many at another address. */
  buffer(address = this.address): Buffer {
    return bufferOf(this.guest, address, this.count, this.type);
  }
}

/** The basic elements in one item. */
function elementsOf({ parts, size }: Datatype): number {
  if (parts.length === 0) return size > 0 ? 1 : 0;
  return sum(parts, (part) => part.count * part.blockLength * elementsOf(part.type));
}

type Measure = (type: Datatype) => number;
const sizeOf: Measure = ({ size }) => size;

/** Converts an amount of repeated `type` from one measure to the other. NaN if it ends inside an element. */
function convert(type: Datatype, amount: number, from: Measure, to: Measure): number {
  if (amount === 0) return 0;
  let left = amount % from(type);
  let result = ((amount - left) / from(type)) * to(type);
  for (const part of type.parts) {
    const taken = Math.min(left, part.count * part.blockLength * from(part.type));
    result += convert(part.type, taken, from, to);
    left -= taken;
  }
  return left === 0 ? result : Number.NaN;
}

export const elementsIn = (type: Datatype, bytes: number): number => convert(type, bytes, sizeOf, elementsOf);
export const bytesIn = (type: Datatype, elements: number): number => convert(type, elements, elementsOf, sizeOf);
