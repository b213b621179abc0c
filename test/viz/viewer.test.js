// The report leads its reader to the right link, rank and region, and saves what it shows.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished } from "vitest";
import { PALETTE, SELECTION_INK } from "../../viz/palette.ts";
import { MARGIN } from "../../viz/viewer/chart/frame.ts";
import { THEMES } from "../../viz/viewer/theme.ts";
import { programOf, ranksim } from "../cli/cli.js";
import { flatCluster, needs, temporaryFolder } from "../helpers.js";
import { BROWSER, launchBrowser, openPage } from "./browser.js";

const browserTest = needs(BROWSER);
const PLAIN =
  "--platform p.xml --map-by node --cfg timing:simgrid --cfg network/model:CM02 --cfg network/crosstraffic:no";

// A message takes 1 ms, and 1 ms more for each kB. Three of 20 kB share rank 0's link until 61 ms, and then three of
// 10 kB share rank 1's until 92 ms. The other 28 ranks keep 56 links busier than those two, and delay nothing.
const CROWD = `
const kB = (count) => bytes(1000 * count - 16);
function* gather(root, size) {
  if (world.rank !== root) return yield* world.send(kB(size), root, { mode: "synchronous" });
  const requests = [];
  for (let source = 0; source < 4; source++) if (source !== root) requests.push(yield* world.irecv(kB(size), source));
  yield* mpi.waitAll(requests);
}
if (world.rank < 4) {
  yield* mpi.region("first", () => gather(0, 20));
  yield* mpi.region("second", () => gather(1, 10));
} else {
  const request = yield* world.irecv(kB(80), world.rank ^ 1);
  yield* world.send(kB(80), world.rank ^ 1);
  yield* mpi.waitAll([request]);
}`;

// Rank 12 waits from 0 s for a tag that rank 11 never sends, and the others wait for it in a barrier from 10 ms.
const HIDDEN = `if (world.rank === 12) yield* world.recv(bytes(8), 11, { tag: 7 });
yield* mpi.compute({ flops: 1e7 });
if (world.rank === 11) yield* world.send(bytes(8), 12, { tag: 8 });
else yield* world.barrier();`;

// The message waits 30 ms for its receiver, and is then in flight for 10 ms. A broadcast and a deadlock follow.
const MIXED = `if (world.rank === 0) yield* world.send(bytes(9000 - 16), 1, { tag: 5, mode: "synchronous" });
else yield* mpi.compute({ flops: 3e7 });
if (world.rank === 1) yield* world.recv(bytes(9000 - 16), 0);
yield* world.bcast(bytes(1e5), 0);
yield* world.recv(bytes(1), (world.rank + 1) % 4);`;

let browser;
afterAll(async () => (await browser)?.close());

/** By program, since several tests read one report. */
const reports = new Map();

function reportOf(body, ranks, flags) {
  const files = {
    "app.ts": programOf(body),
    "p.xml": flatCluster({ radical: "0-31", loopback_bw: "10GBps", loopback_lat: "0s" }),
  };
  const { folder, stdout, stderr } = ranksim(`run app.ts --np ${ranks} ${flags} --explain -o r.html`, files);
  expect(stderr).toContain("Wrote r.html");
  return { html: readFileSync(join(folder, "r.html")), terminal: stdout + stderr };
}

async function open(body, ranks, flags = PLAIN) {
  browser ??= launchBrowser();
  if (!reports.has(body)) reports.set(body, reportOf(body, ranks, flags));
  const { html, terminal } = reports.get(body);
  const path = join(temporaryFolder(), "r.html");
  writeFileSync(path, html);
  const { page, faults } = await openPage(await browser, path);
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.waitForSelector(".gantt[data-from]");
  /** The point at a share of the run, in the middle of a row. Row -1 is the axis. */
  const at = async (share, row) => {
    await page.locator(".gantt").scrollIntoViewIfNeeded();
    const { x, y, width, height } = await page.locator(".gantt").boundingBox();
    const down = row < 0 ? -10 : ((row + 0.45) / ranks) * (height - MARGIN.top - MARGIN.bottom);
    return [x + MARGIN.left + share * (width - MARGIN.left - MARGIN.right), y + MARGIN.top + down];
  };
  return {
    page,
    terminal,
    at,
    text: async (selector) => (await page.innerText(selector)).replace(/\s+/g, " "),
    links: () => page.locator("#links tbody button").allInnerTexts(),
    async chooseRange(from, to) {
      await page.mouse.move(...(await at(from, -1)));
      await page.mouse.down();
      await page.mouse.move(...(await at(to, -1)), { steps: 2 });
      await page.mouse.up();
    },
    async saved() {
      const [download] = await Promise.all([page.waitForEvent("download"), page.click("text=Save as SVG")]);
      return readFileSync(await download.path(), "utf8");
    },
  };
}

