// Compares the CPU time of workloads, outputs and readers at their usual size and at ten times that.
// Usage: node growth.mjs [name...]
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { measure, report } from "./measure.mjs";
import { scratchFolder } from "./setup.mjs";
import { workloads, writeWorkload } from "./workloads.mjs";

/** A unit of work may cost this much more in the larger job, whose data leaves the processor's cache. */
const MOST_GROWTH = 4;
const PROGRAM = fileURLToPath(new URL("million.ts", import.meta.url));
const PLACE = ["--platform", "platform.xml", "--hostfile", "hostfile"];

const lines = (count, line) => Array.from({ length: count }, (_, i) => `${line(i)}\n`).join("");

/** Ten times the ranks get a tenth of the steps. `long` has no more ranks, so it gets ten times the steps. */
const replay = (name) => (folder, scale) => {
  const { messages } = writeWorkload(name, folder, scale, name === "long" ? 1 : 1 / scale);
  return { units: messages, words: ["replay", "index.txt", ...PLACE] };
};

const run =
  (...flags) =>
  (_, scale) => ({ units: scale, words: ["run", PROGRAM, "--np", `${1024 * scale}`, ...flags] });

const reread =
  (file, command, ...flags) =>
  (folder, scale) => {
    measure(folder, ...run("-o", file)(folder, scale).words);
    return { units: scale, words: [command, file, ...flags] };
  };

/** A ring of hosts, each with its own link and route, and a host file that names them all. */
function platform(folder, scale) {
  const count = 2000 * scale;
  const route = (i) => `<route src="h${i}" dst="h${(i + 1) % count}"><link_ctn id="l${i}"/></route>`;
  const parts = [
    lines(count, (i) => `<host id="h${i}" speed="1Gf"/>`),
    lines(count, (i) => `<link id="l${i}" bandwidth="1GBps" latency="1us"/>`),
    lines(count, route),
  ];
  const xml = `<platform version="4.1"><zone id="z" routing="Full">\n${parts.join("")}</zone></platform>\n`;
  writeFileSync(join(folder, "platform.xml"), xml);
  writeFileSync(
    join(folder, "hostfile"),
    lines(count, (i) => `h${i}`),
  );
  writeFileSync(
    join(folder, "idle.txt"),
    lines(count, (i) => `${i} init\n${i} finalize`),
  );
  return { units: scale, words: ["replay", "idle.txt", ...PLACE] };
}

function goal(folder, scale) {
  const ranks = 256 * scale;
  const step = (rank, i) =>
    [
      `s${i}: send 1000b to ${(rank + 1) % ranks} tag 0`,
      `r${i}: recv 1000b from ${(rank + ranks - 1) % ranks} tag 0`,
      `c${i}: calc 1000`,
      `c${i} requires r${i}`,
      ...(i > 0 ? [`s${i} requires c${i - 1}`] : []),
    ].join("\n");
  const blocks = lines(ranks, (rank) => `rank ${rank} {\n${lines(20, (i) => step(rank, i))}}`);
  writeFileSync(join(folder, "ring.goal"), `num_ranks ${ranks}\n${blocks}`);
  return { units: scale, words: ["replay", "ring.goal"] };
}

const CASES = {
  ...Object.fromEntries(Object.keys(workloads).map((name) => [name, replay(name)])),
  run: run(),
  explain: run("--explain"),
  ...Object.fromEntries(
    ["html", "svg", "rsim", "paje", "json", "csv", "rtrace", "ti"].map((kind) => [kind, run("-o", `out.${kind}`)]),
  ),
  "read-platform": platform,
  "read-goal": goal,
  "read-rtrace": reread("in.rtrace", "replay"),
  "read-ti": reread("in.ti", "replay"),
  "read-paje": reread("in.paje", "view", "-o", "out.svg"),
  "read-rsim": reread("in.rsim", "view", "-o", "out.svg"),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES);
const scratch = scratchFolder();
for (const name of names) {
  if (!Object.hasOwn(CASES, name)) throw new Error(`unknown case "${name}" (known: ${Object.keys(CASES).join(", ")})`);
  const folder = mkdtempSync(join(scratch, `${name}-`));
  const [usual, large] = [1, 10].map((scale) => {
    const { units, words } = CASES[name](folder, scale);
    return { units, ...measure(folder, ...words) };
  });
  const growth = large.cpuSeconds / large.units / (usual.cpuSeconds / usual.units);
  const describe = ({ cpuSeconds, mebibytes }) => `${cpuSeconds.toFixed(2)} s and ${mebibytes.toFixed(0)} MiB`;
  const line = `${name.padEnd(13)} ${describe(usual)}, then ${describe(large)}: ${growth.toFixed(2)} times as much a unit`;
  report(line, growth <= MOST_GROWTH);
}
