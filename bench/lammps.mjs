// Predicts Debian's LAMMPS on two ranks, on a platform calibrated here, and compares that with real runs.
// It needs Open MPI, lmp and two idle cores.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { median } from "d3-array";
import { report } from "./measure.mjs";
import { CLI, scratchFolder } from "./setup.mjs";

const MPIRUN = ["mpirun.openmpi", "--allow-run-as-root", "-np", "2", "--bind-to", "core"];
const [RUNS, MOST_ERROR] = [5, 0.1];

const folder = scratchFolder();
const ours = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const run = (program, ...words) => execFileSync(program, words, { cwd: folder, encoding: "utf8", stdio: "pipe" });

run("mpicc.openmpi", "-O2", ours("native/benchmark/benchmark.c"), "-o", "benchmark");
writeFileSync(join(folder, "measured.txt"), run(...MPIRUN, "./benchmark", "6"));
run(process.execPath, CLI, "calibrate", "measured.txt", "--cores", "2", "-o", "here.xml");
const simulated = [process.execPath, CLI, "run", "lmp", "--np", "2", "--platform", "here.xml", "--"];

for (const [cells, steps] of [
  [10, 250],
  [20, 100],
]) {
  const melt = readFileSync(ours("test/c/packaged/in.melt"), "utf8");
  writeFileSync(join(folder, "in"), melt.replaceAll("0 8", `0 ${cells}`).replace(/run \d+/, `run ${steps}`));
  const loopTime = (...command) => Number(/Loop time of (\S+)/.exec(run(...command, "-in", "in", "-log", "none"))[1]);
  const pairs = Array.from({ length: RUNS }, () => [loopTime(...MPIRUN, "lmp"), loopTime(...simulated)]);
  const [real, predicted] = [0, 1].map((i) => median(pairs, (pair) => pair[i]));
  const error = predicted / real - 1;
  const times = `real ${real.toFixed(3)} s, predicted ${predicted.toFixed(3)} s`;
  report(
    `${4 * cells ** 3} atoms, ${steps} steps: ${times}, ${(100 * error).toFixed(1)}%`,
    Math.abs(error) <= MOST_ERROR,
  );
}
