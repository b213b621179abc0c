import { formatSize } from "../../base/units.ts";
import { Mistake } from "../mistake.ts";
import type { Process } from "./process.ts";

/** The functions of libc and of our own through which a trap is raised, and which the user did not write. */
const MESSENGERS = /^(abort|_|asyncify_|ranksim_|std::|signature_mismatch|dl(malloc|free)$)/;
const MOST_FRAMES = 3;
/** A function that calls no other does not move the stack pointer, so an overflow may show this far from the end. */
const NEARLY_FULL = 1 << 16;

function functionsOf({ stack = "" }: Error): string {
  const names = Array.from(stack.matchAll(/^\s*at (?:\S+\.wasm\.)?(.+?) \(wasm:/gm), ([, name]) => name);
  const own = names
    .map((name) => (/^__(original_main|main_argc_argv)$/.test(name) ? "main" : name))
    .filter((name) => !MESSENGERS.test(name));
  const [first, ...callers] = [...new Set(own)].slice(0, MOST_FRAMES);
  return first ? ` in ${first}${callers.map((name) => `, called by ${name}`).join("")}` : "";
}

/** Words what the engine threw out of the C code as the program's mistake. Anything else is returned as it is. */
export function explainTrap(thrown: unknown, p: Process): unknown {
  const isTooDeep = thrown instanceof RangeError && /call stack/.test(thrown.message);
  if (!isTooDeep && !(thrown instanceof WebAssembly.RuntimeError)) return thrown;
  const { message, stack = "" } = thrown as Error;
  const { stackBytes } = p.program.manifest;
  const pointer = p.exports.ranksim_stack_pointer();
  const enlarge = `move large arrays to the heap, or link with -Wl,-z,stack-size=BYTES; it has ${formatSize(stackBytes)}`;
  const isOutside = /out of bounds/.test(message) && !/table/.test(message);
  let [what, hint] = [`trapped (${message})`, "the same code has undefined behaviour in a native build"];
  if (isTooDeep)
    [what, hint] = [
      "overflowed its stack",
      "its calls are nested deeper than Node.js allows, about 10,000; is the recursion endless?",
    ];
  else if (/asyncify_/.test(stack) || (isOutside && (pointer < NEARLY_FULL || pointer > stackBytes)))
    [what, hint] = ["overflowed its stack", enlarge];
  else if (isOutside)
    [what, hint] = [
      "reached outside its memory",
      `check its pointers and indexes. If it has large local arrays, ${enlarge}`,
    ];
  else if (/\babort\b/.test(stack)) [what, hint] = ["called abort", "what it printed last may say why"];
  else if (/signature/.test(message + stack))
    [what, hint] = [
      "called a null function, or one through the wrong type,",
      "in WebAssembly a function must be declared and called with the very type that it has",
    ];
  const at = p.here();
  return new Mistake("trap", `${p.rank.name} ${what}${functionsOf(thrown as Error)}`.replace(/,$/, ""), {
    isWhole: true,
    at,
    hint: at ? `${hint}. The place is that of its last MPI call` : hint,
  });
}
