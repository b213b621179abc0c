import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

/** The program that the tests drive. It is a Chromium or a Firefox on the PATH. */
export const BROWSER = process.env.RANKSIM_BROWSER ?? "chromium";
export const IS_FIREFOX = BROWSER.includes("firefox");

/** The options of a test that `.ci/run` repeats in Firefox. All of them must fit in a minute. */
export const MAIN = { tags: ["main"] };

const downloadsOf = new WeakMap();

export async function launchBrowser() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, BROWSER))
    .find(existsSync);
  if (!IS_FIREFOX) return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  // Playwright's own protocol needs its patched Firefox. This channel speaks WebDriver BiDi to a stock one.
  // Playwright is pinned: version 1.66 opens each page with a command that Firefox 153 lacks.
  const downloadsPath = mkdtempSync(join(tmpdir(), "ranksim-downloads-"));
  const browser = await firefox.launch({ executablePath, channel: "moz-firefox", downloadsPath });
  downloadsOf.set(browser, downloadsPath);
  return browser.on("disconnected", () => rmSync(downloadsPath, { recursive: true, force: true }));
}

/** Clicks on `selector`, and gives the text of the file that the page then saves. */
export async function savedText(page, selector) {
  if (!IS_FIREFOX) {
    const [download] = await Promise.all([page.waitForEvent("download"), page.click(selector)]);
    return readFileSync(await download.path(), "utf8");
  }
  // Playwright does not hear of Firefox's downloads. One starts as an empty file, which is replaced once it is whole.
  const folder = downloadsOf.get(page.context().browser());
  const earlier = readdirSync(folder);
  await page.click(selector);
  for (let tries = 0; tries < 300; tries++) {
    await setTimeout(50);
    const name = readdirSync(folder).find((each) => !earlier.includes(each) && !each.endsWith(".part"));
    const text = name && readFileSync(join(folder, name), "utf8");
    if (text) return text;
  }
  throw new Error(`a click on ${selector} saved nothing`);
}

/** Opens a page from disk. `faults` gathers its console errors, and its requests for anything else. */
export async function openPage(browser, path, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 900 }, ...options });
  const url = pathToFileURL(path).href;
  const faults = [];
  page.setDefaultTimeout(15_000);
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url() !== url && faults.push(`requested ${request.url()}`));
  await page.goto(url);
  return { page, faults };
}
