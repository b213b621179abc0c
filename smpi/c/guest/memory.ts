import type { Buffer, Datatype } from "../../calls/datatypes.ts";
import { type ErrorClass, MPI } from "../abi/constants.ts";
import { MpiError } from "../abi/errors.ts";
import type { Codec } from "../dialects/dialect.ts";

const TWO_TO_32 = 2 ** 32;

/** A guest's memory, which is little-endian. It lies in another process, so it hands out no views. */
export abstract class Memory {
  /** Fails if no program can have these bytes. So does any other access, with MPI_ERR_ARG. */
  abstract require(address: number, length: number, errorClass?: ErrorClass): void;
  abstract int(address: number): number;
  abstract setInt(address: number, value: number): void;
  abstract setLarge(address: number, value: number): void;
  /** Returns a copy. */
  abstract read(address: number, length: number): Uint8Array;
  /** Says that these bytes are about to be read piece by piece. */
  abstract expect(address: number, length: number): void;
  abstract write(address: number, bytes: Uint8Array): void;
  /** The core's access to items that are known to lie in the memory. It copies their data when the core asks. */
  abstract buffer(address: number, count: number, type: Datatype): Buffer;
  /** The number of bytes before the next 0. */
  protected abstract stringLength(address: number): number;

  /** Reads an integer of 8 bytes. */
  large(address: number): number {
    return (this.int(address) >>> 0) + this.int(address + 4) * TWO_TO_32;
  }

  string(address: number): string {
    return new TextDecoder().decode(this.read(address, this.stringLength(address)));
  }

  /** Writes as much as fits in `room` bytes with the closing 0, and returns the length without it. */
  setString(address: number, text: string, room: number): number {
    const bytes = new TextEncoder().encode(text).subarray(0, room - 1);
    this.write(address, Uint8Array.from([...bytes, 0]));
    return bytes.length;
  }
}

/** The address of an integer in a guest, or of an array of them. Handles and addresses are integers too. */
export class Pointer {
  constructor(
    readonly memory: Memory,
    readonly address: number,
    /** The bytes of one entry. */
    readonly width: 4 | 8,
    private readonly codec?: Codec,
  ) {}

  /** Fails if it points nowhere. A call checks this first if it could not take back what it does. */
  require(): void {
    this.memory.require(this.address, this.width);
  }

  get(index = 0): number {
    const address = this.address + index * this.width;
    const value = this.width === 4 ? this.memory.int(address) : this.memory.large(address);
    return this.codec?.decode(value) ?? value;
  }

  set(value: number | boolean, index = 0): void {
    const address = this.address + index * this.width;
    const encoded = this.codec?.encode(Number(value)) ?? Number(value);
    if (this.width === 4) this.memory.setInt(address, encoded);
    else this.memory.setLarge(address, encoded);
  }

  /** Sets a count or a size, or MPI_UNDEFINED if it is no whole number or does not fit. */
  setCount(count: number): void {
    const fits = this.width === 4 ? (count | 0) === count : Number.isInteger(count);
    this.set(fits ? count : MPI.UNDEFINED);
  }

  read(count: number): number[] {
    if (count < 0) throw new MpiError("ERR_ARG", `an array cannot have ${count} entries`);
    this.memory.expect(this.address, count * this.width);
    const values: number[] = [];
    for (let i = 0; i < count; i++) values.push(this.get(i));
    return values;
  }

  /** Writes at most `most` of the values. */
  write(values: readonly (number | boolean)[], most = values.length): void {
    for (let i = 0; i < Math.min(most, values.length); i++) this.set(values[i], i);
  }
}

/** The address of room for a string. */
export class TextPointer {
  constructor(
    private readonly memory: Memory,
    private readonly address: number,
  ) {}

  /** Returns the length of what fitted in `room` bytes. */
  set(text: string, room: number): number {
    return this.memory.setString(this.address, text, room);
  }
}
