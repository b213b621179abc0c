import { closeSync, constants, openSync, writeSync } from "node:fs";
import type { Inbox, Launch } from "./launch.ts";
import { CALLBACK_ARGUMENTS, COMMAND, WORD } from "./protocol.ts";

const TWO_TO_32 = 2 ** 32;
const LEAST_ROOM = 1 << 9;
/** More than this is not kept back. */
const MOST_QUEUED = 1 << 15;
/** Node.js refuses a longer write. */
const LONGEST_WRITE = 1 << 30;

/** The commands to one rank. They are kept back until one needs an answer. */
export class Pipe {
  readonly inbox: Inbox;
  private descriptor = -1;
  private queued: Buffer | undefined = undefined;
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
    const queued = this.room(WORD);
    queued.writeInt32LE(value | 0, this.length);
    queued.writeInt32LE(Math.floor(value / TWO_TO_32) | 0, this.length + 4);
    this.length += WORD;
    return this;
  }

  double(value: number): this {
    this.length = this.room(WORD).writeDoubleLE(value, this.length);
    return this;
  }

  write(address: number, bytes: Uint8Array): void {
    this.command(COMMAND.write, address, bytes.length);
    if (bytes.length > MOST_QUEUED) {
      this.flush();
      this.send(bytes, bytes.length);
    } else {
      this.room(bytes.length).set(bytes, this.length);
      this.length += bytes.length;
    }
    const padding = -bytes.length & (WORD - 1);
    this.room(padding);
    this.length += padding;
  }

  flush(): void {
    const { queued, length } = this;
    // A rank that waits holds no buffer, since there may be ten thousand.
    [this.queued, this.length] = [undefined, 0];
    if (queued) this.send(queued, length);
  }

  private room(bytes: number): Buffer {
    if (this.length > MOST_QUEUED) this.flush();
    if (this.queued && this.length + bytes <= this.queued.length) return this.queued;
    const larger = Buffer.allocUnsafe(Math.max(LEAST_ROOM, 2 * (this.length + bytes)));
    this.queued?.copy(larger, 0, 0, this.length);
    this.queued = larger;
    return larger;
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
