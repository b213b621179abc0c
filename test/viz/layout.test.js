// The report and the study's page on a phone, in the dark and on paper.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished } from "vitest";
import { leftMargin, MARGIN } from "../../viz/viewer/chart/frame.ts";
import { programOf, ranksim } from "../cli/cli.js";
import { flatCluster, needs } from "../helpers.js";
import { BROWSER, IS_FIREFOX, launchBrowser, openPage } from "./browser.js";

const browserTest = needs(BROWSER);
// Playwright can pinch and set the system's theme only in Chromium.
const chromiumTest = browserTest.skipIf(IS_FIREFOX);
const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true };
const folder = mkdtempSync(join(tmpdir(), "ranksim-layout-"));
let browser;
let report;
afterAll(async () => {
  await (await browser)?.close();
  rmSync(folder, { recursive: true });
});

async function open(path, options) {
  browser ??= launchBrowser();
  const { page, faults } = await openPage(await browser, path, options);
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  return page;
}

const EVERY_VIEW = programOf(`yield* mpi.compute({ flops: 1e6 * (world.rank + 1) });
yield* world.bcast(bytes(1e6), 0);
const file = yield* world.open("out.dat", { mode: "write" });
yield* file.write(bytes(1e6));
yield* file.close();`);

async function openReport(options) {
  const path = join(folder, "r.html");
  report ??= ranksim(`run app.ts --np 8 --platform parallel-fs --what-if -o ${path}`, { "app.ts": EVERY_VIEW });
  expect(report.stderr).toContain("Wrote");
  const page = await open(path, options);
  await page.waitForSelector(".gantt[data-from]");
  return page;
}

const nextFrame = (page) => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => done())));
const overflow = (page) => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);

/** Runs in the page. It notes where each canvas has words, and its rectangles of negative width, since it was cleared. */
function watchCanvases() {
  const pens = CanvasRenderingContext2D.prototype;
  const { reset, fillText, fillRect } = pens;
  pens.reset = function () {
    Object.assign(this.canvas, { words: [], reversed: 0 });
    reset.call(this);
  };
  pens.fillRect = function (x, y, width, height) {
    if (width < 0) this.canvas.reversed++;
    fillRect.call(this, x, y, width, height);
  };
  pens.fillText = function (text, x, y, most = 1e9) {
    const place = this.getTransform();
    const width = Math.min(most, this.measureText(text).width);
    const left = place.e + x - width * ({ center: 0.5, right: 1 }[this.textAlign] ?? 0);
    const isLevel = place.b === 0;
    if (text && isLevel) this.canvas.words.push({ text, left, right: left + width, y: place.f + y });
    fillText.call(this, text, x, y, most);
  };
}

browserTest("on a phone, no view of a report is too wide, turned over, or printed over itself", async () => {
  const page = await openReport(PHONE);
  await page.addInitScript(watchCanvases);
  await page.reload();
  await page.waitForSelector(".gantt[data-from]");
  expect(await overflow(page)).toBeLessThanOrEqual(0);
  const canvases = await page.$$eval("canvas[role=img]", (all) =>
    all.map(({ words, reversed, width, parentElement }) => ({
      words,
      reversed,
      width,
      id: parentElement.closest(".card").id,
    })),
  );
  expect(canvases.map(({ id }) => id)).toEqual(expect.arrayContaining(["timeline", "matrix"]));
  for (const { id, words, reversed, width } of canvases) {
    const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right && Math.abs(a.y - b.y) < 10;
    const spoilt = words.filter((a) => a.left < -1 || a.right > width + 1 || words.some((b) => meet(a, b)));
    expect({ id, reversed, spoilt }).toEqual({ id, reversed: 0, spoilt: [] });
  }
  for (const card of ["#storage", "#links"]) {
    const row = page.locator(`${card} tbody tr`).first();
    expect((await row.locator(".strip").boundingBox()).width).toBeGreaterThan(PHONE.viewport.width / 2);
    const spills = (cells) =>
      cells.filter((cell) => cell.scrollWidth > cell.clientWidth + 1).map((cell) => cell.textContent);
    expect(await page.locator(`${card}, ${card} :is(td, th)`).evaluateAll(spills)).toEqual([]);
  }
});

