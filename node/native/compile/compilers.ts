// Finds the system's compilers.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { RanksimError } from "../../../base/errors.ts";
import { quote } from "../../../base/text.ts";
import type { Language } from "./languages.ts";

export const LANGUAGES = {
  c: { title: "C", command: "cc", variable: "RANKSIM_CC", usual: "cc", debian: "gcc" },
  "c++": { title: "C++", command: "c++", variable: "RANKSIM_CXX", usual: "c++", debian: "g++" },
  fortran: { title: "Fortran", command: "fortran", variable: "RANKSIM_FC", usual: "gfortran", debian: "gfortran" },
} as const;

export interface Compiler {
  readonly language: Language;
  /** It has several words if it is run through another program, such as ccache. */
  readonly command: readonly string[];
  /** What it says for --version. */
  readonly version: string;
  /** The code of other compilers is not counted. */
  readonly family: "gcc" | "clang" | undefined;
}

/** Set while a compiler is asked what it is, so that one that leads back to ranksim fails instead of recurring. */
const ASKING = "RANKSIM_ASKING_COMPILER";

export function findCompiler(language: Language, name = process.env[LANGUAGES[language].variable]): Compiler {
  const { title, variable, usual, debian } = LANGUAGES[language];
  const text = name?.trim() || usual;
  const command = text.includes("/") && existsSync(text) ? [resolve(text)] : text.split(/\s+/);
  if (process.env[ASKING])
    throw new RanksimError("no-toolchain", `the ${title} compiler ${quote(text)} is ranksim itself`, {
      hint: `set ${variable} to a real compiler`,
    });
  const env = { ...process.env, [ASKING]: "1" };
  const { error, stdout, stderr } = spawnSync(command[0], [...command.slice(1), "--version"], {
    env,
    encoding: "utf8",
  });
  if (error || stderr.includes("is ranksim itself"))
    throw new RanksimError("no-toolchain", `a ${title} compiler is needed, and ${quote(text)} cannot be run as one`, {
      hint: `on Debian or Ubuntu, run: sudo apt install ${debian}. ${variable} names another compiler`,
    });
  const family = /clang version/.test(stdout) ? "clang" : /Free Software Foundation/.test(stdout) ? "gcc" : undefined;
  return { language, command, version: stdout, family };
}
