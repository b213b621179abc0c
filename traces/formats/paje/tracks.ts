import { RanksimError } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import type { RankTrack } from "../../timeline.ts";

/** Numbers names in the order in which they come. */
export class Names {
  readonly list: string[] = [];
  private readonly numbers = new Map<string, number>();
  private readonly file: string;

  constructor(file: string) {
    this.file = file;
  }

  numberOf(name: string): number {
    const known = this.numbers.get(name);
    if (known !== undefined) return known;
    if (this.list.length === LIMITS.pajeNames) {
      throw new RanksimError("too-large", `the file names more than ${LIMITS.pajeNames} calls or regions`, {
        at: { file: this.file },
        hint: "give the Paje file as smpirun -trace or ranksim wrote it",
      });
    }
    this.numbers.set(name, this.list.length);
    return this.list.push(name) - 1;
  }
}

/** The states of one rank, while their number is not known. */
export class States {
  readonly ends: number[] = [];
  readonly activities: number[] = [];
  readonly calls: number[] = [];
  readonly callStarts: number[] = [];
  readonly regions: number[] = [];
  readonly causes: number[] = [];
  /** Where the last state ends. */
  time = 0;
  private hasNewCall = true;

  /** Makes the next state the first of a call. */
  beginCall(): void {
    this.hasNewCall = true;
  }

  /** Adds a state that lasts until `end`, unless it would be empty. */
  add(end: number, activity: number, call: number, region: number, cause: number): void {
    if (end <= this.time) return;
    this.time = end;
    this.ends.push(end);
    this.activities.push(activity);
    this.calls.push(call);
    this.callStarts.push(this.hasNewCall ? 1 : 0);
    this.hasNewCall = false;
    this.regions.push(region);
    this.causes.push(cause);
  }

  columns(): Omit<RankTrack, "label" | "host" | "start"> {
    return {
      ends: Float64Array.from(this.ends),
      activities: Uint8Array.from(this.activities),
      calls: Uint16Array.from(this.calls),
      callStarts: Uint8Array.from(this.callStarts),
      regions: Uint16Array.from(this.regions),
      causes: Int32Array.from(this.causes),
    };
  }
}
