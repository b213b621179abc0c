// Packing in external32, the portable representation. It is big-endian, and each type keeps the size that it has in memory.
import { Bytes, chargePacking, type Datatype } from "../../calls/datatypes.ts";
import { check, counted } from "../abi/errors.ts";
import { type Binding, local, timed } from "../binding.ts";
import type { Pointer } from "../guest/memory.ts";
import type { Items } from "../objects/types.ts";

/** Reverses the bytes of each number in `count` packed items, from `start` on. Returns where they end. */
function swap(bytes: Uint8Array, start: number, { format, size, parts }: Datatype, count: number): number {
  const end = start + count * size;
  if (format) {
    const width = format.isComplex ? size / 2 : size;
    for (let at = start; width > 1 && at < end; at += width) bytes.subarray(at, at + width).reverse();
  } else {
    for (let at = start; at < end; )
      for (const part of parts) at = swap(bytes, at, part.type, part.count * part.blockLength);
  }
  return end;
}

function requireExternal(name: string): void {
  check(name === "external32", "ERR_UNSUPPORTED_DATAREP", 'the only representation is "external32"');
}

/** The program's buffer, and where its data starts in the packed one. Moves the position past that data. */
function claim(name: string, items: Items, size: number, position: Pointer) {
  requireExternal(name);
  const [buffer, at] = [items.buffer(), position.get()];
  check(
    at >= 0 && at + buffer.size <= size,
    "ERR_TRUNCATE",
    `${buffer.size} bytes from position ${at} go past a packed buffer of ${size}`,
  );
  position.set(at + buffer.size);
  return { buffer, at };
}

export const EXTERNAL32_CALLS: readonly Binding[] = [
  timed(
    "MPI_Pack_external(const char datarep[], const void *inbuf, int count, MPI_Datatype type, void *outbuf, MPI_Aint size, MPI_Aint *position)",
    (p, name, items, flat, size, position) => {
      const { buffer, at } = claim(name, items, size, position);
      const packed = new Uint8Array(buffer.bytes().data ?? []);
      swap(packed, 0, buffer.type, buffer.count);
      p.memory.write(flat + at, packed);
      chargePacking(p.rank, "pack", buffer);
    },
  ),
  timed(
    "MPI_Unpack_external(const char datarep[], const void *inbuf, MPI_Aint size, MPI_Aint *position, void *outbuf, int count, MPI_Datatype type)",
    (p, name, flat, size, position, items) => {
      const { buffer, at } = claim(name, items, size, position);
      const native = p.memory.read(flat + at, buffer.size);
      swap(native, 0, buffer.type, buffer.count);
      buffer.unpack(new Bytes(native.length, native));
      chargePacking(p.rank, "unpack", buffer);
    },
  ),
  local(
    "MPI_Pack_external_size(const char datarep[], int count, MPI_Datatype type, MPI_Aint *size)",
    (_, name, count, { type }, size) => {
      requireExternal(name);
      size.set(counted(count) * type.size);
    },
  ),
];
