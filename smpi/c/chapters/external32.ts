// Packing in external32, the portable representation. It is big-endian, and has sizes of its own.
import { sum } from "d3-array";
import { Bytes, chargePacking, type Datatype } from "../../calls/datatypes.ts";
import { check, counted } from "../abi/errors.ts";
import { type Binding, local, timed } from "../binding.ts";
import type { Pointer } from "../guest/memory.ts";
import type { Items } from "../objects/types.ts";

/** The types that are shorter there than in memory. */
const SHORTER: Readonly<Record<string, number>> = { MPI_LONG: 4, MPI_UNSIGNED_LONG: 4, MPI_WCHAR: 2 };

const sizeOf = ({ name, format, size, parts }: Datatype): number =>
  format ? (SHORTER[name] ?? size) : sum(parts, (part) => part.count * part.blockLength * sizeOf(part.type));

/** Converts one little-endian number. `into` holds zeros. */
type Conversion = (from: Uint8Array, into: Uint8Array, type: Datatype) => void;

/** A long double has the sign and exponent of IEEE's quadruple, and stores its leading 1 before 63 bits of fraction. */
function convertLongDouble(from: Uint8Array, into: Uint8Array, isPacking: boolean): void {
  const [source, target] = [from, into].map((bytes) => new DataView(bytes.buffer, bytes.byteOffset));
  const top = source.getUint16(isPacking ? 8 : 14, true);
  target.setUint16(isPacking ? 14 : 8, top, true);
  if (isPacking) target.setBigUint64(6, source.getBigUint64(0, true) << 1n, true);
  else target.setBigUint64(0, (source.getBigUint64(6, true) >> 1n) | (top & 0x7fff ? 1n << 63n : 0n), true);
}

const toExternal: Conversion = (from, into, { format }) => {
  if (format?.scalar === "float80") convertLongDouble(from, into, true);
  else into.set(from.subarray(0, into.length));
  into.reverse();
};

const toNative: Conversion = (from, into, { format, name }) => {
  from.reverse();
  if (format?.scalar === "float80") convertLongDouble(from, into, false);
  else into.fill(name === "MPI_LONG" && from[from.length - 1] >= 0x80 ? 0xff : 0).set(from);
};

/** Converts each number of `count` packed items, in the direction of `conversion`. */
function convert(from: Uint8Array, type: Datatype, count: number, conversion: Conversion): Uint8Array {
  const [native, external] = [({ size }: Datatype) => size, sizeOf];
  const [sizeFrom, sizeInto] = conversion === toExternal ? [native, external] : [external, native];
  const into = new Uint8Array(count * sizeInto(type));
  let [read, written] = [0, 0];
  const visit = (type: Datatype, count: number): void => {
    if (!type.format) {
      for (let i = 0; i < count; i++) for (const part of type.parts) visit(part.type, part.count * part.blockLength);
      return;
    }
    const numbers = type.format.isComplex ? 2 : 1;
    const [taken, given] = [sizeFrom(type) / numbers, sizeInto(type) / numbers];
    for (let left = count * numbers; left > 0; left--, read += taken, written += given)
      conversion(from.subarray(read, read + taken), into.subarray(written, written + given), type);
  };
  visit(type, count);
  return into;
}

function requireExternal(name: string): void {
  check(name === "external32", "ERR_UNSUPPORTED_DATAREP", 'the only representation is "external32"');
}

/** The program's buffer, and where its data starts in the packed one. Moves the position past that data. */
function claim(name: string, items: Items, size: number, position: Pointer) {
  requireExternal(name);
  const [buffer, at] = [items.buffer(), position.get()];
  const length = buffer.count * sizeOf(buffer.type);
  check(
    at >= 0 && at + length <= size,
    "ERR_TRUNCATE",
    `${length} bytes from position ${at} go past a packed buffer of ${size}`,
  );
  position.set(at + length);
  return { buffer, at, length };
}

export const EXTERNAL32_CALLS: readonly Binding[] = [
  timed(
    "MPI_Pack_external(const char datarep[], const void *inbuf, int count, MPI_Datatype type, void *outbuf, MPI_Aint size, MPI_Aint *position)",
    (p, name, items, flat, size, position) => {
      const { buffer, at } = claim(name, items, size, position);
      p.memory.write(flat + at, convert(buffer.bytes().data as Uint8Array, buffer.type, buffer.count, toExternal));
      chargePacking(p.rank, "pack", buffer);
    },
  ),
  timed(
    "MPI_Unpack_external(const char datarep[], const void *inbuf, MPI_Aint size, MPI_Aint *position, void *outbuf, int count, MPI_Datatype type)",
    (p, name, flat, size, position, items) => {
      const { buffer, at, length } = claim(name, items, size, position);
      const native = convert(p.memory.read(flat + at, length), buffer.type, buffer.count, toNative);
      buffer.unpack(new Bytes(native.length, native));
      chargePacking(p.rank, "unpack", buffer);
    },
  ),
  local(
    "MPI_Pack_external_size(const char datarep[], int count, MPI_Datatype type, MPI_Aint *size)",
    (_, name, count, { type }, size) => {
      requireExternal(name);
      size.set(counted(count) * sizeOf(type));
    },
  ),
];