browserTest("links are ranked by their delay, as in the terminal, and can be sorted, paged and found", async () => {
  const { page, text, links, terminal } = await open(CROWD, 32);
  expect(terminal).toMatch(/Links:.*\n +c_link_0_DOWN .*\n +c_link_1_DOWN /);
  expect(await text("#links tbody")).toMatch(/^c_link_0_DOWN 65.2% 60 ms 120 ms c_link_1_DOWN 32.6% 30 ms 60 ms /);
  const seen = await links();
  while (await page.isEnabled("#links >> text=Next")) {
    await page.click("#links >> text=Next");
    seen.push(...(await links()));
  }
  expect([seen.length, new Set(seen).size]).toEqual([62, 62]);
  await page.click("#links th >> text=used");
  expect(await text("#links tbody tr")).toMatch(/ 87% /);
  await page.click("#links th >> text=used");
  expect(await text("#links tbody tr")).toMatch(/^c_link_0_UP 10.9% /);
  await page.fill("#links input", "LINK_31");
  expect((await links()).sort()).toEqual(["c_link_31_DOWN", "c_link_31_UP"]);
});

browserTest("the link that the finding names selects it, wherever the table stands", async () => {
  const { page, text } = await open(CROWD, 32);
  await page.click("#links th >> text=used");
  await page.fill("#links input", "link_31");
  await page.click(".finding >> text=c_link_0_DOWN");
  expect(await text("#details")).toMatch(/^Link c_link_0_DOWN .* by 120 ms in all 3 messages slowed here/);
  expect(await text("#links .selected")).toMatch(/^c_link_0_DOWN /);
  expect(await text("#links .pager")).toContain("41 to 60 of 62");
});

browserTest("the chart's search finds a link too", async () => {
  const { page, text } = await open(CROWD, 32);
  await page.fill(".toolbar input", "link_1_down");
  expect(await text("output")).toBe("1 link");
  await page.keyboard.press("Enter");
  expect(await text("#details")).toMatch(/^Link c_link_1_DOWN /);
});

browserTest("the rank that the finding names selects it", async () => {
  const { page, text } = await open("yield* mpi.compute({ flops: world.rank === 2 ? 9e6 : 1e6 });", 4);
  expect(await text(".finding")).toContain("unevenly shared: rank 2 computes for 9 ms");
  await page.click(".finding button");
  expect(await text("#details")).toMatch(/^Rank 2 .* computing 9 ms/);
});

browserTest("the disk that the finding names selects it", async () => {
  // Every rank writes small blocks to the same stripe.
  const body = `const file = yield* world.open("out.dat", { mode: "write" });
for (let i = 0; i < 16; i++) yield* file.write(bytes(64), { at: 64 * (i * world.size + world.rank) });
yield* file.close();`;
  const { page, text } = await open(body, 8, "--platform parallel-fs --map-by node");
  const name = /The busiest disk, "(.*)", spends/.exec(await text(".finding"))[1];
  await page.click(".finding button");
  expect(await text("#details")).toMatch(new RegExp(`^Disk ${name} .* Written 8 KiB`));
  expect(await text("#storage .selected button")).toBe(name);
});

browserTest("a region's name selects it", async () => {
  const { page, text, saved } = await open(CROWD, 32);
  await page.click("#regions >> text=second");
  // Four ranks of 32 spend 31 ms in it.
  expect(await text("#details")).toMatch(/^Region second .* transferring 3.875 ms/);
  expect(await saved()).toContain('<g opacity="0.16">');
});

