// Compares predictions with reality: calibrates on the local MPICH, records and replays three programs at two ranks,
// and prints the table of docs/accuracy.md. It needs two idle cores.
// Usage: node bench/accuracy.mjs

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { max, median, min } from "d3-array";
import { CLI, scratchFolder } from "./setup.mjs";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PROGRAMS = ["heat", "transpose", "fetch"];
const ROUNDS = 3;
const RUNS_PER_ROUND = 3;
const MPIRUN = ["mpirun.mpich", "-bind-to", "core", "-np", "2"];

const cwd = scratchFolder();
const run = (program, ...words) => execFileSync(program, words, { cwd, encoding: "utf8", stdio: "pipe" });
const ranksim = (...words) => run(process.execPath, CLI, ...words);
const build = (source, name) =>
  run("mpicc.mpich", "-O2", "-Wall", "-Wextra", "-Werror", join(ROOT, source), "-o", name);

const [load] = loadavg();
build("native/benchmark/benchmark.c", "benchmark");
writeFileSync(join(cwd, "measured.txt"), run(...MPIRUN, "./benchmark"));
const { loopback, packing } = JSON.parse(ranksim("calibrate", "measured.txt", "-o", "node.xml", "--json"));

const replay = (...flags) =>
  JSON.parse(ranksim("replay", "run.rtrace", "--platform", "node.xml", "--json", ...flags)).simulatedTime;
const results = PROGRAMS.map((name) => ({ name, measured: [], predicted: [], withoutComputation: 0 }));
for (const name of PROGRAMS) build(`bench/accuracy/${name}.c`, name);
// In rounds, so that a slow spell of the machine falls on all programs, and on both sides of the comparison.
for (let round = 0; round < ROUNDS; round++) {
  for (const result of results) {
    const command = [...MPIRUN, `./${result.name}`];
    for (let i = 0; i < RUNS_PER_ROUND; i++) result.measured.push(Number.parseFloat(run(...command)));
    ranksim("record", "-o", "run.rtrace", "--", ...command);
    result.predicted.push(replay());
    if (round === 0) result.withoutComputation = replay("--cfg", "smpi/simulate-computation:no");
  }
}

const percent = (share) => `${Math.round(100 * share)}%`;
const ms = (seconds) => Math.round(1000 * seconds);
const spread = (times) => `${ms(median(times))} (${ms(min(times))} to ${ms(max(times))})`;
console.log("| Program | Communication | Measured, ms | Predicted, ms | Error |\n| --- | --- | --- | --- | --- |");
for (const { name, measured, predicted, withoutComputation } of results) {
  const error = median(predicted) / median(measured) - 1;
  const signed = `${error < 0 ? "−" : "+"}${percent(Math.abs(error))}`;
  const cells = [name, percent(withoutComputation / predicted[0]), spread(measured), spread(predicted), signed];
  console.log(`| ${cells.join(" | ")} |`);
}
const [pingPongError, packingError] = [loopback, packing].map(({ leftOutError }) => percent(leftOutError.median));
console.log(
  `\nThe calibration's median left-out error was ${pingPongError} for the ping-pong and ${packingError} for packing.`,
);
console.log(
  `The machine had ${cpus().length} cores of an ${cpus()[0].model}, and a load of ${load.toFixed(1)} at the start.`,
);
