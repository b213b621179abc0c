// Each program of suite/ must print the same under ranksim as under MPICH. Where MPICH crashes or departs from the
// standard, a program checks ranksim alone, under `#ifndef MPICH`, and aborts if it is wrong.
import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, test } from "vitest";
import { DIST, finishTimes, flatCluster, near, needs, ROOT, writeFiles } from "../helpers.js";

const SUITE = join(ROOT, "test/c/suite");
const CLI = join(DIST, "cli.js");
const FLAGS = ["-O1", "-Wall", "-Wextra", "-Werror"];
/** These cut messages short on purpose, which a replay refuses. */
const TRUNCATING = ["errors.c"];
/** These use names that Open MPI's header lacks. */
const BEYOND_OPEN_MPI = ["datatypes.c", "latitude.c"];
const folder = mkdtempSync(join(tmpdir(), "ranksim-suite-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));
writeFiles(folder, { "node.xml": flatCluster({ core: 4 }) });
/** By the start of a program's name. */
const PLATFORMS = {
  files: ["--platform", "parallel-fs"],
  shared: ["--platform", "../node.xml", "--map-by", "core"],
};

const runIn = (cwd, program, ...args) =>
  promisify(execFile)(program, args, { cwd, timeout: 100_000, maxBuffer: 2 ** 24 });
const run = (...command) => runIn(folder, ...command);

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

/** Each command gets an empty folder, since programs make files of the same names. */
function simulate(name, ...args) {
  const platform = Object.entries(PLATFORMS).find(([start]) => name.startsWith(start))?.[1] ?? [];
  return runIn(mkdtempSync(join(folder, "run-")), process.execPath, CLI, ...args, ...platform);
}

const printedBy = async (name, ending) => (await simulate(name, "run", `../${name}.${ending}`, "--np", "4")).stdout;

async function simulated(name) {
  await run(process.execPath, CLI, "cc", ...FLAGS, join(SUITE, name), "-o", `${name}.app`);
  return printedBy(name, "app");
}

async function withOpenMpi(name) {
  await run("mpicc.openmpi", "-w", "-DOMPI_OMIT_MPI1_COMPAT_DECLS=0", join(SUITE, name), "-o", `${name}.ompi`);
  return printedBy(name, "ompi");
}

const timesOf = async (...args) => finishTimes(JSON.parse((await simulate(...args, "--json")).stdout));

const withBoth = [needs("mpicc.openmpi"), needs("mpicc.mpich")].find((each) => each !== test) ?? test;

for (const name of readdirSync(SUITE).filter((file) => file.endsWith(".c"))) {
  withBoth.concurrent(
    `${name} prints what it prints under MPICH, whichever mpi.h it is built with, and its trace replays to the same times`,
    async ({ expect }) => {
      const [ours, theirs] = await Promise.all([simulated(name), real(name)]);
      expect(theirs).toMatch(/\nfinished\n/);
      expect(ours).toBe(theirs);
      expect(await printedBy(name, "out")).toBe(theirs);
      if (!BEYOND_OPEN_MPI.includes(name)) expect(await withOpenMpi(name)).toBe(theirs);
      if (TRUNCATING.includes(name)) return;
      const recorded = await timesOf(name, "run", `../${name}.app`, "--np", "4", "-o", `../${name}.rtrace`);
      expect(await timesOf(name, "replay", `../${name}.rtrace`)).toEqual(near(recorded, 12));
    },
    120_000,
  );
}
