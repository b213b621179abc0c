// Reads the records of a rank's message.
import { ATTACHED, RECORD_AT, RECORD_BYTES, WORD } from "./protocol.ts";

const TWO_TO_32 = 2 ** 32;

/** A copy of a part of a rank's memory. */
export interface Piece {
  readonly address: number;
  readonly bytes: Buffer;
}

const wordAt = (bytes: Buffer, at: number) => bytes.readUInt32LE(at) + bytes.readInt32LE(at + 4) * TWO_TO_32;

/** A call of a rank's, or other news of it. */
export class CallRecord {
  /** The number of a binding, or one of `RECORD`. */
  readonly call: number;
  readonly pieces: Piece[] = [];
  /** The path of its module, if no record has had that module before. */
  readonly path: string | undefined = undefined;
  readonly note: Buffer | undefined = undefined;
  readonly end: number;

  constructor(
    private readonly bytes: Buffer,
    private readonly start: number,
  ) {
    this.call = this.field("call");
    let at = start + RECORD_BYTES + WORD * this.field("arguments");
    for (let left = this.field("attachments"); left > 0; left--) {
      const [address, length] = [wordAt(bytes, at), wordAt(bytes, at + WORD)];
      const content = bytes.subarray(at + 2 * WORD, at + 2 * WORD + length);
      if (address === ATTACHED.path) this.path = content.toString();
      else if (address === ATTACHED.note) this.note = content;
      else this.pieces.push({ address, bytes: content });
      at += WORD * (2 + Math.ceil(length / WORD));
    }
    this.end = at;
  }

  /** The computation before it: on the rank's own core, and of all its threads. */
  get length(): number {
    return this.bytes.readDoubleLE(this.start + RECORD_AT.length);
  }

  get work(): number {
    return this.bytes.readDoubleLE(this.start + RECORD_AT.work);
  }

  /** The part of `length` in which several threads ran. */
  get parallel(): number {
    return this.bytes.readDoubleLE(this.start + RECORD_AT.parallel);
  }

  field(name: Exclude<keyof typeof RECORD_AT, "length" | "work" | "parallel">): number {
    return wordAt(this.bytes, this.start + RECORD_AT[name]);
  }

  /** An argument, of 4 or 8 bytes or a double. */
  argument(index: number, type: 4 | 8 | "double" = 8): number {
    const at = this.start + RECORD_BYTES + WORD * index;
    if (type === "double") return this.bytes.readDoubleLE(at);
    return type === 4 ? this.bytes.readInt32LE(at) : wordAt(this.bytes, at);
  }

  /** The note, as a list of words. */
  get words(): number[] {
    const { note = Buffer.alloc(0) } = this;
    return Array.from({ length: note.length / WORD }, (_, i) => wordAt(note, WORD * i));
  }
}

export function recordsOf(message: Buffer): CallRecord[] {
  const records = [new CallRecord(message, 0)];
  for (let last = records[0]; last.end < message.length; records.push(last)) last = new CallRecord(message, last.end);
  return records;
}
