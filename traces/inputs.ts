import { quoteWhole } from "../base/text.ts";

/** What a run was given, besides its platform, its seed and its options. */
export interface Inputs {
  /** The program or the trace. */
  readonly workload: string;
  /** Every parameter that the program declares, with the value that it had. */
  readonly params: Readonly<Record<string, string>>;
  readonly args: readonly string[];
  readonly mapBy?: string;
  readonly hostfile?: string;
}

/** Arguments are quoted where a space alone would not show their ends. */
export const formatArguments = (args: readonly string[]): string =>
  args.map((word) => (/^[\w.,:=/+-]+$/.test(word) ? word : quoteWhole(word))).join(" ");

/** Such as "Parameters: n=128, steps=4" and "Placement: by node", for those that the run has. */
export function describeInputs({ params, args, mapBy, hostfile }: Inputs): string[] {
  const lines = {
    Parameters: Object.entries(params).map(([name, value]) => `${name}=${value}`),
    Arguments: args.length > 0 ? [formatArguments(args)] : [],
    Placement: [mapBy === "random" ? "at random" : mapBy && `by ${mapBy}`, hostfile && `on the hosts of ${hostfile}`],
  };
  return Object.entries(lines)
    .map(([name, items]) => [name, items.filter(Boolean).join(", ")])
    .flatMap(([name, text]) => (text ? [`${name}: ${text}`] : []));
}
