// Usage: node bench/e3sm.mjs [MAP]
// The CPU time and the memory of e3sm-io. MAP is a map of case F for 16 ranks; without it, one of that size is made up.

import { execFileSync } from "node:child_process";
import { CLI } from "./setup.mjs";

const REPORT_USAGE =
  'data:text/javascript,import{writeSync}from"node:fs";process.on("exit",()=>writeSync(1,"\\0"+JSON.stringify(process.resourceUsage())))';

const [map = "none"] = process.argv.slice(2);
const RUNS = [
  { np: 16, params: { case: "F", map }, mostSeconds: 5 },
  // The published run of case I has 1,344 ranks on 21 hosts, and a grid of 360 × 720.
  { np: 1344, params: { case: "I", cells: 360 * 720 }, mostGibibytes: 4 },
];

for (const { np, params, mostSeconds = Infinity, mostGibibytes = Infinity } of RUNS) {
  const words = Object.entries(params).flatMap(([name, value]) => ["--param", `${name}=${value}`]);
  const command = [
    CLI,
    "run",
    "e3sm-io",
    "--np",
    `${np}`,
    "--platform",
    "parallel-fs",
    "--map-by",
    "core",
    ...words,
    "--json",
  ];
  const output = execFileSync(process.execPath, ["--import", REPORT_USAGE, ...command], {
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  const [result, usage] = output.split("\0").map((text) => JSON.parse(text));
  const requests = result.ranks[0].value.files.reduce((sum, file) => sum + file.requests, 0);
  const [seconds, gibibytes] = [(usage.userCPUTime + usage.systemCPUTime) / 1e6, usage.maxRSS / 2 ** 20];
  const isMissed = seconds > mostSeconds || gibibytes > mostGibibytes;
  console.log(
    `case ${params.case}, ${np} ranks, ${(requests / 1e6).toFixed(1)} million requests: ${seconds.toFixed(1)} s, ${gibibytes.toFixed(2)} GiB${isMissed ? "  MISSED" : ""}`,
  );
  if (isMissed) process.exitCode = 1;
}
