// The flags that ranksim adds to a compiler's.
import { join } from "node:path";
import type { Compiler } from "./compilers.ts";
import { counterFolder } from "./counter.ts";
import { fortranModules } from "./fortran-modules.ts";

export const includeFlags = (compiler: Compiler, kit: string): string[] =>
  [...(compiler.language === "fortran" ? [fortranModules(compiler)] : []), join(kit, "include")].map(
    (folder) => `-I${folder}`,
  );

/** With mpif.h, one routine takes buffers of many types, which gfortran has refused since version 10. */
export const languageFlags = ({ language, version }: Compiler): string[] =>
  language === "fortran" && /^GNU Fortran .*\) \d\d+\./.test(version) ? ["-fallow-argument-mismatch"] : [];

/**
 * These send the compiler's assembly through the counter, which knows such assembly by the recorded flags. Link-time
 * optimisation would make its code where the counter does not see it.
 */
export function countingFlags({ family }: Compiler): string[] {
  if (!family || process.arch !== "x64" || process.platform !== "linux") return [];
  const own = family === "gcc" ? ["-ffixed-r11"] : ["-fno-integrated-as", "-Qunused-arguments"];
  return ["-fno-lto", "-frecord-gcc-switches", ...own, `-B${counterFolder()}/`];
}

/** Crashes and errors are located by line tables, so they are added unless the user's flags give them. */
export function lineTableFlags(words: readonly string[]): string[] {
  const level = words.findLast((word) => /^-g((gdb)?[0-3]?|dwarf(-\d)?|line-tables-only)$/.test(word));
  return level === undefined || level.endsWith("0") ? ["-g1"] : [];
}

export const libraryFlags = (kit: string): string[] => [
  `-L${join(kit, "lib")}`,
  ...(kit.includes(",") ? ["-Xlinker", "-rpath", "-Xlinker", join(kit, "lib")] : [`-Wl,-rpath,${join(kit, "lib")}`]),
  "-lmpi_abi",
];

/** The relay is linked even into a program that makes no MPI call, since it gives the clocks and starts the count. */
export const linkFlags = (kit: string): string[] => [
  "-Wl,--push-state,--no-as-needed,-Bdynamic",
  ...libraryFlags(kit),
  "-Wl,--pop-state",
];
