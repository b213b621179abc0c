import type { Diagnostic } from "../../base/errors.ts";
import { formatTime } from "../../base/units.ts";
import type { CProgram } from "../../smpi/c/objects/process.ts";
import { Libraries } from "./exchange/forms.ts";
import type { Launch } from "./launch.ts";
import { Sites } from "./sites.ts";

/** Even code that waits for memory runs more instructions than this in a second. */
const FEWEST_INSTRUCTIONS_A_SECOND = 2e8;
/** What the relay may take for a call, and a process for its start. */
const [CALL_SECONDS, START_SECONDS] = [1e-5, 5e-3];
const LEAST_UNCOUNTED_SECONDS = 0.2;

/** What the ranks of one run of a native program share. */
export class NativeRun {
  /** The processes that may not have connected yet. */
  readonly processes: { halt(): void }[] = [];
  readonly sites = new Sites();
  readonly libraries = new Libraries();
  /** By the site of a call, whether a long computation has ever followed it. A site that has not come up may be such a one. */
  readonly longAfter = new Map<number, boolean>();
  /** How many shared windows and calls there have been. */
  segments = 0;
  calls = 0;
  private uncountedSeconds = 0;

  constructor(
    readonly launch: Launch,
    readonly program: CProgram,
  ) {}

  /** Waits until each process has made its first call, or has ended. */
  awaitAllRanks(): void {
    for (const process of this.processes.splice(0)) process.halt();
  }

  /** A counted rank has ended. */
  noteCounted(instructions: number, cpuSeconds: number): void {
    this.uncountedSeconds += cpuSeconds - START_SECONDS - instructions / FEWEST_INSTRUCTIONS_A_SECOND;
  }

  warnings(): Diagnostic[] {
    const seconds = this.uncountedSeconds - this.calls * CALL_SECONDS;
    if (seconds < LEAST_UNCOUNTED_SECONDS) return [];
    return [
      {
        code: "uncounted-work",
        message: `the ranks took at least ${formatTime(seconds)} of CPU time that their count of instructions does not show`,
        hint: "libraries that ranksim did not build, such as BLAS, count as nothing; --cfg c/computation:time charges them",
      },
    ];
  }
}
