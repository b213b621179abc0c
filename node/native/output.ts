// The ranks' standard output and error. Each goes to a file of its own, and is passed on in the order of simulated time.
import { closeSync, fstatSync, ftruncateSync, openSync, readSync } from "node:fs";

const NEWLINE = 10;
/** A file is emptied once this much of it has been passed on, and a longer line is not held back. */
const CHUNK_BYTES = 1 << 20;

/** One of a rank's two streams. */
export class Stream {
  /** The size of the file when it was last looked at, and how much of that has been passed on. */
  private seen = 0;
  private passed = 0;

  constructor(
    private readonly name: "stdout" | "stderr",
    private readonly path: string,
  ) {}

  /** Whether a line has been begun and not passed on. */
  get isHolding(): boolean {
    return this.passed < this.seen;
  }

  /** Passes on what lies before `size`, but for an unfinished line if it `holds`. The rank must not be running. */
  advance(size: number, holds: boolean): void {
    if (size > this.seen || (this.isHolding && !holds)) this.pass(Math.max(size, this.seen), holds, true);
  }

  /** Passes on all that is there, while the rank may be writing more. */
  drain(): void {
    this.pass(Number.POSITIVE_INFINITY, false, false);
  }

  private pass(limit: number, holds: boolean, mayEmpty: boolean): void {
    let file: number;
    try {
      file = openSync(this.path, "r+");
    } catch (error) {
      // The rank has not started yet, or has the terminal.
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return;
      throw error;
    }
    const { size } = fstatSync(file);
    this.seen = Math.min(limit, size);
    while (this.passed < this.seen) {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, this.seen - this.passed));
      const length = readSync(file, chunk, 0, chunk.length, this.passed);
      const whole = holds && length < CHUNK_BYTES ? chunk.lastIndexOf(NEWLINE, length - 1) + 1 : length;
      if (whole === 0) break;
      process[this.name].write(chunk.subarray(0, whole));
      this.passed += whole;
    }
    if (mayEmpty && this.passed === size && size >= CHUNK_BYTES) {
      ftruncateSync(file);
      this.seen = this.passed = 0;
    }
    closeSync(file);
  }
}
