import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

/** The program that the tests drive. It is a Chromium or a Firefox on the PATH. */
export const BROWSER = process.env.RANKSIM_BROWSER ?? "chromium";
export const IS_FIREFOX = BROWSER.includes("firefox");

export function launchBrowser() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, BROWSER))
    .find(existsSync);
  // Playwright's own protocol needs its patched Firefox. This channel speaks WebDriver BiDi to a stock one.
  // Playwright is pinned: version 1.66 opens each page with a command that Firefox 153 lacks.
  if (IS_FIREFOX) return firefox.launch({ executablePath, channel: "moz-firefox" });
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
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
