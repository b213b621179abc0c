import { compileOwn, kitOf } from "../kit.ts";
import type { Language } from "./languages.ts";

export function runCompiler(_language: Language, words: readonly string[]): void {
  const kit = kitOf();
  compileOwn(".", ["-g1", `-I${kit}/include`, ...words, `-L${kit}/lib`, `-Wl,-rpath,${kit}/lib`, "-lmpi_abi"]);
}

export function buildAlone(language: Language, path: string, output: string): void {
  runCompiler(language, ["-O2", path, "-o", output, "-lm"]);
}
