import { closeSync, constants, openSync, writeSync } from "node:fs";
import type { Inbox, Launch } from "../launch.ts";
import { CALLBACK_ARGUMENTS, COMMAND, WORD } from "./protocol.ts";
import { SHEET_BYTES, type Sheet } from "./slabs.ts";

const TWO_TO_32 = 2 ** 32;
/** Node.js refuses a longer write. */
const LONGEST_WRITE = 1 << 30;

/** The commands to one rank. They are kept back until one needs an answer. */
export class Pipe {
  readonly inbox: Inbox;
  private descriptor = -1;
  private sheet: Sheet | undefined = undefined;
  private length = 0;

  constructor(
    readonly launch: Launch,
    private readonly rank: number,
  ) {
    this.inbox = launch.enlist();
  }

  open(): void {
    // Opening for writing waits for a reader, and the rank may have died.
    const reader = openSync(this.launch.pathOf("down", this.rank), constants.O_RDONLY | constants.O_NONBLOCK);
    this.descriptor = this.launch.open("down", this.rank, constants.O_WRONLY);
    closeSync(reader);
  }

  command(command: number, first = 0, second = 0): this {
    return this.word(command).word(first).word(second);
  }

  /** A callback or a service. */
  invoke(command: number, what: number, args: readonly number[]): void {
    this.command(command, what);
    for (let i = 0; i < CALLBACK_ARGUMENTS; i++) this.word(args[i] ?? 0);
    this.flush();
  }

  word(value: number): this {
    const { view } = this.room(WORD);
    view.setInt32(this.length, value, true);
    view.setInt32(this.length + 4, Math.floor(value / TWO_TO_32), true);
    this.length += WORD;
    return this;
  }

  double(value: number): this {
    this.room(WORD).view.setFloat64(this.length, value, true);
    this.length += WORD;
    return this;
  }

  write(address: number, bytes: Uint8Array): void {
    const padding = -bytes.length & (WORD - 1);
    this.command(COMMAND.write, address, bytes.length);
    if (bytes.length > SHEET_BYTES) {
      this.flush();
      this.send(bytes, bytes.length);
      this.room(padding);
    } else {
      this.room(bytes.length + padding).bytes.set(bytes, this.length);
      this.length += bytes.length;
    }
    this.length += padding;
  }

  flush(): void {
    const { sheet, length } = this;
    if (sheet === undefined) return;
    this.sheet = undefined;
    this.length = 0;
    this.send(sheet.bytes, length);
    this.launch.slabs.giveBack(sheet);
  }

  private room(bytes: number): Sheet {
    if (this.length + bytes > SHEET_BYTES) this.flush();
    this.sheet ??= this.launch.slabs.borrowSheet();
    return this.sheet;
  }

  /** What is sent to a rank that has died is lost. The launcher tells of the death. */
  private send(bytes: Uint8Array, length: number): void {
    try {
      for (let done = 0; done < length; )
        done += writeSync(this.descriptor, bytes, done, Math.min(length - done, LONGEST_WRITE));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
    }
  }
}
