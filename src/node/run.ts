import { extname } from "node:path";
import { runInThisContext } from "node:vm";
import { RanksimError } from "../base/errors.ts";
import { plural, quote } from "../base/text.ts";
import { formatTime } from "../base/units.ts";
import { checkArguments, PROGRAM_RULES, RUN_RULES, TEXTS } from "../simulation/arguments.ts";
import { type Control, runToEnd } from "../simulation/lifecycle.ts";
import type { Result } from "../simulation/result.ts";
import { type ProgramOptions, programSetup, replaySetup } from "../simulation/simulate.ts";
import { type RunOptions, type Setup, Simulation } from "../simulation/simulation.ts";
import type { Program } from "../smpi/api/program.ts";
import type { Timeline } from "../traces/timeline.ts";
import { diskFiles, requireWritable, writeWhole } from "./files.ts";

export interface Outputs {
  /** Files to write, each in the format that its extension names: `.svg` is the Gantt chart. */
  readonly out?: readonly string[];
}

type Writer = (timeline: Timeline, result: Result, title: string) => Promise<string>;

// A writer is loaded only when asked for, to keep start-up short.
const WRITERS: Readonly<Record<string, Writer>> = {
  async ".svg"(timeline, { status, ranks, platform, simulatedTime }, title) {
    const { ganttSvg } = await import("../viz/gantt-svg.ts");
    const ending = { finished: "", deadlock: "deadlock at ", failed: "failed at " }[status];
    const subtitle = `${plural(ranks.length, "rank")} on ${platform}: ${ending}${formatTime(simulatedTime)}`;
    return ganttSvg(timeline, { title, subtitle });
  },
};

function writerOf(path: string): Writer {
  const writer = WRITERS[extname(path).toLowerCase()];
  if (writer) return writer;
  throw new RanksimError("unknown-format", `cannot tell what to write to ${quote(path)}`, {
    hint: `end the name with ${Object.keys(WRITERS).join(", ")}`,
  });
}

/** A SIGINT listener cannot run while rank code loops, so V8 is asked to break in, and the signal is then sent again. */
function interruptibly<T>(slice: () => T): T {
  const key = "ranksim.slice";
  Reflect.set(globalThis, key, slice);
  try {
    return runInThisContext(`globalThis["${key}"]()`, { breakOnSigint: true, displayErrors: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_INTERRUPTED") throw error;
    if (!process.emit("SIGINT")) process.kill(process.pid, "SIGINT");
    throw error;
  } finally {
    Reflect.deleteProperty(globalThis, key);
  }
}

async function run(title: string, options: Outputs & Control, prepare: () => Promise<Setup>): Promise<Result> {
  const { out = [], signal, onProgress } = options;
  const writers = out.map(writerOf);
  out.forEach(requireWritable);
  const load = async () => new Simulation({ ...(await prepare()), record: out.length > 0 });
  const { simulation, result } = await runToEnd({ load, signal, onProgress, guard: interruptibly });
  const timeline = simulation.timeline();
  if (timeline) for (const [i, path] of out.entries()) writeWhole(path, await writers[i](timeline, result, title));
  return result;
}

/** Runs a rank program, given as a value or as the path of a TypeScript or JavaScript file. */
export async function simulate(
  program: Program | string,
  options: ProgramOptions & Outputs & Control = {},
): Promise<Result> {
  checkArguments(options, { ...PROGRAM_RULES, out: TEXTS });
  return run(typeof program === "string" ? program : "Rank program", options, async () => {
    const loaded =
      typeof program === "string"
        ? await (await import("./load-program.ts")).loadProgram(program, options.seed ?? 0)
        : program;
    return programSetup(loaded, options, diskFiles);
  });
}

/** Replays the trace at `path`. */
export async function replay(path: string, options: RunOptions & Outputs & Control = {}): Promise<Result> {
  checkArguments(options, { ...RUN_RULES, out: TEXTS });
  return run(path, options, async () => replaySetup(path, options, diskFiles));
}
