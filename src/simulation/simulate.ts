import { type Files, memoryFiles } from "../base/files.ts";
import type { ParamValue, Program } from "../smpi/api/program.ts";
import { programWorkload } from "../smpi/api/workload.ts";
import { simgridReplay } from "../traces/simgrid/replay.ts";
import { checkArguments, IN_MEMORY_RULES, PROGRAM_RULES, RUN_RULES } from "./arguments.ts";
import { type Control, runToEnd } from "./lifecycle.ts";
import type { Result } from "./result.ts";
import { type RunOptions, type Setup, Simulation } from "./simulation.ts";

export interface ProgramOptions extends RunOptions {
  /** Values for the parameters that the program declares. */
  readonly params?: Readonly<Record<string, ParamValue>>;
  /** What ranks see as `mpi.args`. */
  readonly args?: readonly string[];
}

export interface InMemory {
  /** The text of each file that the run names, by path. */
  readonly files?: Readonly<Record<string, string>>;
}

export function programSetup(program: Program, options: ProgramOptions, files: Files): Setup {
  return { ...options, files, openWorkload: (warn) => programWorkload(program, options, files, warn) };
}

export function replaySetup(path: string, options: RunOptions, files: Files): Setup {
  return { ...options, files, openWorkload: (warn) => simgridReplay(path, options.np, files, warn) };
}

async function run({ signal, onProgress }: Control, setup: Setup): Promise<Result> {
  return (await runToEnd({ load: () => new Simulation(setup), signal, onProgress })).result;
}

/** Runs a rank program. It rejects with a RanksimError on bad input; a program that fails or deadlocks is a result. */
export async function simulate(program: Program, options: ProgramOptions & InMemory & Control = {}): Promise<Result> {
  checkArguments(options, { ...PROGRAM_RULES, ...IN_MEMORY_RULES });
  return run(options, programSetup(program, options, memoryFiles(options.files ?? {})));
}

/** Replays the trace that `options.files` holds under `path`. */
export async function replay(path: string, options: RunOptions & InMemory & Control = {}): Promise<Result> {
  checkArguments(options, { ...RUN_RULES, ...IN_MEMORY_RULES });
  return run(options, replaySetup(path, options, memoryFiles(options.files ?? {})));
}
