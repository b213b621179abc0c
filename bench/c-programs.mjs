// Times C programs beside smpirun. It needs SimGrid and a C compiler.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CLI, scratchFolder } from "./setup.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const RANKSIM = [process.execPath, CLI];
/** SimGrid's fastest settings that still give each rank its own globals. */
const SIMGRID = [
  "smpirun",
  "-quiet",
  "--cfg=contexts/stack-size:128",
  "--log=root.thres:critical",
  "--cfg=smpi/host-speed:10Gf",
];
const PLATFORM = `<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="c" prefix="node-" suffix="" radical="0-9999" speed="10Gf" bw="1.25GBps" lat="1us"/>
</platform>
`;
const CASES = [
  { name: "halo", ranks: 1024, steps: 50, least: 3 },
  { name: "particles", ranks: 8, steps: 80, least: 1.5 },
  { name: "particles", ranks: 8, steps: 10, least: 1 },
  { name: "halo", ranks: 10_000, steps: 10 },
];

const folder = scratchFolder();

function secondsOf(...words) {
  const [program, ...rest] = words.map(String);
  const start = performance.now();
  execFileSync(program, rest, { cwd: folder, stdio: "pipe" });
  return (performance.now() - start) / 1000;
}

writeFileSync(join(folder, "p.xml"), PLATFORM);
for (const { name, ranks, steps, least } of CASES) {
  secondsOf(...RANKSIM, "cc", "-O2", here(`c/${name}.c`), "-o", "app", "-lm");
  secondsOf("smpicc", "-O2", here(`c/${name}.c`), "-o", "native", "-lm");
  const flags = ["--np", ranks, "--platform", "p.xml", "--cfg", "timing:simgrid"];
  const ours = () => secondsOf(...RANKSIM, "run", "app", ...flags, "--", steps);
  const theirs = () => secondsOf(...SIMGRID, "-np", ranks, "-platform", "p.xml", "./native", steps);
  if (least === undefined) {
    console.log(`${name} on ${ranks} ranks, ${steps} steps: ranksim ${ours().toFixed(2)} s`);
    continue;
  }
  const rounds = [1, 2].map(() => [theirs(), ours()]);
  const [simgrid, ranksim] = [0, 1].map((i) => Math.min(...rounds.map((round) => round[i])));
  const verdict = simgrid / ranksim >= least ? "" : "  MISSED";
  console.log(
    `${name} on ${ranks} ranks, ${steps} steps: smpirun ${simgrid.toFixed(2)} s, ranksim ${ranksim.toFixed(2)} s, ${(simgrid / ranksim).toFixed(2)}x${verdict}`,
  );
  if (verdict) process.exitCode = 1;
}
