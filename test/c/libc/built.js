import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, vi } from "vitest";
import { runCompiler } from "../../../node/native/compile/build.ts";
import { languageOf } from "../../../node/native/compile/languages.ts";

/** Returns a function that gives the path of a program of this folder, which is built when first asked for. */
export function builtOnce(name, flags, compiler) {
  let folder;
  afterAll(() => folder && rmSync(folder, { recursive: true }));
  return () => {
    if (!folder) {
      folder = mkdtempSync(join(tmpdir(), "ranksim-test-"));
      if (compiler) vi.stubEnv("RANKSIM_CC", compiler);
      runCompiler(languageOf(name), [
        ...flags,
        fileURLToPath(new URL(name, import.meta.url)),
        "-o",
        join(folder, "app"),
      ]);
      vi.unstubAllEnvs();
    }
    return join(folder, "app");
  };
}
