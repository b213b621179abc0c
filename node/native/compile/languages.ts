import { extname } from "node:path";

export type Language = "c" | "c++" | "fortran";

const SOURCES: Readonly<Record<string, Language>> = {
  ".c": "c",
  ".cc": "c++",
  ".cpp": "c++",
  ".cxx": "c++",
  ".f90": "fortran",
};

export const languageOf = (path: string): Language | undefined => SOURCES[extname(path)];
