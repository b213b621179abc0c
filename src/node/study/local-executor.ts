import { pathToFileURL } from "node:url";
import { Tinypool } from "tinypool";
import { formatTime } from "../../base/units.ts";
import type { Executor, Outcome } from "../../studies/study.ts";
import { shippedPath } from "../shipped.ts";
import type { StudyTerms } from "./terms.ts";
import type { WorkerInput } from "./worker.ts";

/** A timer cannot wait longer. */
const LONGEST_MS = 2 ** 31 - 1;

/** Runs jobs on threads of this process, which end with it however it ends. */
export function localExecutor(terms: StudyTerms, threads: number): Executor {
  const { timeout } = terms;
  const pool = new Tinypool({
    filename: pathToFileURL(shippedPath("study-worker.js")).href,
    minThreads: 0,
    maxThreads: threads,
    idleTimeout: 5000,
  });
  const waiting: (() => void)[] = [];
  let busy = 0;
  return {
    async run(job, onStart): Promise<Outcome> {
      // The pool's own queue would not tell when a job starts, which is what its time counts from.
      if (busy++ >= threads) await new Promise<void>((resolve) => waiting.push(resolve));
      onStart();
      const signal = AbortSignal.timeout(Math.min(LONGEST_MS, Math.ceil(1000 * timeout)));
      try {
        return await pool.run({ job, terms } satisfies WorkerInput, { signal });
      } catch (error) {
        if (!signal.aborted)
          return {
            status: "failed",
            error: { code: "crashed", message: `the run crashed: ${(error as Error).message}` },
            warnings: [],
          };
        const message = `the run was given up after ${formatTime(timeout)} of real time`;
        return {
          status: "timeout",
          error: { code: "timeout", message, hint: "raise the study's timeout, or look for an endless loop" },
          warnings: [],
        };
      } finally {
        busy--;
        waiting.shift()?.();
      }
    },
    async close() {
      waiting.length = 0;
      await pool.destroy();
    },
  };
}
