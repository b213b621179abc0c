import { Bytes } from "./bytes.ts";
import type { Datatype } from "./datatypes/datatype.ts";

/** What a call sends from or receives into. Without memory it has a size only, and takes the same time. */
export class Buffer {
  readonly memory: Uint8Array | undefined;
  /** Where in `memory` the first element begins, in bytes. */
  readonly offset: number;
  readonly count: number;
  readonly type: Datatype;

  constructor(memory: Uint8Array | undefined, offset: number, count: number, type: Datatype) {
    this.memory = memory;
    this.offset = offset;
    this.count = count;
    this.type = type;
  }

  get size(): number {
    return this.count * this.type.size;
  }

  /** A view of the elements. */
  bytes(): Bytes {
    return new Bytes(this.size, this.memory?.subarray(this.offset, this.offset + this.size));
  }
}
