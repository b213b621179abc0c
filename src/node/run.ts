import { RanksimError } from "../base/errors.ts";
import { checkArguments, PROGRAM_RULES, RUN_RULES, TEXTS } from "../simulation/arguments.ts";
import type { Result } from "../simulation/result.ts";
import { type ProgramOptions, programSetup, replaySetup, seeThrough } from "../simulation/simulate.ts";
import type { Control, RunOptions, Setup } from "../simulation/simulation.ts";
import type { Program } from "../smpi/api/program.ts";
import type { Job } from "../smpi/job.ts";
import type { Compiled } from "./c/load.ts";
import { Draft, diskFiles } from "./files.ts";
import { interruptibly, muted } from "./interrupt.ts";
import { builtinWorkload, isCompiled } from "./programs.ts";
import { withTrace } from "./traces/staging.ts";
import { isTrace, prepareOutputs, requireOtherFile, traceLayoutOf, traceWriterOf } from "./writers.ts";

export interface Outputs {
  /** Files to write, each in the format that its extension names, such as `.html` for the report. */
  readonly out?: readonly string[];
}

async function run(title: string, options: Outputs & Control, prepare: () => Promise<Setup>): Promise<Result> {
  const { out = [], signal, onProgress } = options;
  const [traces, timelines] = [out.filter(isTrace), out.filter((path) => !isTrace(path))];
  const write = prepareOutputs(timelines);
  const drafts: Draft[] = [];
  const discard = () => {
    for (const draft of drafts) draft.dispose();
  };
  try {
    const traceWriters = [];
    for (const path of new Set(traces)) {
      const { lines, index } = traceLayoutOf(path);
      const [open, draft] = [await traceWriterOf(path), new Draft(lines)];
      drafts.push(draft);
      if (index) drafts[drafts.push(new Draft(path)) - 1].append(index);
      traceWriters.push((job: Job) => open(job, (text) => draft.append(text)));
    }
    const extras: Partial<Setup> = { traceWriters, ...(timelines.length > 0 && { explain: true }) };
    const { result, toRun } = await seeThrough({
      prepare: async () => ({ ...(await prepare()), ...extras }),
      guard: (slice, isRerun) => (isRerun ? muted(() => interruptibly(slice, discard)) : interruptibly(slice, discard)),
      signal,
      onProgress,
    });
    if (toRun && timelines.length > 0) await write(await toRun(title));
    for (const draft of drafts) draft.commit();
    return result;
  } finally {
    discard();
  }
}

/** Runs a rank program, given as a value, as a built-in workload's name, or as a TypeScript, JavaScript, C, C++ or WebAssembly file. */
export async function simulate(
  program: Program | string,
  options: ProgramOptions & Outputs & Control = {},
): Promise<Result> {
  checkArguments(options, { ...PROGRAM_RULES, out: TEXTS });
  const builtin = typeof program === "string" ? builtinWorkload(program) : undefined;
  if (typeof program === "string" && !builtin && isCompiled(program)) {
    let compiled: Compiled | undefined;
    return run(program, options, async () => {
      compiled ??= await (await import("./c/load.ts")).loadCompiled(program, options);
      return compiled.setUp();
    }).finally(() => compiled?.close());
  }
  return run(typeof program === "string" ? program : "Rank program", options, async () => {
    const loaded =
      typeof program === "string"
        ? await (builtin?.load() ?? (await import("./load-program.ts")).loadProgram(program, options.seed ?? 0))
        : program;
    return programSetup(loaded, options, diskFiles);
  });
}

/** The readers of traces would only stumble over some line of these. */
function requireTrace(path: string): void {
  const [isTimeline, isProgram] = [/\.(rsim|paje)$/i.test(path), /\.([jt]s|c|cpp|wasm)$/i.test(path)];
  if (!isTimeline && !isProgram) return;
  throw new RanksimError("unknown-format", `this is ${isProgram ? "a program" : "a run's timeline"}, and no trace`, {
    at: { file: path },
    hint: isProgram ? "use ranksim run" : "ranksim view opens it; to replay a run, write it with -o NAME.rtrace",
  });
}

/** Replays the trace at `path`. */
export async function replay(path: string, options: RunOptions & Outputs & Control = {}): Promise<Result> {
  checkArguments(options, { ...RUN_RULES, out: TEXTS });
  requireTrace(path);
  for (const output of options.out ?? []) requireOtherFile(output, path);
  return withTrace(path, (files) => run(path, options, () => replaySetup(path, options, files)));
}
