// The flags that `run` and `replay` share.
import type { Argv } from "yargs";
import { RanksimError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import type { Outputs } from "../node/run.ts";
import type { RunOptions } from "../simulation/simulation.ts";

/** A flag that may be given several times. As an `array` it would swallow the words after it. */
export const repeatable = {
  type: "string",
  requiresArg: true,
  coerce: (value: string | string[]) => [value].flat(),
} as const;

export const OUT_FLAG = {
  ...repeatable,
  alias: "o",
  describe:
    "A file to write: .html report, .svg Gantt chart, .rsim saved run, .paje, .json for Perfetto, .csv, .rtrace, .ti",
} as const;

/** A flag that takes one value. If it is given again, the last one counts. */
export function single<Value>(name: string, convert: (text: string, flag: string) => Value) {
  const coerce = (value: string | string[]) => convert([value].flat().at(-1) ?? "", `--${name}`);
  return { type: "string", requiresArg: true, coerce } as const;
}

export function wholeNumber(text: string, flag: string): number {
  if (/^\d+(e\d+)?$/.test(text)) return Number(text);
  throw new RanksimError("usage", `${flag} needs a whole number, and got ${quote(text)}`, {
    hint: `for example, ${flag} 16`,
  });
}

export function runFlags<T>(yargs: Argv<T>) {
  return yargs.options({
    platform: { ...single("platform", String), describe: "A SimGrid XML file or a built-in platform" },
    np: {
      ...single("np", wholeNumber),
      describe: "The number of ranks",
      defaultDescription: "a trace's own; else one for each host or host file line; 4 without a platform",
    },
    hostfile: { ...single("hostfile", String), describe: "A file of host names, one for each rank" },
    "map-by": { ...single("map-by", String), choices: ["core", "node", "random"], describe: "How ranks are placed" },
    seed: { ...single("seed", wholeNumber), describe: "The seed of all randomness", defaultDescription: "0" },
    cfg: { ...repeatable, describe: "KEY:VALUE, one of `ranksim options`" },
    out: OUT_FLAG,
    check: { type: "boolean", describe: "Also find sends that rely on buffering, and wildcard races" },
    explain: { type: "boolean", describe: "Also say why the run took that long; -o implies it" },
    "what-if": { type: "boolean", describe: "Also rerun with no latency, twice the bandwidth and twice the CPU speed" },
    json: { type: "boolean", describe: "Print the result as JSON" },
  });
}

export interface RunFlags extends Omit<RunOptions, "cfg">, Outputs {
  readonly cfg?: readonly string[];
  readonly json?: boolean;
}

/** Splits each `NAME<separator>VALUE`. */
export function pairs(texts: readonly string[] | undefined, flag: string, separator: string, example: string) {
  return (texts ?? []).map((text): [string, string] => {
    const cut = text.indexOf(separator);
    if (cut > 0) return [text.slice(0, cut).trim(), text.slice(cut + 1)];
    throw new RanksimError("usage", `${flag} ${quote(text)} lacks a "${separator}" between name and value`, {
      hint: `for example, ${flag} ${example}`,
    });
  });
}

export function runOptions({
  platform,
  np,
  hostfile,
  mapBy,
  seed,
  check,
  explain,
  whatIf,
  cfg,
  out,
}: RunFlags): RunOptions & Outputs {
  const values = new Map<string, string[]>();
  for (const [key, value] of pairs(cfg, "--cfg", ":", "network/model:CM02")) {
    values.set(key, [...(values.get(key) ?? []), value]);
  }
  return { platform, np, hostfile, mapBy, seed, check, explain, whatIf, out, cfg: Object.fromEntries(values) };
}
