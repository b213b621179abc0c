import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Makes a folder among the system's temporary files. The caller removes it. */
export const scratchFolder = (): string => mkdtempSync(join(tmpdir(), "ranksim-"));

/** Calls `use`, which must not be asynchronous, with a folder that is removed afterwards. */
export function withScratchFolder<T>(use: (folder: string) => T): T {
  const folder = scratchFolder();
  try {
    return use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
