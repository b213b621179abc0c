// Real processes run ahead of simulated time, and start at different moments. Neither may show.
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import { CLI } from "../cli/cli.js";
import { needs, ROOT, temporaryFolder, warningCodes } from "../helpers.js";
import { builtOnce } from "./libc/built.js";

const test = needs("c++");
const app = builtOnce("order.cpp", ["-O1"]);

function run(part, flags, program = app()) {
  const words = [CLI, "run", program, "--json", ...flags, "--", ...part.split(" ")];
  const { stdout, stderr } = spawnSync(process.execPath, words, { encoding: "utf8" });
  const result = JSON.parse(stdout);
  expect(result.error).toBeUndefined();
  return { ...result, lines: stderr.trim().split("\n") };
}

const LARGE = 1 << 20;

test.for([
  [4, 0],
  [1 << 16, 1 << 15],
  [LARGE, 0],
  [LARGE, LARGE - 4],
])("a store to a window of %i bytes, at %i, is seen only after the computation before it", ([bytes, at]) => {
  const result = run(`flag ${bytes} ${at}`, ["--np", "2"]);
  const { 0: set, 1: seen } = Object.fromEntries(result.lines.map((line) => line.split(" ")));
  // The flag is set before the sync, which takes less than a microsecond.
  expect(seen - set).toBeGreaterThan(-1e-6);
  expect(seen / set).toBeLessThan(1.1);
  expect(warningCodes(result)).toEqual([]);
});

test("a flag in shared memory or amid a large window, which is seen too early, is warned of", () => {
  expect(warningCodes(run("shared-flag 4 0", ["--np", "2", "--platform", "laptop"]))).toEqual(["early-stores"]);
  expect(warningCodes(run(`flag ${LARGE} ${LARGE / 2}`, ["--np", "2"]))).toEqual(["early-stores"]);
});

test("a window's memory may be freed before the window", () => {
  expect(run("freed", ["--np", "2"]).status).toBe("finished");
});

test("an exception may leave a call through its error handler", () => {
  expect(run("exception", ["--np", "2"]).lines).toEqual(["1", "1"]);
});

test("the standard output may be opened by its name, and so may /dev/null in MPI-IO", () => {
  expect(run("streams", ["--np", "1"]).lines).toEqual(["first", "second", "third"]);
});

test("the clocks of timed ranks agree", () => {
  const cfg = ["c/computation:time", "smpi/simulate-computation:no"].flatMap((each) => ["--cfg", each]);
  const { lines } = run("clocks", ["--np", "8", ...cfg]);
  expect([lines.length, new Set(lines).size]).toEqual([8, 1]);
});

needs("mpicxx.mpich")("a packaged program pays for what it computes before its first call", () => {
  const program = join(temporaryFolder(), "packaged");
  execFileSync("mpicxx.mpich", [join(ROOT, "test/c/libc/order.cpp"), "-o", program]);
  // It computes until its process has used 0.1 s, of which loading has taken a part.
  expect(run("early", ["--np", "1"], program).simulatedTime).toBeGreaterThan(0.05);
});
