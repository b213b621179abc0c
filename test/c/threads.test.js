import { spawnSync } from "node:child_process";
import { describe, expect } from "vitest";
import { CLI } from "../cli/cli.js";
import { flatCluster, needs, temporaryFolder, warningCodes, writeFiles } from "../helpers.js";
import { builtOnce } from "./libc/built.js";

const test = needs("cc");
const FLAGS = ["-O1", "-fopenmp", "-Wall", "-Wextra", "-Werror"];
/** Each compiler has an OpenMP runtime of its own. */
const APPS = { cc: builtOnce("threads.c", FLAGS), clang: builtOnce("threads.c", FLAGS, "clang") };

function run(part, { np = 1, threads = 4, cores = 4, flags = [], app = APPS.cc } = {}) {
  const cwd = temporaryFolder();
  writeFiles(cwd, { "p.xml": flatCluster({ core: cores }) });
  const words = [CLI, "run", app(), "--np", `${np}`, "--platform", "p.xml", "--json", ...flags, "--", part];
  const env = { ...process.env, OMP_NUM_THREADS: `${threads}` };
  const { stdout, stderr } = spawnSync(process.execPath, words, { cwd, env, encoding: "utf8" });
  const lines = Array.from(stderr.matchAll(/^(\w+) (\d+) (\S+)$/gm), ([, name, ...numbers]) => [
    name,
    numbers.map(Number),
  ]);
  return { ...JSON.parse(stdout), parts: Object.fromEntries(lines) };
}

/** The units of work of each part, and how many of them it lasts on four cores. */
const PARTS = {
  even: [8, 2],
  // The first thread gets both long iterations.
  uneven: [12, 6],
  dynamic: [12, 3],
  long_chunk: [16, 9],
  barriers: [4, 4],
  critical: [4, 4],
  ordered: [6, 6],
  sections: [5, 3],
  // A chain of three, and then four at once.
  tasks: [10, 4],
  task_waits: [6, 6],
  task_reduction: [10, 4],
  one_lock: [8, 8],
  own_locks: [8, 2],
  // Each of four rows of three starts one unit after the row before.
  wavefront: [12, 6],
  calls: [8, 2],
  // The first thread's call is over before the others are.
  overlap: [9, 3],
  pthreads: [10, 4],
  second_caller: [4, 4],
  handed_on: [4, 4],
};

describe.for(Object.entries(APPS))("built by %s", ([compiler, app]) => {
  const test = needs(compiler);
  const TIMED = ["--cfg", "c/computation:time"];

  test("threads take as long as their longest chain of work, or its even share, and the same in every run", () => {
    const first = run("all", { app });
    expect(first.parts).toEqual(PARTS);
    expect(run("all", { app }).ranks).toEqual(first.ranks);
  });

  test("a timed program's threads do the same work", () => {
    const { parts } = run("all", { app, flags: TIMED });
    for (const [name, [units]] of Object.entries(PARTS)) expect(parts[name][0], name).toBe(units);
  });

  test("nested regions, reductions, ordered loops and tasks give their results, counted or timed", () => {
    for (const flags of [[], TIMED]) expect(run("results", { app, flags }).error).toBeUndefined();
  });
});

test.for([
  [{ threads: 8, cores: 8 }, 1],
  [{ threads: 8, cores: 4 }, 2],
  [{ threads: 4, cores: 4, np: 2 }, 4],
])("threads share the cores of their host: %o", ([options, units]) => {
  expect(run("even", options).parts.even).toEqual([8, units]);
});

test("a trace replays to the time of the run, in which ranks have computed side by side", () => {
  const trace = `${temporaryFolder()}/run.rtrace`;
  const options = { np: 2, cores: 8 };
  const traced = run("late", { ...options, flags: ["-o", trace] });
  expect(run("late", options).ranks).toEqual(traced.ranks);
  const cwd = temporaryFolder();
  writeFiles(cwd, { "p.xml": flatCluster({ core: 8 }) });
  const { stdout } = spawnSync(process.execPath, [CLI, "replay", trace, "--platform", "p.xml", "--json"], { cwd });
  expect(JSON.parse(stdout).simulatedTime).toBeCloseTo(traced.simulatedTime, 9);
  expect(warningCodes(traced)).toEqual([]);
  expect(warningCodes(run("late", { np: 2, flags: ["-o", trace] }))).toEqual(["threads-share-cores"]);
});

test("a deadlock that another thread could have ended is said to be doubtful", () => {
  const result = run("blocked");
  expect([result.status, warningCodes(result)]).toEqual(["deadlock", ["threads-take-turns"]]);
});
