// Answers the questions that build systems ask of MPICH's and Open MPI's wrappers.
import { join } from "node:path";
import { shellWord } from "../../../base/quoting.ts";
import { findCompiler } from "./compilers.ts";
import { countingFlags, includeFlags, languageFlags, libraryFlags } from "./flags.ts";
import type { Language } from "./languages.ts";

/** With these, a wrapper prints the command that it would run. */
export const SHOWS_COMMAND = /^(--?showme|-show|-(compile|link)[-_]info)$/;
export const SHOWS_PART = /^--?showme:(compile|link|command|incdirs|libdirs|libs)$/;

/** FindMPI sets these while it asks, to the compiler that it will give the flags to. */
const CMAKE_COMPILERS = { c: "I_MPI_CC", "c++": "I_MPI_CXX", fortran: "I_MPI_FC" } as const;

/** It also sets this, to keep Intel's wrapper from printing more. */
const isAskedByCMake = () => process.env.I_MPI_DEBUG_INFO_STRIP === "disable";

/** A word as FindMPI reads it, which knows only double quotes after a flag's first letter. */
const cmakeWord = (word: string) => word.replace(/^(-Wl,|-[IL])(.* .*)$/, '$1"$2"');

export function answer(language: Language, query: string, kit: string): string {
  const forCMake = isAskedByCMake();
  const compiler = findCompiler(language, forCMake ? process.env[CMAKE_COMPILERS[language]] : undefined);
  const includes = includeFlags(compiler, kit);
  const counting = countingFlags(compiler);
  // FindMPI keeps only the words that begin with -f, -I or -D, but puts them in a list, where a semicolon parts items.
  const forList = counting.some((flag) => flag.includes(" ")) ? [] : [counting.join(";")];
  const parts: Record<string, readonly string[]> = {
    compile: [...includes, ...languageFlags(compiler), ...(forCMake ? forList : counting)],
    link: libraryFlags(kit),
    command: compiler.command,
    incdirs: includes.map((flag) => flag.slice("-I".length)),
    libdirs: [join(kit, "lib")],
    libs: ["mpi_abi"],
  };
  return parts[query.split(":")[1]].map(forCMake ? cmakeWord : shellWord).join(" ");
}
