import { RanksimError } from "../../base/errors.ts";
import { type Files, fileSize, requireText } from "../../base/files.ts";
import { LIMITS } from "../../base/limits.ts";

export const NEWLINE = 10;
const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];

/** Reads a text file as chunks of whole lines. It holds no descriptor, so any number of files can be read in turns. */
export class ChunkReader {
  readonly path: string;
  readonly size: number;
  /** The current chunk is the first `length` bytes. Its last one is a newline, even if the file lacks it. */
  bytes: Uint8Array;
  length = 0;
  /** Where in the file the next chunk starts. */
  position = 0;
  private readonly files: Files;

  constructor(files: Files, path: string, chunkBytes: number, size = fileSize(files, path)) {
    this.files = files;
    this.path = path;
    this.size = size;
    this.bytes = new Uint8Array(Math.min(chunkBytes, this.size + 1));
  }

  /** Returns false at the end of the file. */
  next(): boolean {
    if (this.position >= this.size) return false;
    for (;;) {
      const { bytes } = this;
      const got = this.files.read(this.path, bytes, this.position);
      if (this.position === 0) this.inspectStart(got);
      const isLast = got < bytes.length;
      this.length = isLast ? got : bytes.lastIndexOf(NEWLINE) + 1;
      this.position = isLast ? this.size : this.position + this.length;
      if (isLast && bytes[got - 1] !== NEWLINE) bytes[this.length++] = NEWLINE;
      if (this.length > 0) return true;
      this.makeRoom();
    }
  }

  private inspectStart(length: number): void {
    const { bytes } = this;
    requireText(bytes.subarray(0, length), this.path);
    if (BYTE_ORDER_MARK.every((byte, i) => bytes[i] === byte)) bytes.fill(32, 0, BYTE_ORDER_MARK.length);
  }

  private makeRoom(): void {
    if (this.bytes.length >= LIMITS.traceLineBytes) {
      throw new RanksimError("too-large", `a line is longer than ${LIMITS.traceLineBytes} bytes`, {
        at: { file: this.path },
        hint: "check that this is a trace, with one action a line",
      });
    }
    this.bytes = new Uint8Array(2 * this.bytes.length);
  }
}
