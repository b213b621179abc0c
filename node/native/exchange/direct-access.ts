// Reads and writes a rank's memory through /proc, which needs no round trip and is twice as fast for large data.
import { closeSync, openSync, readSync, writeSync } from "node:fs";

const MOST_OPEN = 16;
/** Node.js refuses a longer transfer. */
const LONGEST_TRANSFER = 1 << 30;

/** A process, and where it keeps its own id. That proves that the id is of the same process here. */
export interface Identity {
  readonly id: number;
  readonly address: number;
}

/** Each method says whether it could do all of it. If not, the caller uses the pipes, which also tell what is wrong. */
export class DirectAccess {
  /** The oldest comes first. */
  private readonly open = new Map<Identity, number>();
  private readonly refused = new WeakSet<Identity>();

  read(who: Identity, address: number, into: Uint8Array): boolean {
    return transfer(readSync, this.descriptorOf(who), address, into);
  }

  write(who: Identity, address: number, bytes: Uint8Array): boolean {
    return transfer(writeSync, this.descriptorOf(who), address, bytes);
  }

  close(): void {
    for (const who of this.open.keys()) this.drop(who);
  }

  private drop(who: Identity): void {
    closeSync(this.open.get(who) as number);
    this.open.delete(who);
  }

  private descriptorOf(who: Identity): number | undefined {
    if (this.open.has(who) || this.refused.has(who)) return this.open.get(who);
    if (this.open.size === MOST_OPEN) this.drop(this.open.keys().next().value as Identity);
    const proof = Buffer.alloc(4);
    try {
      this.open.set(who, openSync(`/proc/${who.id}/mem`, "r+"));
      if (this.read(who, who.address, proof) && proof.readInt32LE() === who.id) return this.open.get(who);
      this.drop(who);
    } catch {
      // Some systems forbid it.
    }
    this.refused.add(who);
    return undefined;
  }
}

type Move = (descriptor: number, bytes: Uint8Array, offset: number, length: number, position: number) => number;

function transfer(move: Move, descriptor: number | undefined, address: number, bytes: Uint8Array): boolean {
  try {
    for (let done = 0; descriptor !== undefined; ) {
      const count = move(descriptor, bytes, done, Math.min(bytes.length - done, LONGEST_TRANSFER), address + done);
      done += count;
      if (done === bytes.length || count === 0) return done === bytes.length;
    }
  } catch {
    // The process has no such memory, or has ended.
  }
  return false;
}
