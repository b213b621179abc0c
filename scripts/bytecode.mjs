import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

/** V8 compiles a function at its first call, so the bytecode is saved after a replay that makes the usual calls. */
export function saveBytecode(outdir) {
  const [launcher, bytecode] = [pathToFileURL(resolve(outdir, "cli.js")), join(outdir, "chunks/command.bytecode")];
  const code = `const { script } = await import(${JSON.stringify(launcher)});
    process.on("exit", () => fs.writeFileSync(${JSON.stringify(bytecode)}, script.createCachedData()));`;
  const words = ["replay", "scripts/warm-up.txt", "--platform", "fat-tree"];
  writeFileSync(bytecode, "");
  execFileSync(process.execPath, ["--input-type=module", "--eval", code, "ranksim", ...words], { stdio: "pipe" });
}
