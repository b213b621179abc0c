// Runs million.ts on 100,000 ranks and on 1,000,000, with no flags for Node.js.
import { fileURLToPath } from "node:url";
import { measure, report } from "./measure.mjs";
import { scratchFolder } from "./setup.mjs";

const PROGRAM = fileURLToPath(new URL("million.ts", import.meta.url));
const MOST_MEBIBYTES = 3584;
const MOST_RATIO = 20;

delete process.env.NODE_OPTIONS;
const folder = scratchFolder();
const [tenth, million] = [100_000, 1_000_000].map((ranks) => {
  const run = measure(folder, "run", PROGRAM, "--np", `${ranks}`);
  const times = `${run.seconds.toFixed(1)} s, ${run.cpuSeconds.toFixed(1)} s of CPU`;
  report(`${ranks} ranks: ${times}, ${run.mebibytes.toFixed(0)} MiB`, run.mebibytes <= MOST_MEBIBYTES);
  return run;
});
const ratio = million.cpuSeconds / tenth.cpuSeconds;
report(`ten times the ranks take ${ratio.toFixed(1)} times the CPU time`, ratio <= MOST_RATIO);
