// Plain words for the errors that JavaScript and its compilers give at common slips in rank code.
import type { Location } from "../../base/errors.ts";
import { type Files, readText } from "../../base/files.ts";
import { closest, quote } from "../../base/text.ts";

const LARGEST_SOURCE = 1 << 22;

/** The names of the calls of `mpi`, of a communicator, and of windows and files. */
export type Methods = Readonly<Record<"mpi" | "world" | "others", readonly string[]>>;

interface Wording {
  readonly message: string;
  readonly hint?: string;
}

/** Rewords a compiler's message, if it is about a `yield` outside a generator function. */
export function misplacedYield(message: string): Wording | undefined {
  if (!/["']yield["']/.test(message) || !/reserved word|outside/.test(message)) return undefined;
  return {
    message: "yield* is in a function that is not a generator function",
    hint: "declare it as function* name(…), and call it with yield*; for forEach or map, write a for loop",
  };
}

function sourceOf(at: Location | undefined, files: Files): string {
  const isReadable = at && (files.size(at.file) ?? Number.POSITIVE_INFINITY) <= LARGEST_SOURCE;
  return isReadable ? readText(files, at.file, LARGEST_SOURCE) : "";
}

/** `owner.name(…)` has failed. Says so plainly if the name is none of that object's calls. */
function missingCall(owner: string, name: string, source: string, methods: Methods): Wording | undefined {
  const isKnown = owner === "mpi" || owner === "world";
  const names = isKnown ? methods[owner] : Object.values(methods).flat();
  if (names.includes(name)) return undefined;
  const other = owner === "mpi" ? "world" : "mpi";
  const meant = isKnown && methods[other].includes(name) ? `${other}.${name}` : closest(name, names);
  // Any other object may be the program's own, with a method of this name.
  if (!isKnown && (!meant || new RegExp(`(?<![.\\w])${name}\\b`).test(source))) return undefined;
  return {
    message: `${owner} has no call ${quote(name)}`,
    hint: meant ? `did you mean ${meant}?` : "docs/programs.md lists the calls",
  };
}

/** Words for what the rank of this name has thrown. `thrown` is as `describeThrown` gives it. */
export function explainThrown(
  rank: string,
  thrown: string,
  at: Location | undefined,
  files: Files,
  methods: Methods,
): Wording {
  const message = `${rank} threw ${thrown}`;
  if (/^TypeError.*(properties of null|is null$)/.test(thrown)) {
    return {
      message,
      hint: "split, create and cartesian give null to the ranks that they leave out, and a grid gives null past a border",
    };
  }
  // V8 words a mistyped method after yield* as if the method had returned something unfit.
  const isOfYield = /^TypeError.*(yield\*|is not iterable|Symbol\.iterator)/.test(thrown);
  const named = /^TypeError.*?(\w+)\.(\w+) is not a function$/.exec(thrown);
  if (!isOfYield && !named) return { message };
  const source = sourceOf(at, files);
  const line = source.split("\n")[(at?.line ?? 0) - 1] ?? "";
  const calls = named ? [named] : [...line.matchAll(/yield\s*\*\s*(?:[\w!]+\.)*(\w+)!?\.(\w+)\(/g)];
  const [missing] = calls.flatMap(([, owner, name]) => missingCall(owner, name, source, methods) ?? []);
  if (missing) return { ...missing, message: `${rank}: ${missing.message}` };
  if (!isOfYield) return { message };
  return {
    message,
    hint: "yield* goes before MPI calls and generator functions only; check the spelling of the method after it",
  };
}

/** The names of what instances of these classes have. */
export function memberNames(...classes: readonly { readonly prototype: object }[]): string[] {
  const names: string[] = [];
  for (const { prototype } of classes) {
    for (let at = prototype; at !== Object.prototype; at = Object.getPrototypeOf(at)) {
      names.push(...Object.getOwnPropertyNames(at));
    }
  }
  return names;
}
