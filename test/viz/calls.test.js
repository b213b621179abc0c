// What a report says of calls, of a run's inputs, and of a second run.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect } from "vitest";
import { programOf, ranksim } from "../cli/cli.js";
import { flatCluster, needs } from "../helpers.js";
import { BROWSER, launchBrowser, openPage } from "./browser.js";

const browserTest = needs(BROWSER);
let browser;
afterAll(async () => (await browser)?.close());

// In each step rank 1 waits 2 ms for rank 0 to compute, and 1 ms + 1 ms for its message.
const STEPS = `for (let i = 0; i < n; i++) {
  if (world.rank === 1) yield* world.recv(bytes(984), 0);
  else {
    yield* mpi.compute({ flops: 2e6 });
    yield* world.send(bytes(984), 1, { mode: "synchronous" });
  }
}`;
const PLAIN = "--platform p.xml --cfg timing:simgrid --cfg network/model:CM02 --cfg network/crosstraffic:no";

async function openComparison() {
  const saved = (flags) => {
    const files = { "app.ts": programOf(STEPS), "p.xml": flatCluster() };
    return readFileSync(join(ranksim(`run app.ts --np 2 ${PLAIN} -o r.rsim ${flags}`, files).folder, "r.rsim"));
  };
  const files = { "a.rsim": saved("--param n=2 --what-if"), "b.rsim": saved("--param n=3 --map-by node -- <b>") };
  const { folder } = ranksim("view a.rsim b.rsim -o r.html", files);
  browser = launchBrowser();
  const { page, faults } = await openPage(await browser, join(folder, "r.html"));
  await page.waitForSelector(".gantt[data-from]");
  return { page, faults, text: async (selector) => (await page.innerText(selector)).replace(/\s+/g, " ") };
}

let opened;
const comparison = () => (opened ??= openComparison());

browserTest("each run states its inputs, and the comparison names those that differ", async () => {
  const { text } = await comparison();
  expect(await text(".views")).toContain('parameter n 2 3 arguments – "<b>" map by – node');
  expect(await text("main")).toMatch(/Parameters: n=2 .*Parameters: n=3 · Arguments: "<b>" · Placement: by node/);
});

browserTest("a saved run's finding quotes its what-if", async () => {
  const { text } = await comparison();
  // Of a step's 4 ms, faster processors save 1 ms, no latency 1 ms, and twice the bandwidth 0.5 ms.
  expect(await text("main")).toMatch(/The run takes 25% less time .* 25% less .* 12.5% less with twice the bandwidth/);
});

browserTest("a search steps through each of the like calls in a row, in both runs and round again", async () => {
  const { page, text, faults } = await comparison();
  await page.fill("input[type=search]", "recv");
  expect(await text("output")).toMatch(/^2 matches.* 3 matches/);
  const starts = [];
  for (let i = 0; i < 6; i++) {
    await page.keyboard.press("Enter");
    const details = await text("#details");
    expect(details).toContain("Whole call 4 ms");
    starts.push(/From (.*?) For/.exec(details)[1]);
  }
  expect(starts).toEqual(["0 s", "4 ms", "0 s", "4 ms", "8 ms", "0 s"]);
  expect(faults).toEqual([]);
});
