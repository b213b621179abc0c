// Runs each program of programs/, and replays the trace that it writes in SimGrid's format, the faster one to replay.
import { fileURLToPath } from "node:url";
import { measure, report } from "./measure.mjs";
import { scratchFolder } from "./setup.mjs";

const RANKS = { halo: 1024, cg: 256, ring: 8 };
const MOST_RATIO = 2;

const folder = scratchFolder();
for (const [name, ranks] of Object.entries(RANKS)) {
  const path = fileURLToPath(new URL(`programs/${name}.ts`, import.meta.url));
  const commands = [
    ["run", path, "--np", `${ranks}`, "--json"],
    ["replay", `${name}.ti`, "--json"],
  ];
  measure(folder, ...commands[0], "-o", `${name}.ti`);
  const rounds = [1, 2].map(() => commands.map((words) => measure(folder, ...words)));
  const [program, replay] = [0, 1].map((i) => Math.min(...rounds.map((round) => round[i].cpuSeconds)));
  const isSame = Math.abs(rounds[0][0].simulatedTime / rounds[0][1].simulatedTime - 1) < 1e-9;
  const times = `program ${program.toFixed(2)} s of CPU, replay ${replay.toFixed(2)} s`;
  const line = `${name.padEnd(5)} ${times}: ${(program / replay).toFixed(2)} times as long`;
  report(`${line}${isSame ? "" : ", and another time"}`, isSame && program / replay <= MOST_RATIO);
}
