import { spawnSync } from "node:child_process";
import { copyFileSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { CLI } from "../cli/cli.js";
import { flatCluster, needs, temporaryFolder, writeFiles } from "../helpers.js";
import { builtOnce } from "./libc/built.js";

const test = needs("cc");
const app = builtOnce("system.c", ["-O1", "-fopenmp", "-Wall", "-Wextra", "-Werror"]);

/** With --json, all that the program prints comes on stderr, in its order. */
function run(args, { cwd = temporaryFolder(), flags = [], program = app(), env, ...options } = {}) {
  writeFiles(cwd, { "p.xml": flatCluster({ core: 3 }) });
  const words = [CLI, "run", program, "--np", "2", "--map-by", "node", "--platform", "p.xml", "--json", ...flags];
  const { stdout, stderr } = spawnSync(process.execPath, [...words, "--", ...args], {
    cwd,
    encoding: "utf8",
    env: { ...process.env, ...env },
    ...options,
  });
  const result = JSON.parse(stdout);
  expect(result.error).toBeUndefined();
  return { ...result, printed: stderr?.replace(/^warning: .*\n.*\n/gm, "") };
}

test("output comes in the order of simulated time, and a line is whole unless ranks take turns at it", () => {
  expect(run(["order"]).printed).toBe("rank 1 woke\nrank 0 woke\nfirst, second\nno newline");
});

test("every clock and sleep is on simulated time", () => {
  expect(run(["clocks"]).simulatedTime).toBeCloseTo(7, 4);
});

test.for(["count", "time"])("deadlines are on the simulated clock, and a loop around it ends: %s", (computation) => {
  const flags = ["--cfg", `c/computation:${computation}`];
  expect(run(["deadlines"], { flags }).simulatedTime).toBeGreaterThan(86400.02);
  expect(run(["spin"], { flags }).simulatedTime).toBeGreaterThanOrEqual(0.05);
});

test("a rank has its host, arguments, environment and input, and the time depends on nothing else", () => {
  const [args, input, env] = [["identity", "two words"], "a b\nc", { GREETING: "hello", OMP_NUM_THREADS: undefined }];
  const first = run(args, { input, env });
  expect(first.printed).toBe("h0 3 1 3 [two words] hello <a> <b> <c>\nh1 3 1 3 [two words] hello\n");

  const cwd = temporaryFolder();
  const program = join(cwd, "a longer name".repeat(9));
  copyFileSync(app(), program);
  writeFiles(cwd, { input });
  const more = Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`A${i}`, "x".repeat(i)]));
  const stdio = [openSync(join(cwd, "input")), "pipe", openSync(join(cwd, "output"), "w")];
  expect(run(args, { cwd, program, stdio, env: { ...more, ...env } }).ranks).toEqual(first.ranks);
  expect(readFileSync(join(cwd, "output"), "utf8")).toContain(first.printed);
});

const sourceOf = (name) => fileURLToPath(new URL(`libc/${name}`, import.meta.url));

needs("c++")("C++ sleeps, and waits for a future, on the simulated clock", () => {
  expect(run([], { program: sourceOf("clocks.cpp") }).printed).toBe("3600.02\n3600.02\n");
});

needs("gfortran")("Fortran's system_clock shows a sleep, and its cpu_time does not", () => {
  expect(run([], { program: sourceOf("clocks.f90") }).printed).toBe("3600 0\n3600 0\n");
});

test("SimGrid's macros skip iterations and charge their mean", () => {
  const expected = (rank) => [
    ["local", 3, 50],
    // Two equal samples have no error.
    ["steady", 2, 50],
    // 1 + 2 + 3 + 4 are run, and each of six more iterations costs their mean of 2.5.
    ["uneven", 10, 25],
    ["global", rank === 0 ? 4 : 0, 50],
    ["tagged", 4, 20],
    ["delay", 0, 7],
    ["flops", 0, 5],
    ["call", 1, rank === 0 ? 1 : 0],
  ];
  const lines = [0, 1].flatMap((rank) =>
    expected(rank).map(([name, runs, charged]) => `${rank} ${name}: ${runs} run, ${charged}.0 charged\n`),
  );
  expect(run(["sampling"]).printed).toBe(lines.join(""));
});
