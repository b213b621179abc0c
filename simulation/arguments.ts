// Callers in JavaScript get no type check, and an option that was dropped in silence would give a wrong time.
import { RanksimError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { TIMINGS } from "../base/options.ts";
import { quote, suggest } from "../base/text.ts";
import { MAP_BY } from "../platforms/placement.ts";

/** What an option must be, and the test of it. */
type Rule = readonly [wanted: string, holds: (value: unknown) => boolean];
export type Rules = Readonly<Record<string, Rule>>;

const isText = (value: unknown) => typeof value === "string";
export const TEXT: Rule = ["a string", isText];
const RECORD: Rule = ["an object of values by name", (value) => Object(value) === value && !Array.isArray(value)];
const FUNCTION: Rule = ["a function", (value) => typeof value === "function"];
const FLAG: Rule = ["true or false", (value) => typeof value === "boolean"];
export const TEXTS: Rule = ["a list of strings", (value) => Array.isArray(value) && value.every(isText)];

function whole(least: number, most: number): Rule {
  const holds = (value: unknown) => Number.isInteger(value) && Number(value) >= least && Number(value) <= most;
  return [`a whole number from ${least} to ${most}`, holds];
}

export const RUN_RULES: Rules = {
  platform: TEXT,
  np: whole(1, LIMITS.ranks),
  hostfile: TEXT,
  mapBy: ['"core", "node" or "random"', (value) => MAP_BY.some((name) => name === value)],
  seed: whole(0, 2 ** 32 - 1),
  check: FLAG,
  explain: FLAG,
  whatIf: FLAG,
  cfg: RECORD,
  defaultTiming: ['"realistic" or "simgrid"', (value) => TIMINGS.some((name) => name === value)],
  signal: ["an AbortSignal", (value) => value instanceof AbortSignal],
  onProgress: FUNCTION,
};
export const PROGRAM_RULES: Rules = { ...RUN_RULES, params: RECORD, args: TEXTS };
export const IN_MEMORY_RULES: Rules = { files: RECORD };

export function checkArguments(options: object, rules: Rules): void {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) {
      const hint = suggest(name, Object.keys(rules), `the options are ${Object.keys(rules).join(", ")}`);
      throw new RanksimError("bad-argument", `there is no option ${quote(name)}`, { hint });
    }
    const [wanted, holds] = rules[name];
    if (value === undefined || holds(value)) continue;
    throw new RanksimError("bad-argument", `${name} cannot be ${JSON.stringify(value)}`, { hint: `give ${wanted}` });
  }
}
