// Measures what recording costs, and the report of a run of 1,024 ranks and over 2 million states. It needs Chromium.

import { execFileSync } from "node:child_process";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { launchBrowser, openPage } from "../test/viz/browser.js";
import { CLI, scratchFolder } from "./setup.mjs";

const PROGRAM = `import { bytes, program } from "ranksim";
export default program(function* (mpi) {
  const { world } = mpi;
  const { rank, size } = world;
  for (let step = 1; step <= 700; step++) {
    yield* mpi.compute({ flops: 1e6 * (1 + mpi.random()) });
    yield* mpi.waitAll([
      yield* world.irecv(bytes(2e5), (rank + size - 1) % size),
      yield* world.isend(bytes(2e5), (rank + 1) % size),
    ]);
    if (step % 10 === 0) yield* world.allreduce(bytes(8000), "sum");
  }
});`;

const folder = scratchFolder();
const report = join(folder, "report.html");
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The best of five for each list of flags, taken in turns so that a busy moment does not favour one. */
function secondsOf(...variants) {
  const once = (flags) => {
    const start = performance.now();
    const words = [CLI, "run", "ring.ts", "--np", "1024", "--platform", "dragonfly", ...flags];
    execFileSync(process.execPath, words, { cwd: folder, stdio: "ignore" });
    return (performance.now() - start) / 1000;
  };
  const rounds = Array.from({ length: 5 }, () => variants.map(once));
  return variants.map((_, i) => Math.min(...rounds.map((round) => round[i])));
}

/** In the page: the milliseconds from a key to the last pixel of the chart, which reading a pixel forces. */
async function redraw(key) {
  await new Promise(requestAnimationFrame);
  let start;
  requestAnimationFrame(() => {
    start = performance.now();
  });
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  await new Promise(requestAnimationFrame);
  document.querySelector(".gantt").getContext("2d").getImageData(0, 0, 1, 1);
  return performance.now() - start;
}

/** The slowest of all zooms of time and rows, each the median of five frames. */
async function slowestRedraw(page) {
  let slowest = 0;
  for (const rowSteps of [0, 1, 3, 5, 8]) {
    await page.evaluate(redraw, "0");
    for (let i = 0; i < rowSteps; i++) await page.evaluate(redraw, "e");
    for (let zoom = 0; zoom < 24; zoom++) {
      const frames = [];
      for (const key of "adada") frames.push(await page.evaluate(redraw, key));
      slowest = Math.max(slowest, median(frames));
      await page.evaluate(redraw, "w");
    }
  }
  return slowest;
}

writeFileSync(join(folder, "ring.ts"), PROGRAM);
const [plain, recorded, written] = secondsOf([], ["--explain"], ["-o", report]);
const browser = await launchBrowser();
const start = performance.now();
const { page } = await openPage(browser, report);
await page.waitForSelector(".gantt[data-from]");
const opening = (performance.now() - start) / 1000;
const states = Number((await page.textContent("#details h2")).replace(/\D/g, ""));
const frame = await slowestRedraw(page);
await page.keyboard.press("p");
const frameWithPath = await slowestRedraw(page);
await browser.close();

const rows = [
  ["states, in millions", states / 1e6, (value) => value >= 2],
  ["the run alone, s", plain],
  ["recorded and analysed, times that", recorded / plain, (value) => value <= 2],
  ["with the report written too, times that", written / plain],
  ["the report, MB", statSync(report).size / 1e6, (value) => value < 30],
  ["usable after, s", opening, (value) => value < 3],
  ["slowest redraw, ms", frame, (value) => value < 33],
  ["with the critical path, ms", frameWithPath, (value) => value < 33],
];
for (const [name, value, passes = () => true] of rows) {
  console.log(`${name.padEnd(42)}${value.toFixed(2).padStart(8)}${passes(value) ? "" : "  MISSED"}`);
  if (!passes(value)) process.exitCode = 1;
}
