// What a search keeps of one run. It is plain data, so that it can come from another thread.
import type { Diagnostic } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Result } from "../../simulation/result.ts";
import { jsonOfValue } from "../../simulation/values.ts";
import { THREADS } from "../../smpi/calls/contention.ts";
import { hasUnsureReadySend } from "../../smpi/diagnosis/order.ts";
import { type Attempt, type Fork, follow, historyOf, type Path } from "./attempt.ts";
import type { Stage } from "./stage.ts";

const MOST_SHOWN = 80;

/** What a run's ranks have returned, as JSON, and printed. */
export interface Results {
  readonly values: readonly (string | undefined)[];
  readonly lines: readonly (readonly string[])[];
  readonly hasReadClock: boolean;
}

export interface Trial extends Pick<Result, "status" | "error" | "warnings"> {
  readonly path: Path;
  readonly forks: readonly Fork[];
  readonly isDropped: boolean;
  /** Present if it finished, and would deadlock with less buffering. */
  readonly escape?: Diagnostic;
  readonly overlooked: readonly string[];
  readonly loopLines: readonly string[];
  /** By their names, the paths on which one of its loops of polls ends early. */
  readonly shortcuts: ReadonlyMap<string, Path>;
  readonly results: Results;
}

/** `tried` must be the stage's last run. */
export const resultsOf = (stage: Stage, { result, run }: Attempt): Results => ({
  values: result.ranks.map(({ value }) => (value === undefined ? undefined : jsonOfValue(value))),
  lines: stage.lines(),
  hasReadClock: run.job.hasReadClock,
});

export async function tryPath(stage: Stage, path: Path): Promise<Trial> {
  const tried = await follow(stage.run, path);
  const { status, error, warnings } = tried.result;
  const { ranks, size } = tried.run.job;
  if (ranks.length > size) tried.director.overlook(THREADS);
  if (hasUnsureReadySend(historyOf(tried.run)))
    tried.director.overlook("a ready send before its receive, though nothing rules that out");
  return {
    ...{ path, forks: tried.forks, shortcuts: tried.shortcuts, status, error, warnings },
    isDropped: tried.director.isDropped,
    escape: tried.escape?.cause,
    overlooked: [...tried.director.overlooked],
    loopLines: [...tried.director.loopLines],
    results: resultsOf(stage, tried),
  };
}

/** Two long texts are shown from a little before where they part. */
function excerpts(a: string, b: string): string[] {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const start = same < MOST_SHOWN ? 0 : same - MOST_SHOWN / 4;
  const end = start + MOST_SHOWN;
  return [a, b].map((text) => `${start > 0 ? "…" : ""}${text.slice(start, end)}${text.length > end ? "…" : ""}`);
}

/** The first of the sorted `lines` that `others` has less often. */
function surplus(lines: readonly string[], others: readonly string[]): string | undefined {
  let next = 0;
  return lines.find((line) => {
    while (others[next] < line) next++;
    return others[next++] !== line;
  });
}

/** Says how the first rank whose results differ does so. */
export function compareResults(found: Results, usual: Results): Diagnostic | undefined {
  const differs = (how: string) => ({
    code: "order-dependent",
    message: `the result depends on the order: ${how}`,
    hint: "use what arrives in a fixed order, such as that of the ranks; if it is meant to vary, add --results-may-differ",
  });
  const rank = found.values.findIndex((value, i) => value !== usual.values[i]);
  if (rank >= 0) {
    const [here, there] = excerpts(found.values[rank] ?? "nothing", usual.values[rank] ?? "nothing");
    return differs(`rank ${rank} returns ${here} in one order, and ${there} in another`);
  }
  for (const [printer, lines] of found.lines.entries()) {
    const [here, there] = [surplus(lines, usual.lines[printer]), surplus(usual.lines[printer], lines)];
    const line = here ?? there;
    if (line === undefined) continue;
    if (here === undefined || there === undefined)
      return differs(`rank ${printer} prints ${quote(line)} more often in one order than in another`);
    const [one, other] = excerpts(here, there).map((text) => JSON.stringify(text));
    return differs(`rank ${printer} prints ${one} in one order, and ${other} in another`);
  }
  return undefined;
}
