// What the benchmarks and the checks of .ci/ start from.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** The build that is measured. */
export const DIST = resolve(process.env.RANKSIM_DIST ?? fileURLToPath(new URL("../dist", import.meta.url)));
export const CLI = join(DIST, "cli.js");

/** A folder that is removed when the process ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "ranksim-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
