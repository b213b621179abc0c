// The search of all orders, up to the first fault. It needs nothing of Node.js.
import { type Diagnostic, formatLocation } from "../../base/errors.ts";
import { clamp } from "../../base/numbers.ts";
import { formatCount, plural } from "../../base/text.ts";
import { formatTime } from "../../base/units.ts";
import { VERSION } from "../../base/version.ts";
import { ENDLESS, followLate, hastyPath, type Path } from "./attempt.ts";
import type { Exploration, SearchOptions } from "./exploration.ts";
import { examine, type Fault } from "./fault.ts";
import { Frontier } from "./frontier.ts";
import { type Host, Stage, Stopped } from "./stage.ts";
import { compareResults, type Results, resultsOf, type Trial, tryPath } from "./trial.ts";

export const DEFAULT_SECONDS = 60;
export const DEFAULT_CALLS = 500_000;
const MOST_IN_A_ROUND = 512;
/** Each takes seconds, and where there is one there are mostly many. */
const MOST_ENDLESS_RUNS = 3;
const STOPPED_AT_FAULT = "it stopped at the first fault";

/** Tries the paths, on this stage or elsewhere, and gives their trials in the same order. */
export type Executor = (stage: Stage, paths: readonly Path[]) => AsyncIterable<Trial>;

export async function* inTurn(stage: Stage, paths: readonly Path[]): AsyncIterable<Trial> {
  for (const path of paths) yield await tryPath(stage, path);
}

class Search {
  orders = 0;
  readonly gaps = new Set<string>();
  /** One for each code and place. */
  readonly warnings = new Map<string, Diagnostic>();
  /** The first trial that finished. */
  usual: Trial | undefined = undefined;
  /** The trial with a fault. */
  suspect: Trial | undefined = undefined;
  np: number | undefined = undefined;
  private readonly frontier = new Frontier();
  /** By the line of a loop of polls, the first path that comes to it. */
  private readonly loops = new Map<string, Path>();
  /** By their names, the paths on which such a loop ends early. */
  private readonly shortcuts = new Map<string, Path>();
  private runs = 0;
  private endless = 0;

  constructor(private readonly options: SearchOptions) {}

  /** A round's paths depend only on the rounds before, so the fault that is found does not depend on any timing. */
  async run(stage: Stage, execute: Executor): Promise<void> {
    const { frontier } = this;
    const { maxOrders = Number.POSITIVE_INFINITY } = this.options;
    while (frontier.size > 0) {
      if (this.orders >= maxOrders)
        return void this.gaps.add(`it stopped at its limit of ${plural(maxOrders, "order")}`);
      const most = Math.min(clamp(this.runs >> 2, 1, MOST_IN_A_ROUND), frontier.size, maxOrders - this.orders);
      let left = most;
      const paths = Array.from({ length: most }, () => frontier.take() as Path);
      for await (const trial of execute(stage, paths)) {
        left--;
        if (this.take(trial)) continue;
        // A failure may end a run before it has come to its other choices.
        if (left + frontier.size > 0 || trial.status === "failed")
          this.gaps.add(this.suspect ? STOPPED_AT_FAULT : "it stopped after several runs without an end");
        return;
      }
    }
    await this.tryOtherTurns(stage);
  }

  /** The orders end each long loop of polls in one turn. That stands for the others only if early and late ones agree. */
  private async tryOtherTurns(stage: Stage): Promise<void> {
    if (this.shortcuts.size === 0) return;
    for (const path of [...this.shortcuts.values(), await hastyPath(stage.run)]) {
      const trial = await tryPath(stage, path);
      if (trial.isDropped || trial.error?.code === ENDLESS || !this.isFaulty(trial)) continue;
      this.orders++;
      this.suspect = trial;
      return void this.gaps.add(STOPPED_AT_FAULT);
    }
    for (const path of new Set(this.loops.values())) {
      const late = await followLate(stage.run, path);
      if (late.director.unfinishedLoops.size > 0)
        return void this.gaps.add("it does not try what follows when a long loop of polls stops waiting");
      if (late.director.isDropped) continue;
      const results = resultsOf(stage, late);
      const fault = late.result.error ?? late.escape?.cause;
      if (!fault && !this.differs(results)) continue;
      const told = fault ?? (compareResults(results, (this.usual as Trial).results) as Diagnostic);
      this.warn({ ...told, hint: "this happens when a loop of polls waits long" });
      return void this.gaps.add("it does not try every turn of a long loop of polls, and a late one ends otherwise");
    }
  }

