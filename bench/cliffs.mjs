// Looks for cliffs: runs the start of each built-in workload on full nodes of each built-in platform that is large enough,
// under the default settings, and compares what a message costs with the median at that number of ranks.
// Usage: node cliffs.mjs [workload or platform...]
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { median } from "d3-array";
import { buildSync } from "esbuild";
import { report } from "./measure.mjs";
import { scratchFolder } from "./setup.mjs";

/** A run is cut off after so many seconds, by its ranks. */
const SECONDS = { 1024: 2, 16384: 10 };
const MOST_TIMES_THE_USUAL = 5;
/** With fewer messages, a run's time is that of setting it up. It is no cliff if it ends. */
const FEWEST_MESSAGES_A_RANK = 10;

/** Only the simulator's own parts can count the messages of a run that is cut off. */
const PARTS = `
  import { memoryFiles } from "./base/files.ts";
  import { gpuOptions } from "./models/gpu/figures.ts";
  import { loadPlatform } from "./platforms/load.ts";
  import { programSetup } from "./simulation/simulate.ts";
  import { Simulation } from "./simulation/simulation.ts";
  import { WORKLOADS } from "./workloads/catalogue.ts";
  import { BUILTIN_PLATFORMS } from "./platforms/builtin.ts";

  // NCCL's transfers are not counted here, so llm.mjs times what runs on GPUs.
  export const workloads = Object.keys(WORKLOADS).filter((name) => name !== "llm");
  export const platforms = BUILTIN_PLATFORMS.flatMap(({ name }) => {
    const { hosts } = loadPlatform(name, memoryFiles({}));
    if (hosts[0].props.has(gpuOptions.count.key)) return [];
    return { name, cores: hosts.reduce((sum, { cores }) => sum + cores, 0), hasDisks: hosts.some(({ disks }) => disks.length) };
  });

  export async function measure(workload, platform, np, seconds) {
    const start = performance.now();
    const setup = programSetup(await WORKLOADS[workload].load(), { platform, np }, memoryFiles({}));
    const simulation = await new Simulation(setup).load();
    const { network } = simulation.cluster;
    const { send } = network;
    let [messages, result] = [0, undefined];
    network.send = (...message) => (messages++, send(...message));
    while (!result && performance.now() < start + 1000 * seconds) result = simulation.advance(16);
    return { messages, seconds: (performance.now() - start) / 1000, status: result?.status ?? "cut off" };
  }`;

const outfile = join(scratchFolder(), "parts.mjs");
const stdin = { contents: PARTS, resolveDir: fileURLToPath(new URL("..", import.meta.url)) };
buildSync({ stdin, outfile, bundle: true, format: "esm", platform: "node" });
const { href } = pathToFileURL(outfile);
const { workloads, platforms } = await import(href);
const only = (names) => {
  const chosen = names.filter((name) => process.argv.includes(name));
  return chosen.length > 0 ? chosen : names;
};

for (const ranks of only(Object.keys(SECONDS)).map(Number)) {
  const runs = [];
  for (const workload of only(workloads)) {
    const fitting = platforms.filter(({ cores, hasDisks }) => cores >= ranks && (hasDisks || workload !== "e3sm-io"));
    for (const platform of only(fitting.map(({ name }) => name))) {
      const code = `const { measure } = await import("${href}");
        console.log = () => {};
        process.stdout.write(JSON.stringify(await measure(...${JSON.stringify([workload, platform, ranks, SECONDS[ranks]])})));`;
      const run = JSON.parse(execFileSync(process.execPath, ["--input-type=module", "--eval", code]));
      const isSetUp = run.status === "finished" && run.messages < FEWEST_MESSAGES_A_RANK * ranks;
      runs.push({ ...run, workload, platform, cost: isSetUp ? undefined : run.seconds / run.messages });
    }
  }
  const usual = median(runs, ({ cost }) => cost);
  for (const { workload, platform, messages, seconds, status, cost = 0 } of runs) {
    const line = `${workload.padEnd(13)} ${platform.padEnd(11)} ${ranks} ranks: ${messages} messages in ${seconds.toFixed(1)} s, ${status}`;
    const each = cost > 0 ? `, ${(1e6 * cost).toFixed(1)} µs each, ${(cost / usual).toFixed(1)} times the usual` : "";
    report(line + each, cost <= MOST_TIMES_THE_USUAL * usual && status !== "failed" && status !== "deadlock");
  }
}
