import type { CommandModule } from "yargs";
import type { Language } from "../../node/native/compile/languages.ts";

export const COMPILERS: Readonly<Record<string, Language>> = { cc: "c", "c++": "c++" };

/** A compiler's flags are not ours, so main.ts hands them over before yargs sees them. */
export async function compile(language: Language, words: readonly string[]): Promise<void> {
  (await import("../../node/native/compile/build.ts")).runCompiler(language, words);
}

/** For --help. */
export const compilerCommands = Object.entries(COMPILERS).map(
  ([name, language]): CommandModule => ({
    command: name,
    describe: `Build a ${language.toUpperCase()} MPI program for ranksim run, as mpi${name} would`,
    handler: () => compile(language, []),
  }),
);