browserTest("with a range, each card gives its figures or says that it does not", async () => {
  const { text, chooseRange } = await open(CROWD, 32);
  expect(await text("#terms")).toContain("34 messages");
  // From 55 ms to 74 ms, only the second three messages depart.
  await chooseRange(0.6, 0.8);
  expect(await text("#terms")).toMatch(/From 5\d.* ms to 7\d.* ms\. .* takes 31 ms, over the 3 messages/);
  for (const card of ["#waiting", "#ranks", "#regions"]) expect(await text(card)).toMatch(/From 5\d.* ms to 7\d/);
  expect(await text("#path")).toContain("Over the whole run");
  await chooseRange(0.2, 0.4);
  expect(await text("#regions")).toContain("second – ");
  expect(await text("#matrix")).toContain("No message was sent in this range.");
});

browserTest("a deadlock without a cycle opens on the rank at fault, and its state says what it waits for", async () => {
  const { page, text, at, terminal } = await open(HIDDEN, 16);
  expect(terminal).toMatch(/ranks blocked\n +rank 12 waits/);
  const waits = "to receive from rank 11 with tag 7 on the world, but rank 11 has finished";
  expect(await text(".blocked li")).toMatch(new RegExp(`^rank 12 waits in recv, ${waits} \\S*app.ts:4 if`));
  expect(await text(".blocked")).toContain(
    "14 more ranks wait in barrier: 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 13, 14, 15",
  );
  await page.mouse.move(...(await at(0.5, 12)));
  expect(await text(".tooltip:visible")).toMatch(new RegExp(`${waits} at \\S*app.ts:4$`));
  await page.mouse.click(...(await at(0.5, 12)));
  expect(await text("#details")).toMatch(new RegExp(`It waits in recv, ${waits} \\S*app.ts:4 if`));
  await page.click(".blocked button:text-is('15')");
  expect(await text("#details")).toMatch(/^Rank 15 .* It waits in barrier, to receive from rank \d+ .*app.ts:7/);
});

browserTest("a message's two durations are told apart", async () => {
  const { page, text, at } = await open(MIXED, 4);
  await page.mouse.click(...(await at(0.05, 0)));
  expect(await text("#details")).toMatch(/Held up by rank 1 Ended by message from 0 to 1 Tag 5/);
  await page.click("#details >> text=message from 0 to 1");
  expect(await text("#details")).toContain("Its 40 ms, term by term It is in flight for 10 ms of that");
});

browserTest("the saved SVG has the open collective, the deadlock's cycle and the search", async () => {
  const { page, at, saved } = await open(MIXED, 4);
  const count = (svg, part) => svg.split(part).length - 1;
  const arrow = `stroke="${SELECTION_INK}" stroke-width="1.75"`;
  const before = await saved();
  expect(count(before, `stroke="${THEMES.light.alarm}"`)).toBe(4);
  expect([count(before, arrow), count(before, '<g opacity="0.16">')]).toEqual([0, 0]);

  await page.mouse.click(...(await at(0.25, 0)));
  await page.fill(".toolbar input", "compute");
  const after = await saved();
  expect(count(after, arrow)).toBe(3);
  // The browser reads the file, and tells which shapes are not faded.
  const bright = await page.evaluate((svg) => {
    const shapes = new DOMParser().parseFromString(svg, "image/svg+xml").querySelectorAll("[transform*=scale] path");
    return [...shapes].filter((shape) => !shape.closest("[opacity]")).map((shape) => shape.getAttribute("fill"));
  }, after);
  expect(bright).toEqual(Array(3).fill(PALETTE.computing.fill));
});

browserTest("a loopback's use is the rate that it carried, and no percentage", async () => {
  // Two messages of 1 MB cross one loopback of 10 GB/s at once, in all of the run.
  const body = `const requests = [];
for (const _ of [1, 2]) requests.push(yield* world.irecv(bytes(1e6 - 16), 0), yield* world.isend(bytes(1e6 - 16), 0));
yield* mpi.waitAll(requests);`;
  const { page, text, terminal } = await open(body, 1);
  expect(terminal).toMatch(/loopback\S* +10 GB\/s +20 GB\/s/);
  expect(await text("#links tbody")).toMatch(/loopback\S* 20 GB\/s/);
  await page.click("#links tbody button");
  expect(await text("#details")).toContain("10 GB/s for each message Used, whole run 20 GB/s");
});
