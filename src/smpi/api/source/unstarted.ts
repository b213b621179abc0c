import type { Diagnostic } from "../../../base/errors.ts";
import type { Files } from "../../../base/files.ts";
import { type Captured, capture, userFrames } from "../call-sites.ts";

/** Noting a line takes microseconds, so only a function's first calls do. */
const CALLS_WITH_SITES = 1000;
/** Those of `made`, of the function and of its caller, with room for a call by way of `map` or of ranksim. */
const FRAMES_TO_CALLER = 5;

/** Counts the calls of a program's own generator functions that never ran, for want of a `yield*`. */
export class UnstartedCalls {
  private readonly byFunction = new Map<string, { calls: number; unstarted: (Captured | undefined)[] }>();

  made(id: string): void {
    const tally = this.byFunction.get(id) ?? { calls: 0, unstarted: [] };
    this.byFunction.set(id, tally);
    tally.unstarted.push(tally.calls++ < CALLS_WITH_SITES ? capture(FRAMES_TO_CALLER) : undefined);
  }

  started(id: string): void {
    this.byFunction.get(id)?.unstarted.pop();
  }

  findMistake(files: Files): Diagnostic | undefined {
    const [id, tally] = [...this.byFunction].find(([, { unstarted }]) => unstarted.length > 0) ?? [];
    if (id === undefined || !tally) return undefined;
    const [captured] = tally.unstarted;
    const [declared, called] = captured ? userFrames(captured, files) : [];
    const which = declared ? `the generator function of line ${declared.line}` : "a generator function";
    return {
      code: "forgotten-yield",
      message: `${which} was called without yield*, so it never ran`,
      at: called ?? { file: id.slice(0, id.lastIndexOf(":")) },
      hint: "write yield* before the call",
    };
  }
}