chromiumTest("a pinch keeps the times under both fingers, and selects nothing", async () => {
  const page = await openReport(PHONE);
  const chart = page.locator(".gantt");
  await chart.scrollIntoViewIfNeeded();
  const box = await chart.boundingBox();
  const left = leftMargin({ clientWidth: box.width });
  const width = box.width - left - MARGIN.right;
  expect(width).toBeGreaterThan((2 / 3) * PHONE.viewport.width);
  const screen = await page.context().newCDPSession(page);
  const touch = (type, ...shares) =>
    screen.send("Input.dispatchTouchEvent", {
      type,
      touchPoints: shares.map((share, id) => ({ id, x: box.x + left + share * width, y: box.y + box.height / 2 })),
    });
  const duration = Number(await chart.getAttribute("data-to"));
  const shown = async () => {
    await nextFrame(page);
    return (await chart.evaluate(({ dataset }) => [dataset.from, dataset.to])).map((time) => time / duration);
  };
  const pinch = async (from, to) => {
    await touch("touchStart", from[0]);
    await touch("touchStart", ...from);
    for (const step of [0.5, 1]) await touch("touchMove", ...from.map((at, i) => at + step * (to[i] - at)));
    await touch("touchEnd");
  };
  // A fifth of the run comes to span 0.8 of the plot, so a quarter is in view, from 0.4 - 0.1 / 4.
  await pinch([0.4, 0.6], [0.1, 0.9]);
  await expect.poll(shown).toEqual([expect.closeTo(0.375, 3), expect.closeTo(0.625, 3)]);
  await pinch([0.1, 0.9], [0.1, 0.5]);
  await expect.poll(shown).toEqual([expect.closeTo(0.35, 3), expect.closeTo(0.85, 3)]);
  expect(await page.locator("#details .help").count()).toBe(1);
});

chromiumTest("the theme outlasts a reload, and paper gets a light chart and the platform", async () => {
  const page = await openReport();
  const theme = () => page.getAttribute("html", "data-theme");
  const picture = () => page.$eval(".gantt", (canvas) => canvas.toDataURL());
  const light = await picture();
  await page.getByRole("button", { name: "Dark" }).click();
  await page.reload();
  await page.waitForSelector(".gantt[data-from]");
  expect([await theme(), (await picture()) === light, await page.locator("#platform svg").count()]).toEqual([
    "dark",
    false,
    0,
  ]);

  await page.evaluate(() =>
    addEventListener("beforeprint", () => {
      window.printed = [
        document.querySelector(".gantt").toDataURL(),
        document.querySelectorAll("#platform svg").length,
      ];
    }),
  );
  await page.pdf();
  const [chart, platforms] = await page.evaluate(() => window.printed);
  expect([chart === light, platforms, await theme()]).toEqual([true, 1, "dark"]);

  // Without a choice, the system's holds.
  await page.evaluate(() => localStorage.clear());
  await page.emulateMedia({ colorScheme: "dark" });
  await page.reload();
  expect(await page.textContent("header button")).toBe("Light");
});

browserTest("on a phone, a study's names stay whole, and its panel opens and closes", async () => {
  const study = ranksim("study s.yaml -o out", {
    "app.ts": programOf("yield* mpi.compute({ flops: 1e9 / world.size });"),
    "p.xml": flatCluster({ radical: `1-\${np}`, speed: `\${speed}` }),
    "s.yaml": `
      title: Which processor for the solver
      program: app.ts
      platform: p.xml
      vary:
        np: [1, 2]
        processor: { economical: { speed: 1Gf }, extravagant: { speed: 2Gf } }
      deadline: 0.6s
      price: { host: 100 }`,
  });
  const page = await open(join(study.folder, "out/report.html"), PHONE);
  expect(await overflow(page)).toBeLessThanOrEqual(0);
  const broken = await page.$eval("main", (main) => {
    const texts = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
    const words = [];
    while (texts.nextNode()) {
      for (const { 0: word, index } of texts.currentNode.data.matchAll(/\b[a-z]{2,12}\b/g)) {
        const range = new Range();
        range.setStart(texts.currentNode, index);
        range.setEnd(texts.currentNode, index + word.length);
        if (range.getClientRects().length > 1 && !texts.currentNode.parentElement.closest("#folder")) words.push(word);
      }
    }
    return words;
  });
  expect(broken).toEqual([]);

  const isInSight = async () => (await page.locator("#details").boundingBox()).y < PHONE.viewport.height;
  const row = page.locator("#causes tr").first();
  await row.evaluate((element) => element.scrollIntoView({ block: "end" }));
  expect(await isInSight()).toBe(false);
  for (const close of [
    () => page.getByRole("button", { name: "Close" }).click(),
    () => page.keyboard.press("Escape"),
  ]) {
    await row.click();
    expect(await isInSight()).toBe(true);
    await close();
    expect(await isInSight()).toBe(false);
  }
});
