// Reads the records of a rank's message.
import { ATTACHED, RECORD_AT, RECORD_BYTES, WORD } from "./protocol.ts";

const TWO_TO_32 = 2 ** 32;

/** A copy of a part of a rank's memory. */
export interface Piece {
  readonly address: number;
  readonly bytes: Uint8Array;
}

const wordAt = (view: DataView, at: number) => view.getUint32(at, true) + view.getInt32(at + 4, true) * TWO_TO_32;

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
    private readonly view: DataView,
    private readonly start: number,
  ) {
    this.call = this.field("call");
    let at = start + RECORD_BYTES + WORD * this.field("arguments");
    for (let left = this.field("attachments"); left > 0; left--) {
      const [address, length] = [wordAt(view, at), wordAt(view, at + WORD)];
      const content = new Uint8Array(view.buffer, view.byteOffset + at + 2 * WORD, length);
      if (address === ATTACHED.path) this.path = Buffer.from(content).toString();
      else if (address === ATTACHED.note) this.note = Buffer.from(content);
      else this.pieces.push({ address, bytes: content });
      at += WORD * (2 + Math.ceil(length / WORD));
    }
    this.end = at;
  }

  /** The computation before it: on the rank's own core, and of all its threads. */
  get length(): number {
    return this.view.getFloat64(this.start + RECORD_AT.length, true);
  }

  get work(): number {
    return this.view.getFloat64(this.start + RECORD_AT.work, true);
  }

  /** The part of `length` in which several threads ran. */
  get parallel(): number {
    return this.view.getFloat64(this.start + RECORD_AT.parallel, true);
  }

  field(name: Exclude<keyof typeof RECORD_AT, "length" | "work" | "parallel">): number {
    return wordAt(this.view, this.start + RECORD_AT[name]);
  }

  /** An argument, of 4 or 8 bytes or a double. */
  argument(index: number, type: 4 | 8 | "double" = 8): number {
    const at = this.start + RECORD_BYTES + WORD * index;
    if (type === "double") return this.view.getFloat64(at, true);
    return type === 4 ? this.view.getInt32(at, true) : wordAt(this.view, at);
  }

  /** The note, as a list of words. */
  get words(): number[] {
    const { note = Buffer.alloc(0) } = this;
    return Array.from({ length: note.length / WORD }, (_, i) => Number(note.readBigInt64LE(WORD * i)));
  }
}

export function recordsOf(message: DataView): CallRecord[] {
  const records = [new CallRecord(message, 0)];
  for (let last = records[0]; last.end < message.byteLength; records.push(last))
    last = new CallRecord(message, last.end);
  return records;
}
