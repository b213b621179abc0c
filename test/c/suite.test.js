// Each program of suite/ must print the same under ranksim as under MPICH. Where MPICH crashes or departs from the
// standard, a program checks ranksim alone, under `#ifndef MPICH`, and aborts if it is wrong.
import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, test } from "vitest";
import { DIST, finishTimes, near, needs, ROOT } from "../helpers.js";

const SUITE = join(ROOT, "test/c/suite");
const FLAGS = ["-O1", "-Wall", "-Wextra", "-Werror"];
/** These cut messages short on purpose, which a replay refuses. */
const TRUNCATING = ["errors.c"];
const folder = mkdtempSync(join(tmpdir(), "ranksim-suite-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const run = (program, ...args) =>
  promisify(execFile)(program, args, { cwd: folder, timeout: 100_000, maxBuffer: 2 ** 24 });
const ranksim = (...args) => run(process.execPath, join(DIST, "cli.js"), ...args);

let lastReal = Promise.resolve();

async function real(name) {
  // GCC takes MPICH's MPI_STATUSES_IGNORE, the address 1, for an array that is too short.
  await run(
    "mpicc.mpich",
    ...FLAGS,
    "-Wno-stringop-overflow",
    "-Wno-stringop-overread",
    join(SUITE, name),
    "-o",
    `${name}.out`,
  );
  // MPICH's ranks spin while they wait, so its runs take turns.
  const output = lastReal.then(() => run("mpirun.mpich", "-np", "4", `./${name}.out`));
  lastReal = output.catch(() => {});
  return (await output).stdout;
}

async function simulated(name) {
  await ranksim("cc", ...FLAGS, join(SUITE, name), "-o", `${name}.wasm`);
  if (!name.startsWith("files")) return (await ranksim("run", `${name}.wasm`, "--np", "4")).stdout;
  // MPICH's run makes files of the same names meanwhile.
  const cwd = mkdtempSync(join(folder, "files-"));
  const words = [join(DIST, "cli.js"), "run", `../${name}.wasm`, "--np", "4", "--platform", "parallel-fs"];
  return (await promisify(execFile)(process.execPath, words, { cwd, timeout: 100_000 })).stdout;
}

const timesOf = async (...args) => finishTimes(JSON.parse((await ranksim(...args, "--json")).stdout));

const withBoth = [needs("clang"), needs("mpicc.mpich")].find((each) => each !== test) ?? test;

for (const name of readdirSync(SUITE).filter((file) => file.endsWith(".c"))) {
  withBoth.concurrent(
    `${name} prints what it prints under MPICH, and its trace replays to the same times`,
    async ({ expect }) => {
      const [ours, theirs] = await Promise.all([simulated(name), real(name)]);
      expect(theirs).toMatch(/\nfinished\n/);
      expect(ours).toBe(theirs);
      if (TRUNCATING.includes(name)) return;
      const recorded = await timesOf("run", `${name}.wasm`, "--np", "4", "-o", `${name}.rtrace`);
      expect(await timesOf("replay", `${name}.rtrace`)).toEqual(near(recorded, 12));
    },
    120_000,
  );
}
