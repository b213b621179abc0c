// What a busy strand has yet to do. The steps hold the links themselves, since a list would cost each message more garbage.
import type { Activity } from "../common/activity.ts";
import type { Strand } from "./strand.ts";

export interface Step {
  /** While it is on an agenda, the step after it. The last one has the first. */
  next: unknown;
  take(strand: Strand): void;
}

export class Sleep implements Step {
  next: unknown = undefined;

  constructor(
    private readonly seconds: number,
    private readonly activity: Activity,
    private readonly message: number,
  ) {}

  take(strand: Strand): void {
    strand.startSleep(this.seconds, this.activity, this.message);
  }
}

export const stepOf = (take: () => void): Step => ({ next: undefined, take });
