// Times one study on one core and on two.

import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, scratchFolder } from "./setup.mjs";

const LEAST = 1.7;
const STUDY = `program: stencil3d
platform: torus
np: 256
cfg: { noise/computation: 0.05 }
seeds: 12
vary:
  map-by: [node, random]
`;

const folder = scratchFolder();

/** taskset also keeps the collector's and the compiler's threads off the other core. */
function secondsOn(cores) {
  rmSync(join(folder, "out"), { recursive: true, force: true });
  const start = performance.now();
  execFileSync("taskset", ["-c", `0-${cores - 1}`, process.execPath, CLI, "study", "s.yaml", "-o", "out"], {
    cwd: folder,
    stdio: "pipe",
  });
  return (performance.now() - start) / 1000;
}

writeFileSync(join(folder, "s.yaml"), STUDY);
const rounds = [1, 2].map(() => [1, 2].map(secondsOn));
const [one, two] = [0, 1].map((i) => Math.min(...rounds.map((round) => round[i])));
console.log(
  `one core ${one.toFixed(1)} s, two ${two.toFixed(1)} s: ${(one / two).toFixed(2)}x${one / two < LEAST ? "  MISSED" : ""}`,
);
if (one / two < LEAST) process.exitCode = 1;
