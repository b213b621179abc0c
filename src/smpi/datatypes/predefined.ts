import { BYTE, type Datatype } from "./datatype.ts";

export type NumberArray =
  Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array | Float32Array | Float64Array;
export type TypedArray = NumberArray | BigInt64Array | BigUint64Array;

/** A type whose elements are those of a typed array. */
export interface ElementType extends Datatype {
  readonly array: new (buffer: ArrayBufferLike, offset: number, length: number) => TypedArray;
}

export const FLOAT64: ElementType = { name: "float64", size: 8, array: Float64Array };

const ELEMENT_TYPES: readonly ElementType[] = [
  FLOAT64,
  { name: "float32", size: 4, array: Float32Array },
  { name: "int32", size: 4, array: Int32Array },
  { name: "uint32", size: 4, array: Uint32Array },
  Object.assign(BYTE, { array: Uint8Array }),
  { name: "int8", size: 1, array: Int8Array },
  { name: "int16", size: 2, array: Int16Array },
  { name: "uint16", size: 2, array: Uint16Array },
  { name: "int64", size: 8, array: BigInt64Array },
  { name: "uint64", size: 8, array: BigUint64Array },
];

export function elementTypeOf(value: unknown): ElementType | undefined {
  return ELEMENT_TYPES.find((type) => value instanceof type.array);
}