  /** Returns whether the search goes on. */
  private take(trial: Trial): boolean {
    const { path, forks, status, error, results } = trial;
    this.runs++;
    this.np = results.values.length;
    this.frontier.report(path.length, forks);
    for (const what of trial.overlooked) this.gaps.add(`it does not try ${what}`);
    if (trial.isDropped) return true;
    for (const line of trial.loopLines) if (!this.loops.has(line)) this.loops.set(line, path);
    for (const [name, shortcut] of trial.shortcuts) if (!this.shortcuts.has(name)) this.shortcuts.set(name, shortcut);
    if (error?.code === ENDLESS) {
      this.warn(error);
      this.gaps.add("a run did not end, and was cut off");
      return ++this.endless < MOST_ENDLESS_RUNS;
    }
    this.orders++;
    for (const warning of trial.warnings) this.warn(warning);
    if (status === "finished") this.usual ??= trial;
    if (this.isFaulty(trial)) this.suspect = trial;
    return !this.suspect;
  }

  private isFaulty({ status, escape: escaped, results }: Trial): boolean {
    return status !== "finished" || escaped !== undefined || this.differs(results);
  }

  private differs(results: Results): boolean {
    const { usual } = this;
    if (!usual || this.options.resultsMayDiffer) return false;
    const difference = compareResults(results, usual.results);
    if (!difference || !(results.hasReadClock || usual.results.hasReadClock)) return difference !== undefined;
    this.warn({
      ...difference,
      hint: "the program reads the clock, which may be why; so this is not taken for a fault",
    });
    return false;
  }

  private warn(warning: Diagnostic): void {
    const key = `${warning.code} ${warning.at && formatLocation(warning.at)}`;
    if (!this.warnings.has(key)) this.warnings.set(key, warning);
  }
}

function summaryOf({ orders, gaps, suspect, warnings }: Search, fault: Fault | undefined): string {
  if (suspect) {
    const isDeadlock = suspect.status === "deadlock" || suspect.escape;
    const what = isDeadlock ? "a deadlock" : suspect.error ? "a failure" : "results that differ";
    if (suspect.forks.length === 0 && !suspect.escape) return `Found ${what} that needs no particular order.`;
    const others = fault && !fault.hasGoodRun ? ", and no order that finishes" : "";
    return `Found ${what} in order ${formatCount(orders)}${others}.`;
  }
  if (gaps.size > 0)
    return `The search is not complete: ${[...gaps].join("; ")}. It ran ${plural(orders, "order")}, and a fault may lie in another.`;
  const differ = [...warnings.values()].some(({ code }) => code === "order-dependent");
  const all = orders === 1 ? "the program's only order" : `any of the ${formatCount(orders)} orders`;
  return `The search is complete: no ${differ ? "deadlock or failure" : "fault"} in ${all}${differ ? ", but the results differ" : ""}.`;
}

/** Rejects only on bad input. `draw` is present with a fault, and runs the program again. */
export async function search(
  host: Host,
  options: SearchOptions = {},
  execute: Executor = inTurn,
): Promise<{ exploration: Exploration; draw?: Fault["draw"] }> {
  const { maxTime = DEFAULT_SECONDS, maxCalls = DEFAULT_CALLS, signal, onProgress } = options;
  const start = Date.now();
  const seconds = () => (Date.now() - start) / 1000;
  const state = new Search(options);
  const stage = new Stage(host, maxCalls, signal, () => onProgress?.({ orders: state.orders, seconds: seconds() }));
  stage.deadline = start + 1000 * maxTime;
  let fault: Fault | undefined;
  try {
    await state.run(stage, execute);
    fault = state.suspect && (await examine(stage, state.suspect, state.usual));
    if (state.suspect && !fault) state.gaps.add("the fault did not come again with the same choices");
  } catch (error) {
    if (!(error instanceof Stopped) && !signal?.aborted) throw error;
    const why = signal?.aborted ? "it was cancelled" : `it stopped at its limit of ${formatTime(maxTime)}`;
    state.gaps.add(error instanceof Stopped && error.message ? `${why}, ${error.message}` : why);
  }
  const { orders, gaps, suspect, usual, np } = state;
  const { status, error }: Pick<Exploration, "status" | "error"> =
    fault ?? (suspect ? unexamined(suspect, usual) : { status: "finished" });
  const exploration: Exploration = {
    ...{ status, orders, complete: gaps.size === 0, summary: summaryOf(state, fault), gaps: [...gaps] },
    ...(error && { error }),
    ...(fault && { choices: fault.choices, order: fault.order }),
    ...{ warnings: [...state.warnings.values()], np, seconds: seconds(), version: VERSION },
  };
  return { exploration, draw: fault?.draw };
}

/** A fault that could not be looked into is still reported. */
function unexamined(trial: Trial, usual: Trial | undefined): Pick<Exploration, "status" | "error"> {
  if (trial.escape) return { status: "deadlock", error: trial.escape };
  if (trial.error) return { status: trial.status, error: trial.error };
  return { status: "failed", error: compareResults(trial.results, (usual as Trial).results) };
}
