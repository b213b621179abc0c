// A rank's memory. Small writes go to its relay, with the next command that needs an answer.
import { formatSize } from "../../../base/units.ts";
import type { ErrorClass } from "../../../smpi/c/abi/constants.ts";
import { MpiError } from "../../../smpi/c/abi/errors.ts";
import { Memory } from "../../../smpi/c/guest/memory.ts";
import { Bytes, type Datatype, Buffer as Items, visitRuns } from "../../../smpi/calls/datatypes.ts";
import { Mistake } from "../../../smpi/calls/job.ts";
import type { DirectAccess, Identity } from "./direct-access.ts";
import type { Pipe } from "./pipe.ts";
import { COMMAND } from "./protocol.ts";
import type { Piece } from "./records.ts";

/** Below this lie NULL and the constants that pose as pointers. The addresses of a process end before the other. */
const LOWEST_ADDRESS = 4096;
const ADDRESS_LIMIT = 2 ** 53;
/** A small read fetches the aligned block around it, which cannot reach into another page. */
const BLOCK_BYTES = 1024;
const LEAST_DIRECT_BYTES = 1 << 14;
const MOST_PIECES = 16;
/** No typed array is longer. */
const LONGEST_BUFFER = 2 ** 32;

/** How the memory gets at its process. */
export interface Owner {
  readonly pipe: Pipe;
  /** Waits until the process has stopped in a call. */
  halt(): void;
  /** Waits for the data that the process has been asked for. */
  awaitData(): void;
}

export class RemoteMemory extends Memory {
  /** The copies that are known to be up to date. They last only while the process stands still. */
  pieces: Piece[] = [];
  /** Once it has a shared window, other processes may see and change it at any time. */
  isShared = false;
  /** It is known if the memory may be reached without the relay. */
  identity: Identity | undefined = undefined;
  private hasWritesUnderWay = false;
  private readonly bothHalves = new Uint8Array(8);
  private readonly lowHalf = this.bothHalves.subarray(0, 4);
  private readonly number = new DataView(this.bothHalves.buffer);

  constructor(private readonly owner: Owner) {
    super();
  }

  require(address: number, length: number, errorClass: ErrorClass = "ERR_ARG"): void {
    if (length === 0 || (address >= LOWEST_ADDRESS && address + length <= ADDRESS_LIMIT)) return;
    throw new MpiError(errorClass, address === 0 ? "a pointer is NULL" : `no memory can be at address ${address}`);
  }

  expect(address: number, length: number): void {
    if (length > 0) this.pieceWith(address, length);
  }

  int(address: number): number {
    const { bytes, address: start } = this.pieceWith(address, 4);
    const at = address - start;
    return bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
  }

  setInt(address: number, value: number): void {
    this.number.setInt32(0, value, true);
    this.write(address, this.lowHalf);
  }

  setLarge(address: number, value: number): void {
    this.number.setInt32(0, value, true);
    this.number.setInt32(4, Math.floor(value / 2 ** 32), true);
    this.write(address, this.bothHalves);
  }

  read(address: number, length: number): Uint8Array {
    this.require(address, length);
    this.owner.halt();
    const piece = this.find(address, length);
    if (!piece) return this.gather([address, length], length);
    const view = new Uint8Array(piece.bytes.buffer, piece.bytes.byteOffset + address - piece.address, length);
    if (length < piece.bytes.length) return view.slice();
    // The data that came with a send is handed over as it is.
    this.withdraw([piece]);
    return view;
  }

  /** Room of our own, for data on its way. */
  room(size: number): Uint8Array {
    if (size <= LONGEST_BUFFER) return this.owner.pipe.launch.slabs.take(size);
    throw new Mistake(
      "too-large",
      `a buffer of ${formatSize(size)} is past the limit of ${formatSize(LONGEST_BUFFER)}`,
      {
        hint: "move the data in several calls",
      },
    );
  }

  /** Reads runs, each given by its address and length, that hold `size` bytes in all. */
  gather(runs: readonly number[], size: number): Uint8Array {
    const room = this.room(size);
    if (size > 0) this.fetch(runs, room);
    return room;
  }

  write(address: number, bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    this.require(address, bytes.length);
    this.owner.halt();
    for (const piece of this.pieces) {
      const [from, end] = [Math.max(address, piece.address), piece.address + piece.bytes.length];
      const to = Math.min(address + bytes.length, end);
      if (from >= to) continue;
      piece.bytes.set(
        to - from === bytes.length ? bytes : bytes.subarray(from - address, to - address),
        from - piece.address,
      );
    }
    const direct = this.isShared || bytes.length >= LEAST_DIRECT_BYTES ? this.directly(true) : undefined;
    if (direct?.write(this.identity as Identity, address, bytes)) return;
    this.owner.pipe.write(address, bytes);
    this.hasWritesUnderWay = true;
  }

