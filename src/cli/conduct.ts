import { stringify } from "safe-stable-stringify";
import { formatTime } from "../base/units.ts";
import type { Outputs } from "../node/run.ts";
import type { Control } from "../simulation/lifecycle.ts";
import type { RankResult, Result } from "../simulation/result.ts";
import type { RunOptions } from "../simulation/simulation.ts";
import { ProgressBar } from "./progress.ts";
import { type RunFlags, runOptions } from "./run-flags.ts";
import { formatSummary } from "./summary.ts";
import { ExitStatus, printDiagnostic, printJson } from "./terminal.ts";

/** Passes what the program prints through `write` instead, until the returned function is called. */
function divertStdout(write: typeof process.stdout.write): () => void {
  const { stdout } = process;
  const original = stdout.write;
  stdout.write = write;
  return () => {
    stdout.write = original;
  };
}

/** In what a rank returned, typed arrays become lists, bigints their digits, and a cycle is cut by a mark. */
function withPlainValue(rank: RankResult): RankResult {
  if (rank.value === undefined) return rank;
  const text = stringify(rank.value, (_key, value) => {
    if (typeof value === "bigint") return String(value);
    return ArrayBuffer.isView(value) ? Array.from(value as Uint8Array) : value;
  });
  return { ...rank, value: text && JSON.parse(text) };
}

/** Sees a run through on the terminal: progress, Ctrl-C, the program's output, the summary and the exit status. */
export async function conduct(flags: RunFlags, start: (options: RunOptions & Outputs & Control) => Promise<Result>) {
  const options = runOptions(flags);
  const bar = new ProgressBar();
  const interruption = new AbortController();
  const interrupt = () => interruption.abort();
  const target = flags.json ? process.stderr : process.stdout;
  const write = target.write.bind(target);
  const restoreStdout = divertStdout(((...args: Parameters<typeof write>) => {
    bar.clear();
    return write(...args);
  }) as typeof write);
  process.once("SIGINT", interrupt);

  let result: Result;
  try {
    result = await start({ ...options, signal: interruption.signal, onProgress: (progress) => bar.update(progress) });
  } catch (error) {
    if (!interruption.signal.aborted) throw error;
    bar.clear();
    process.stderr.write(`Cancelled after ${formatTime(bar.latest?.simulatedTime ?? 0)} of simulated time.\n`);
    process.exitCode = ExitStatus.cancelled;
    return;
  } finally {
    process.off("SIGINT", interrupt);
    restoreStdout();
    bar.clear();
  }

  for (const warning of result.warnings) printDiagnostic("warning", warning);
  if (result.error) printDiagnostic("error", result.error);
  if (flags.json) printJson({ ...result, ranks: result.ranks.map(withPlainValue) });
  else if (result.status === "finished") process.stderr.write(formatSummary(result));
  for (const path of options.out ?? []) process.stderr.write(`Wrote ${path}\n`);
  process.exitCode = ExitStatus[result.status];
}
