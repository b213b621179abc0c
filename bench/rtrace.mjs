// Replays each workload from SimGrid's format and from .rtrace, and then .rtrace files of two lengths. It needs GNU time.
import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { measure, report } from "./measure.mjs";
import { scratchFolder } from "./setup.mjs";
import { workloads, writeWorkload } from "./workloads.mjs";

const PLACE = ["--platform", "platform.xml", "--hostfile", "hostfile"];
/** The collector's timing moves the peak by a few percent. */
const MEMORY_SLACK = 1.1;

const replay = (folder, ...words) => measure(folder, "replay", ...words, "--json");

/** Rank after rank, as joined recordings are. */
function writeRing(path, ranks, steps) {
  for (let rank = 0; rank < ranks; rank++) {
    const step = [
      `irecv 0 0 ${(rank + ranks - 1) % ranks} 0 800 0`,
      "compute 200000",
      `send 0 ${(rank + 1) % ranks} 0 800 0 0`,
      "wait 0",
    ];
    const text = (lines) => lines.map((line) => `${rank} ${line}\n`).join("");
    appendFileSync(path, text([`rtrace 1 ${ranks}`]) + text(step).repeat(steps) + text(["end"]));
  }
}

const folder = scratchFolder();
for (const name of Object.keys(workloads)) {
  const here = join(folder, name);
  writeWorkload(name, here);
  replay(here, "index.txt", ...PLACE, "-o", "t.rtrace");
  const rounds = [1, 2].map(() => ["index.txt", "t.rtrace"].map((trace) => replay(here, trace, ...PLACE)));
  const [theirs, ours] = [0, 1].map((i) => Math.min(...rounds.map((round) => round[i].seconds)));
  const isSame = rounds[0][0].simulatedTime === rounds[0][1].simulatedTime;
  const line = `${name.padEnd(8)} SimGrid's format ${theirs.toFixed(2)} s, .rtrace ${ours.toFixed(2)} s: ${(theirs / ours).toFixed(2)} of the speed`;
  report(`${line}${isSame ? "" : ", and another time"}`, isSame && theirs / ours >= 0.5);
}
const [short, long] = [10_000, 100_000].map((steps) => {
  const path = join(folder, `${steps}.rtrace`);
  writeRing(path, 64, steps);
  return { megabytes: statSync(path).size / 1e6, ...replay(folder, path) };
});
const describe = ({ megabytes, mebibytes }) => `${megabytes.toFixed(0)} MB in ${mebibytes.toFixed(0)} MiB`;
report(`a trace of ${describe(short)}, and one of ${describe(long)}`, long.mebibytes <= MEMORY_SLACK * short.mebibytes);