  /** Sees to it that other processes find what has been written. */
  publish(): void {
    if (this.isShared) this.awaitWrites();
  }

  /** What came with a queued call stands for the memory while that call is made, although the process has run on. */
  lend(pieces: readonly Piece[]): void {
    if (pieces.length > 0) this.pieces = [...pieces, ...this.pieces];
  }

  withdraw(pieces: readonly Piece[]): void {
    if (pieces.length > 0) this.pieces = this.pieces.filter((piece) => !pieces.includes(piece));
  }

  /** The process is going to run, after it has obeyed all commands so far. */
  release(): void {
    this.pieces = [];
    this.hasWritesUnderWay = false;
  }

  buffer(address: number, count: number, type: Datatype): Items {
    return new RemoteItems(this, address, count, type);
  }

  protected stringLength(address: number): number {
    for (let at = address; ; ) {
      const { bytes, address: start } = this.pieceWith(at, 1);
      const end = bytes.indexOf(0, at - start);
      if (end >= 0) return start + end - address;
      at = start + bytes.length;
    }
  }

  private awaitWrites(): void {
    if (this.hasWritesUnderWay) this.fetch([], new Uint8Array(0));
  }

  /** Direct access must not overtake writes in the pipe, and only large data is worth waiting for those. */
  private directly(isLarge: boolean): DirectAccess | undefined {
    if (this.identity === undefined) return undefined;
    if (isLarge) this.awaitWrites();
    return this.hasWritesUnderWay ? undefined : this.owner.pipe.launch.direct;
  }

  private find(address: number, length: number): Piece | undefined {
    if (this.isShared) return undefined;
    return this.pieces.find(
      (piece) => address >= piece.address && address + length <= piece.address + piece.bytes.length,
    );
  }

  private pieceWith(address: number, length: number): Piece {
    this.require(address, length);
    this.owner.halt();
    const known = this.find(address, length);
    if (known) return known;
    const start = address - (address % BLOCK_BYTES);
    const bytes = this.room(BLOCK_BYTES * Math.ceil((address + length - start) / BLOCK_BYTES));
    this.fetch([start, bytes.length], bytes);
    this.pieces = [{ address: start, bytes }, ...this.pieces.slice(0, MOST_PIECES - 1)];
    return this.pieces[0];
  }

  private fetch(runs: readonly number[], room: Uint8Array): void {
    const { pipe } = this.owner;
    this.owner.halt();
    const direct = runs.length === 2 ? this.directly(room.length >= LEAST_DIRECT_BYTES) : undefined;
    if (direct?.read(this.identity as Identity, runs[0], room)) return;
    pipe.command(COMMAND.read, runs.length / 2);
    for (const value of runs) pipe.word(value);
    [pipe.inbox.room, pipe.inbox.filled] = [room, 0];
    pipe.flush();
    this.owner.awaitData();
    this.hasWritesUnderWay = false;
    if (pipe.inbox.isFault)
      throw new MpiError(
        "ERR_BUFFER",
        `some of the ${room.length} bytes from address 0x${runs[0].toString(16)} on are outside the program's memory`,
      );
  }
}

/** It marks a buffer as one that has data. */
const ELSEWHERE = new Uint8Array(0);

/** It fetches its data at each send, and stores it at the end of each receive. */
class RemoteItems extends Items {
  constructor(
    private readonly remote: RemoteMemory,
    address: number,
    count: number,
    type: Datatype,
  ) {
    super(ELSEWHERE, address, count, type);
  }

  override get isDirect(): boolean {
    return false;
  }

  override bytes(): Bytes {
    const { remote, size } = this;
    const isOneRun = this.isContiguous && size > 0;
    return new Bytes(
      size,
      isOneRun ? remote.read(this.offset + this.type.trueLb, size) : remote.gather(this.runs(), size),
    );
  }

  override room(): Bytes {
    if (!this.isContiguous) this.refuseOverlap();
    return new Bytes(this.size, this.remote.room(this.size));
  }

  override unpack({ data }: Bytes): void {
    if (data === undefined || data.length === 0) return;
    if (!this.isContiguous) this.refuseOverlap();
    const runs = this.runs();
    for (let i = 0, done = 0; i < runs.length && done < data.length; done += runs[i + 1], i += 2)
      this.remote.write(runs[i], data.subarray(done, done + runs[i + 1]));
    this.remote.publish();
  }

  override at(address: number, count: number, type: Datatype): Items {
    return new RemoteItems(this.remote, address, count, type);
  }

  /** The address and the length of each run, with those that touch joined. */
  private runs(): number[] {
    const runs: number[] = [];
    visitRuns(this.type, this.offset, this.count, (start, length) => {
      if (runs[runs.length - 2] + runs[runs.length - 1] === start) runs[runs.length - 1] += length;
      else runs.push(start, length);
      return true;
    });
    return runs;
  }
}
