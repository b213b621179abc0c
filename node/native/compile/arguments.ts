// Reads as much of a compiler's command line as ranksim must know. The compiler judges the rest.
import { readFileSync, statSync } from "node:fs";
import { parse } from "node:path";

const TAKES_VALUE =
  /^-([oIDULlxBTuzeAJ]|include|imacros|i(system|quote|dirafter|prefix|withprefix(before)?|sysroot)|M[FTQJ]|X(linker|clang|assembler|preprocessor)|mllvm|target|-param|-sysroot|aux-info|dump(base|dir)|wrapper)$/;
const STOPS_BEFORE_LINKING = /^-(c|S|E|M|MM|r|fsyntax-only)$/;
/** The relay takes the place of these libraries, and only a dynamic program can load it. */
const DROPPED =
  /^-(l(mpi|mpich|mpi_cxx|mpicxx|mpichcxx|mpifort|mpichfort|mpi_mpifh|mpi_usempi\w*|simgrid)|static(-pie)?)$/;
const HEADER = /\.(h|hh|H|hp|hxx|hpp|h\+\+)$/;

export interface Arguments {
  /** What the compiler is given. */
  readonly words: string[];
  /** Each flag with its value, also those of response files. */
  readonly flags: string[][];
  readonly inputs: string[];
  readonly responseFiles: string[];
  /** The files that the compiler will write, as far as the words name them. */
  readonly outputs: string[];
  readonly links: boolean;
}

const isResponseFile = (word: string) =>
  word.startsWith("@") && Boolean(statSync(word.slice(1), { throwIfNoEntry: false })?.isFile());

/** The words of a response file, which has quotes and backslashes. `seen` ends a file that names itself. */
function expand(word: string, seen: string[]): string[] {
  if (!isResponseFile(word) || seen.includes(word.slice(1))) return [word];
  seen.push(word.slice(1));
  const words = readFileSync(word.slice(1), "utf8").match(/(?:\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\s"'\\])+/gs);
  const unquote = (text: string): string =>
    text.replace(
      /\\(.)|"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'/gs,
      (_, escaped, double, single) => escaped ?? (double ?? single).replace(/\\(.)/gs, "$1"),
    );
  return (words ?? []).flatMap((each) => expand(unquote(each), seen));
}

/** The values of a flag, whether they are joined to it or follow it. */
export const valuesOf = (flags: readonly string[][], name: string): string[] =>
  flags.filter(([flag]) => flag.startsWith(name)).map((flag) => flag.join("").slice(name.length));

function outputsOf(flags: readonly string[][], inputs: readonly string[], links: boolean): string[] {
  const has = (name: string) => flags.some(([flag]) => flag === name);
  const ending = has("-E") || has("-M") || has("-MM") ? undefined : has("-S") ? "s" : has("-c") ? "o" : undefined;
  const compiled = inputs.filter((input) => ending && !/\.(o|a|s|so)$/.test(input));
  const unnamed = links ? ["a.out"] : compiled.map((input) => `${parse(input).name}.${ending}`);
  const named = valuesOf(flags, "-o").slice(-1);
  const rules = ["-MF", "-Wp,-MD,", "-Wp,-MMD,"].flatMap((name) => valuesOf(flags, name));
  return [...(named.length > 0 ? named : unnamed), ...rules].filter((path) => path !== "-");
}

export function readArguments(given: readonly string[]): Arguments {
  const responseFiles: string[] = [];
  const expansions = given.map((word) => expand(word, responseFiles));
  // A response file stays one if it can, since its words may not fit a command line.
  const spelt = given.flatMap((word, i) => (expansions[i].some((each) => DROPPED.test(each)) ? expansions[i] : word));
  const isDropped = (word: string, i: number) =>
    word === "-l"
      ? DROPPED.test(`-l${spelt[i + 1]}`)
      : DROPPED.test(spelt[i - 1] === "-l" ? `-l${word}` : TAKES_VALUE.test(spelt[i - 1] ?? "") ? "" : word);

  const [all, flags, inputs] = [expansions.flat(), [] as string[][], [] as string[]];
  for (let i = 0; i < all.length; i++) {
    if (TAKES_VALUE.test(all[i])) flags.push(all.slice(i, ++i + 1));
    else if (all[i].startsWith("-") && all[i] !== "-") flags.push([all[i]]);
    else inputs.push(all[i]);
  }
  const makesHeader = valuesOf(flags, "-x").some((language) => language.endsWith("-header"));
  const links =
    !makesHeader &&
    !flags.some(([flag]) => STOPS_BEFORE_LINKING.test(flag)) &&
    (inputs.some((input) => !HEADER.test(input)) || flags.some(([flag]) => /^-(l|Wl,|Xlinker)/.test(flag)));
  const words = spelt.filter((word, i) => !isDropped(word, i));
  return { words, flags, inputs, responseFiles, links, outputs: outputsOf(flags, inputs, links) };
}
