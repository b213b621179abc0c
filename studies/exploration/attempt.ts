// One run of a search. A *path* says which option each of its first choices takes, and the rest take their first.
import type { JobRun } from "../../simulation/job-run.ts";
import type { Result } from "../../simulation/result.ts";
import type { Setup, Simulation } from "../../simulation/simulation.ts";
import type { Answer, Choice } from "../../smpi/choices/choice.ts";
import type { Decider, Director } from "../../smpi/choices/director.ts";
import { Latecomers } from "../../smpi/choices/latecomers.ts";
import { lineOf } from "../../smpi/choices/streak.ts";
import { type Escape, findEscape } from "../../smpi/diagnosis/buffering.ts";
import type { History } from "../../smpi/messages/history.ts";
import { Transport } from "../../smpi/messages/transport.ts";
import type { Rank } from "../../smpi/ranks/rank.ts";

/** In a path, the option of declining all that is on offer, to wait for something else. */
export const LATER = -1;

/** The code of the failure that cuts off a run without an end. Only so many of its first forks are followed up. */
export const ENDLESS = "endless-run";
const FORKS_OF_ENDLESS = 20;
const POLLS_OF_A_LONG_WAIT = 10_000;
/** So many of the loops of polls at one line are each made to end in so many of their first turns. */
const [LOOPS_OF_A_LINE, EARLY_TURNS] = [4, 2];

export type Path = readonly number[];

/** A decision of a run. */
export interface Fork {
  readonly taken: number;
  readonly options: number;
  /** Whether the run shows that the choice could have had something else by waiting. */
  readonly hasLatecomer: boolean;
}

export interface Attempt {
  readonly run: JobRun;
  readonly result: Result;
  readonly director: Director;
  /** Present if it finished, but would not have with less buffering. */
  readonly escape: Escape | undefined;
}

/** How a host sees a run through: it is given what to add to the run's setup. */
export type Runner = (
  changes: Pick<Setup, "decider" | "explain">,
) => Promise<{ simulation: Simulation; result: Result }>;

export const historyOf = ({ job }: JobRun) => (job.stateOf(Transport).history as History).steps;

export async function attempt(runner: Runner, decider: Decider): Promise<Attempt> {
  const { simulation, result } = await runner({ decider });
  const run = simulation.main;
  const escaped = result.status === "finished" ? findEscape(historyOf(run)) : undefined;
  return { run, result, director: run.director as Director, escape: escaped };
}

class PathDecider implements Decider {
  readonly decisions: { choice: Choice; taken: number; options: number; knew: Set<number>[] }[] = [];

  constructor(
    private readonly path: Path,
    readonly loopsPersist: boolean,
    readonly delay = 0,
  ) {}

  decide(choice: Choice): Answer | "later" {
    const { options, known: knew } = choice;
    const taken = this.path[this.decisions.length] ?? this.optionPastPath(choice);
    this.decisions.push({ choice, taken, options, knew });
    if (taken < options) return taken === LATER ? "later" : choice.option(taken);
    choice.rank.job.cluster.refuse({
      code: "not-repeatable",
      message: `${choice.rank.name} did not do the same in two runs with the same choices`,
      hint: "a search needs a program that repeats: seed its random numbers, and let it read neither the real clock nor files that it writes",
    });
    return choice.option(0);
  }

  relents(): boolean {
    return false;
  }

  protected optionPastPath(_choice: Choice): number {
    return 0;
  }
}

class HastyDecider extends PathDecider {
  protected override optionPastPath({ mayFail, options }: Choice): number {
    return Number(mayFail && options > 1);
  }
}

/** Runs a path in which what its loops of polls wait for is long in coming. */
export const followLate = (runner: Runner, path: Path) =>
  attempt(runner, new PathDecider(path, false, POLLS_OF_A_LONG_WAIT));

/** The path on which every poll succeeds as soon as it can. */
export async function hastyPath(runner: Runner): Promise<Path> {
  const decider = new HastyDecider([], false);
  await runner({ decider });
  return decider.decisions.map(({ taken }) => taken);
}

/** The paths on which a loop of polls in a run ends in an early turn. Each has a name that is the same in other runs. */
function shortcutsOf({ decisions }: PathDecider): Map<string, Path> {
  const shortcuts = new Map<string, Path>();
  /** By rank and line: how many loops it has begun there, and the turn of the last. */
  const counts = new Map<string, { loops: number; turn: number; after: number | undefined }>();
  /** By rank, the place of its last choice that was no turn of a loop. */
  const lastOthers = new Map<Rank, number>();
  for (const [i, { choice, options }] of decisions.entries()) {
    const { rank, site, isMoot } = choice;
    if (!isMoot) {
      lastOthers.set(rank, i);
      continue;
    }
    const [line, after] = [lineOf(rank, site), lastOthers.get(rank)];
    const last = counts.get(`${rank.label} ${line}`);
    const goesOn = last !== undefined && last.after === after;
    const [loops, turn] = goesOn ? [last.loops, last.turn + 1] : [(last?.loops ?? 0) + 1, 1];
    counts.set(`${rank.label} ${line}`, { loops, turn, after });
    const name = `${line} ${loops} ${turn}`;
    if (loops > LOOPS_OF_A_LINE || turn > EARLY_TURNS || shortcuts.has(name)) continue;
    shortcuts.set(name, [...decisions.slice(0, i).map(({ taken }) => taken), options > 1 ? 1 : LATER]);
  }
  return shortcuts;
}

export async function follow(
  runner: Runner,
  path: Path,
  loopsPersist = false,
): Promise<Attempt & { forks: Fork[]; choices: Choice[]; shortcuts: Map<string, Path> }> {
  const decider = new PathDecider(path, loopsPersist);
  const tried = await attempt(runner, decider);
  const choices = [...new Set(decider.decisions.map(({ choice }) => choice))];
  const isEndless = tried.result.error?.code === ENDLESS;
  if (isEndless) decider.decisions.splice(Math.max(path.length, FORKS_OF_ENDLESS));
  const latecomers =
    choices.length > 0 && !isEndless
      ? new Latecomers(
          historyOf(tried.run),
          choices.filter(({ isMoot }) => !isMoot),
        )
      : undefined;
  const forks = decider.decisions.map(({ choice, taken, options, knew }) => ({
    taken,
    options: choice.isMoot ? 1 : options,
    hasLatecomer: !choice.isMoot && taken !== LATER && latecomers?.exist(choice, knew) === true,
  }));
  return { ...tried, forks, choices, shortcuts: shortcutsOf(decider) };
}
