import { MPI } from "../abi/constants.ts";
import { MpiError } from "../abi/errors.ts";
import type { Dialect, Kind, StatusLayout } from "../dialects/dialect.ts";
import { type Memory, Pointer } from "../guest/memory.ts";

export interface CStatus {
  readonly source: number;
  readonly tag: number;
  readonly bytes: number;
  readonly isCancelled?: boolean;
  readonly error?: MpiError;
}

export const EMPTY_STATUS: CStatus = { source: MPI.ANY_SOURCE, tag: MPI.ANY_TAG, bytes: 0 };
/** The status of a null or an inactive request. */
export const IDLE_STATUS: CStatus = { ...EMPTY_STATUS };
export const NOBODY_STATUS: CStatus = { source: MPI.PROC_NULL, tag: MPI.ANY_TAG, bytes: 0 };

const TWO_TO_32 = 2 ** 32;

/** The address of an MPI_Status, or of an array of them. */
export class StatusPointer {
  constructor(
    private readonly memory: Memory,
    readonly address: number,
    private readonly dialect: Dialect,
  ) {}

  private get isIgnored(): boolean {
    const { STATUS_IGNORE, STATUSES_IGNORE } = this.dialect.constants;
    return this.address === STATUS_IGNORE || this.address === STATUSES_IGNORE;
  }

  /** MPI_SOURCE, MPI_TAG or MPI_ERROR. */
  publicField(name: "source" | "tag" | "error"): Pointer {
    return this.field(name, name === "source" ? "rank" : name);
  }

  get(): CStatus {
    const { high, cancelled } = this.dialect.abi.status;
    const [shift, mask] = high === cancelled ? [1, 1] : [0, -1];
    return {
      source: this.publicField("source").get(),
      tag: this.publicField("tag").get(),
      bytes: (this.field("low").get() >>> 0) + (this.field("high").get() >>> shift) * TWO_TO_32,
      isCancelled: (this.field("cancelled").get() & mask) !== 0,
    };
  }

  /** Leaves MPI_ERROR alone, as the standard asks of all but the calls on several requests and those on idle ones. */
  set(status: CStatus): void {
    if (this.isIgnored) return;
    const { high, cancelled } = this.dialect.abi.status;
    const [upper, flag] = [Math.floor(status.bytes / TWO_TO_32), status.isCancelled ? 1 : 0];
    this.publicField("source").set(status.source);
    this.publicField("tag").set(status.tag);
    this.field("cancelled").set(flag);
    this.field("low").set(status.bytes | 0);
    this.field("high").set(high === cancelled ? 2 * upper + flag : upper);
    if (status === IDLE_STATUS) this.publicField("error").set(MPI.SUCCESS);
  }

  /** Ends a call on one request, which fails if the request has. */
  finish(status: CStatus): void {
    this.set(status);
    if (status.error) throw status.error;
  }

  /** Ends a call on several requests. */
  finishAll(statuses: readonly CStatus[]): void {
    const failed = statuses.find(({ error }) => error);
    for (let i = 0; !this.isIgnored && i < statuses.length; i++) {
      const entry = new StatusPointer(this.memory, this.address + 4 * i * this.dialect.abi.status.ints, this.dialect);
      entry.set(statuses[i]);
      if (failed) entry.publicField("error").set(statuses[i].error?.errorCode ?? MPI.SUCCESS);
    }
    if (failed) throw new MpiError("ERR_IN_STATUS", `a request failed: ${failed.error?.message}`);
  }

  private field(name: keyof StatusLayout, kind?: Kind): Pointer {
    const { memory, address, dialect } = this;
    return new Pointer(memory, address + 4 * dialect.abi.status[name], 4, kind && dialect.codecOf(kind));
  }
}
