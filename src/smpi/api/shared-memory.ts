import type { Diagnostic } from "../../base/errors.ts";
import type { Rank } from "../rank.ts";

/** Finds an array that several processes receive into, as happens to one that is declared at the top of a module. */
export class SharedMemory {
  /** By the byte at which a buffer starts: the process that received there. */
  private readonly owners = new WeakMap<ArrayBufferLike, Map<number, Rank>>();
  private hasWarned = false;

  noteReceive({ process, code }: Rank, memory: Uint8Array, offset: number): Diagnostic | undefined {
    if (this.hasWarned || memory.length === 0) return undefined;
    const owners = this.owners.get(memory.buffer) ?? new Map<number, Rank>();
    const start = memory.byteOffset + offset;
    const owner = owners.get(start) ?? process;
    this.owners.set(memory.buffer, owners.set(start, owner));
    if (owner === process) return undefined;
    this.hasWarned = true;
    return {
      code: "shared-buffer",
      message: `${owner.name} and ${process.name} receive into the same memory, so they overwrite each other's data`,
      at: code?.here(),
      hint: "an array at the top of a module is shared by all ranks; make it inside the rank function",
    };
  }
}
