import type { Guest } from "./guest.ts";

export interface Block {
  readonly address: number;
  readonly bytes: number;
}

const LEAST_BYTES = 256;

/** Room on a guest's heap for the arguments of callbacks. Blocks are used again, since allocating one takes a round trip. */
export class Scratch {
  private readonly spare: Block[] = [];

  constructor(private readonly guest: Guest) {}

  take(bytes: number): Block {
    const spare = this.spare.pop();
    if (spare && spare.bytes >= bytes) return spare;
    if (spare) this.guest.free(spare.address);
    const size = Math.max(bytes, LEAST_BYTES);
    return { address: this.guest.allocate(size), bytes: size };
  }

  giveBack(block: Block): void {
    this.spare.push(block);
  }
}
