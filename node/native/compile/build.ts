// Runs the system's compilers as mpicc does, with ranksim's mpi.h, its relay and the counting of instructions.
import { type SpawnSyncReturns, spawnSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { RanksimError } from "../../../base/errors.ts";
import { shellWord } from "../../../base/quoting.ts";
import { attempt } from "../../files.ts";
import { noteInput, noteOutput, replacesFiles } from "../../inputs.ts";
import { withScratchFolder } from "../../scratch.ts";
import { kitOf } from "../kit.ts";
import { type Arguments, readArguments, valuesOf } from "./arguments.ts";
import { type Compiler, findCompiler, LANGUAGES } from "./compilers.ts";
import { keepingOutputs, mayBeIncluded, noteIncluded } from "./earlier-files.ts";
import { countingFlags, includeFlags, languageFlags, lineTableFlags, linkFlags } from "./flags.ts";
import type { Language } from "./languages.ts";
import { answer, SHOWS_COMMAND, SHOWS_PART } from "./queries.ts";

const USES_OPENMP = /^\s*(#\s*pragma\s+omp\b|#\s*include\s*[<"]omp\.h|[!c*]\$omp\b|use\s+omp_lib\b)/im;

function usage(language: Language): string {
  const { title, command, variable, usual } = LANGUAGES[language];
  const ending = { c: "c", "c++": "cpp", fortran: "f90" }[language];
  return `Usage: ranksim ${command} [FLAGS] FILES

Builds a ${title} MPI program for ranksim run, which counts its instructions.
It runs ${usual}, or the compiler that ${variable} names, and takes its flags.
The command ranksim-${command} is the same in one word, for configure and CMake.

  -show            Print the compiler's command, and do not run it
  -showme:compile  Print the flags that are added to compile
  -showme:link     Print the flags that are added to link

Examples:
  # Build a program of two files, for ranksim run app
  ranksim ${command} -O2 solver.${ending} main.${ending} -o app
`;
}

/** Our mpi.h comes first, since a Makefile may name a real one. Our other flags come last, to prevail. */
function commandOf(compiler: Compiler, kit: string, { words, flags }: Arguments, links: boolean): string[] {
  const last = [...lineTableFlags(flags.flat()), ...countingFlags(compiler), ...(links ? linkFlags(kit) : [])];
  return [...compiler.command, ...includeFlags(compiler, kit), ...languageFlags(compiler), ...words, ...last];
}

/** The exit status as a shell gives it. */
function statusOf({ error, status, signal }: SpawnSyncReturns<unknown>): number {
  if (error) throw new RanksimError("build-failed", `cannot run the compiler: ${error.message}`);
  return signal ? 128 + constants.signals[signal] : (status ?? 1);
}

/** A linker says of an earlier release's objects only that it does not know their format. */
function refuseWebAssembly({ inputs, flags }: Arguments): void {
  const folders = valuesOf(flags, "-L");
  const archives = valuesOf(flags, "-l").flatMap((name) => folders.map((folder) => join(folder, `lib${name}.a`)));
  for (const file of [...inputs, ...archives]) {
    if (!/\.[oa]$/.test(file) || !statSync(file, { throwIfNoEntry: false })?.isFile()) continue;
    const bytes = attempt("read", file, "check the file's permissions", () => readFileSync(file));
    // In an archive, a member follows the end of its header.
    if (bytes.indexOf("\0asm\x01") === 0 || bytes.includes("`\n\0asm\x01"))
      throw new RanksimError("old-module", "an earlier ranksim compiled this file to WebAssembly", {
        at: { file },
        hint: "build it again, as after make clean",
      });
  }
}

/** `ranksim cc` and its kin. Returns the compiler's exit status. */
export function runCompiler(language: Language, words: readonly string[]): number {
  const print = (text: string) => {
    process.stdout.write(text);
    return 0;
  };
  if (words.includes("--help")) return print(usage(language));
  if (words.length === 0)
    throw new RanksimError("usage", "name the files to build", { hint: "--help lists the flags" });
  const query = words.find((word) => SHOWS_PART.test(word));
  if (query) return print(`${answer(language, query, kitOf())}\n`);

  const compiler = findCompiler(language);
  const kit = kitOf();
  const read = readArguments(words.filter((word) => !SHOWS_COMMAND.test(word)));
  const shows = words.find((word) => SHOWS_COMMAND.test(word));
  if (shows) {
    const links = !shows.startsWith("-compile") && (read.links || read.words.length === 0);
    return print(`${commandOf(compiler, kit, read, links).map(shellWord).join(" ")}\n`);
  }

  // The compiler writes the outputs itself, so all inputs must be known before it starts.
  read.outputs.forEach(noteOutput);
  [...read.inputs, ...read.responseFiles].forEach(noteInput);
  if (read.outputs.some(mayBeIncluded)) noteIncluded(compiler, includeFlags(compiler, kit), read);
  const [program, ...rest] = commandOf(compiler, kit, read, read.links);
  const status = keepingOutputs(read.outputs, () => statusOf(spawnSync(program, rest, { stdio: "inherit" })));
  if (status !== 0 && read.links) refuseWebAssembly(read);
  return status;
}

/** Builds a program that is one source file. */
export function buildAlone(language: Language, path: string, output: string): void {
  const compiler = findCompiler(language);
  const kit = kitOf();
  noteInput(path);
  const text = attempt("read", path, "check the path and the file's permissions", () => readFileSync(path, "utf8"));
  withScratchFolder((modules) => {
    const read = readArguments([
      ...["-O2", "-pipe", /^[-@]/.test(path) ? `./${path}` : path, "-o", output, "-lm"],
      ...(USES_OPENMP.test(text) ? ["-fopenmp"] : []),
      ...(language === "fortran" ? [`-J${modules}`] : []),
    ]);
    if (replacesFiles()) noteIncluded(compiler, includeFlags(compiler, kit), read);
    const [program, ...rest] = commandOf(compiler, kit, read, true);
    const built = spawnSync(program, rest, { stdio: ["ignore", "ignore", "pipe"], maxBuffer: Infinity });
    if (built.stderr?.length) process.stderr.write(built.stderr.toString());
    if (statusOf(built) !== 0)
      throw new RanksimError("build-failed", "the program does not build", {
        at: { file: path },
        hint: `the compiler's messages are above. If it needs more files or flags, build it with ranksim ${LANGUAGES[language].command}`,
      });
  });
}
