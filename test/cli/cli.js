import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { DIST, temporaryFolder, writeFiles } from "../helpers.js";

export const CLI = join(DIST, "cli.js");

/** A program whose rank function has this body, from line 4 on. */
export const programOf = (body) =>
  `import { bytes, program } from "ranksim";\nexport default program({ params: { n: 1 } }, function* (mpi, { n }) {\nconst { world } = mpi;\n${body}\n});\n`;

/** Runs the command in a new folder, whose name holds a space, with these files. */
export function ranksim(words, files = {}) {
  const folder = join(temporaryFolder(), "my work");
  writeFiles(folder, { ".keep": "", ...files });
  const env = { ...process.env, NO_COLOR: "1", FORCE_COLOR: undefined };
  return { folder, ...spawnSync(process.execPath, [CLI, ...words.split(" ")], { cwd: folder, env, encoding: "utf8" }) };
}
