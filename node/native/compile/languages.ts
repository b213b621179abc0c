import { extname } from "node:path";

export type Language = "c" | "c++" | "fortran";

/** The language of a source file, by the endings that gcc knows. */
export function languageOf(path: string): Language | undefined {
  const extension = extname(path);
  if (extension === ".c") return "c";
  if (/^\.(cc|cp|cpp|cxx|c\+\+|C|CPP)$/.test(extension)) return "c++";
  return /^\.f(or|tn|pp|90|95|03|08)?$/i.test(extension) ? "fortran" : undefined;
}
