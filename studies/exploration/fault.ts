// From a run with a fault to the few choices that cause it.
import type { Diagnostic } from "../../base/errors.ts";
import type { Result } from "../../simulation/result.ts";
import { explained } from "../../simulation/simulate.ts";
import type { Run } from "../../traces/run.ts";
import type { Timeline } from "../../traces/timeline.ts";
import { type Attempt, attempt, follow, type Path } from "./attempt.ts";
import type { DecisiveChoice, Order } from "./exploration.ts";
import { Frontier } from "./frontier.ts";
import { ALL_BUFFERED, type Buffering, type Wishes, WishingDecider, wishesOf } from "./order.ts";
import { type Stage, Stopped } from "./stage.ts";
import { compareResults, type Results, resultsOf, type Trial, tryPath } from "./trial.ts";
import { deedOf, tellBuffering, tellChoice, told } from "./words.ts";

/** For each of looking for a good order and shortening. */
const MOST_RUNS = 300;
const MOST_MS = 15_000;

const RACE_HINT = "MPI allows this order too; name the source that you mean, or give each kind of message its own tag";
const POLL_HINT =
  "a test or a probe may fail any number of times; if the result is meant to vary, add --results-may-differ";
const CUT_SHORT_HINT = "another order leaves no message over, so look at why its receiver stops too early in this one";

/** What makes a run go one way. */
interface Recipe extends Buffering {
  readonly wishes: Wishes;
}

interface Played extends Attempt {
  readonly decider: WishingDecider;
  readonly results: Results;
}

export interface Fault {
  readonly status: Exclude<Result["status"], "finished">;
  readonly error: Diagnostic;
  readonly choices: readonly DecisiveChoice[];
  readonly order: Order;
  /** Whether some order is known not to have it. */
  readonly hasGoodRun: boolean;
  /** The run with the fault, and then a good one if there is any. */
  draw(title: string): Promise<Run[]>;
}

async function play(stage: Stage, recipe: Recipe, how: { loopsPersist?: boolean; explain?: boolean } = {}) {
  const decider = new WishingDecider(recipe.wishes, recipe, how.loopsPersist);
  const tried = await attempt((changes) => stage.run({ ...changes, explain: how.explain }), decider);
  return { ...tried, decider, results: resultsOf(stage, tried) } satisfies Played;
}

/** The recipe of a path's run. If that escapes a deadlock, the recipe makes it happen. */
async function recipeOf(stage: Stage, path: Path, loopsPersist = false): Promise<Recipe> {
  const { choices, director, escape: escaped } = await follow(stage.run, path, loopsPersist);
  const { sends = [], meetings = [] } = escaped ?? {};
  return {
    wishes: wishesOf(choices),
    unbuffered: sends.flatMap((send) => director.sendIds.get(send) ?? []),
    synchronised: meetings.flatMap(({ rank, meeting }) => director.meetingIds.get(rank)?.get(meeting) ?? []),
  };
}

/** Gives `work` a budget of its own, and returns undefined if it runs out of that or is cancelled. */
async function briefly<T>(stage: Stage, work: () => Promise<T>): Promise<T | undefined> {
  stage.deadline = Date.now() + MOST_MS;
  try {
    return await work();
  } catch (error) {
    if (error instanceof Stopped) return undefined;
    throw error;
  } finally {
    stage.deadline = Number.POSITIVE_INFINITY;
  }
}

/** Varies the earliest choices first, since all the orders that share a bad start may be bad. */
async function findGoodPath(stage: Stage): Promise<Path | undefined> {
  const frontier = new Frontier();
  for (let runs = 0, path = frontier.take(); path && runs < MOST_RUNS; runs++, path = frontier.take("oldest")) {
    const { status, forks } = await tryPath(stage, path);
    if (status === "finished") return path;
    frontier.report(path.length, forks);
  }
  return undefined;
}

/** Takes out of `kept`, in ever smaller runs of neighbours, whatever `holds` without. */
async function thin<Item>(kept: Set<Item>, holds: (items: Item[]) => Promise<boolean>): Promise<void> {
  let runs = 0;
  for (let size = Math.ceil(kept.size / 2); size > 0; size = size > 1 ? Math.ceil(size / 2) : 0) {
    const items = [...kept];
    // The latest go first, as they are often only the effects of earlier ones.
    for (let end = items.length; end > 0 && runs++ < MOST_RUNS; end -= size) {
      const dropped = new Set(items.slice(Math.max(0, end - size), end));
      if (await holds([...kept].filter((item) => !dropped.has(item)))) for (const item of dropped) kept.delete(item);
    }
  }
}

/** The least of `bad` that must be laid over `good` for the fault to remain. Its wishes are only those that differ. */
async function shorten(stage: Stage, bad: Recipe, good: Wishes, remains: (recipe: Recipe) => Promise<boolean>) {
  const differing = [...bad.wishes].filter(([id, wish]) => JSON.stringify(wish) !== JSON.stringify(good.get(id)));
  const kept = new Set<Partial<Recipe>>([
    ...differing.map((entry) => ({ wishes: new Map([entry]) })),
    ...bad.unbuffered.map((id) => ({ unbuffered: [id] })),
    ...bad.synchronised.map((id) => ({ synchronised: [id] })),
  ]);
  const join = (parts: Partial<Recipe>[]): Recipe => ({
    wishes: new Map(parts.flatMap(({ wishes = [] }) => [...wishes])),
    unbuffered: parts.flatMap(({ unbuffered = [] }) => unbuffered),
    synchronised: parts.flatMap(({ synchronised = [] }) => synchronised),
  });
  await briefly(stage, () => thin(kept, (parts) => remains(over(good, join(parts)))));
  return join([...kept]);
}

const over = (good: Wishes, recipe: Recipe): Recipe => ({ ...recipe, wishes: new Map([...good, ...recipe.wishes]) });

const choicesIn = ({ decider }: Played, { wishes }: Recipe) =>
  [...decider.times.keys()].filter(({ id, answer, isMoot }) => answer && !isMoot && wishes.has(id));

async function drawingOf(played: Played, title: string, decisive: Recipe, ending: Partial<Result>): Promise<Run> {
  const { run, result, decider } = played;
  const { toRun } = await explained(run, { ...result, ...ending }, run.timeline() as Timeline);
  const choices = [
    ...choicesIn(played, decisive).map((choice) => ({
      ...told(choice.rank, choice, deedOf(choice)),
      time: decider.times.get(choice) as number,
    })),
    ...tellBuffering(played, decisive)
      .filter(() => result.status === "deadlock")
      .map((each) => ({ ...each, time: result.simulatedTime })),
  ].map(({ rank, time, message }) => ({ rank, time, message }));
  return { ...(await (toRun as NonNullable<typeof toRun>)(title)), choices };
}

/**
 * Makes the fault of a trial happen again, and finds what it needs. `usual` is the first trial that finished. Returns
 * undefined if the fault does not come again.
 */
export async function examine(stage: Stage, trial: Trial, usual: Trial | undefined): Promise<Fault | undefined> {
  stage.deadline = Number.POSITIVE_INFINITY;
  const isOfResults = trial.status === "finished" && !trial.escape;
  const errorOf = ({ result, results }: Played) =>
    isOfResults ? (result.error ? undefined : compareResults(results, (usual as Trial).results)) : result.error;
  const loopsPersist = trial.status === "deadlock";
  const whole = await recipeOf(stage, trial.path, loopsPersist);
  const first = await play(stage, whole, { loopsPersist });
  const error = errorOf(first);
  if (!error) return undefined;
  const isSame = (played: Played) => {
    const other = errorOf(played);
    return other?.code === error.code && other.at?.file === error.at?.file && other.at?.line === error.at?.line;
  };

  const goodPath = usual?.path ?? (await briefly(stage, () => findGoodPath(stage)));
  const good = goodPath && (await play(stage, { ...(await recipeOf(stage, goodPath)), ...ALL_BUFFERED }));
  const goodWishes = wishesOf(good?.decider.times.keys() ?? []);
  // A deadlock may need choices that an escape from it shares with the good run, and those are told too.
  const base = trial === usual ? new Map() : goodWishes;
  let decisive = await shorten(stage, whole, base, async (each) => isSame(await play(stage, each, { loopsPersist })));
  let recipe = over(base, decisive);
  let bad = await play(stage, recipe);
  if (!isSame(bad)) [bad, recipe, decisive] = [first, whole, whole];

  const others = new Map([...(base.size > 0 && good ? good.decider.times.keys() : [])].map((each) => [each.id, each]));
  const otherRun = isOfResults ? "the other run" : "a good run";
  const held = tellBuffering(bad, decisive);
  const buffered = held.length > 0 ? await play(stage, { ...recipe, ...ALL_BUFFERED }) : undefined;
  const choices = choicesIn(bad, decisive);
  const isRace = good && bad.result.deadlock && choices.some(({ send }) => send);
  const isCutShort = good && error.code === "never-received";
  const isOfPolls = isOfResults && choices.every(({ questions }) => !questions[0].blocks);
  const hint =
    buffered?.escape?.cause.hint ??
    (isRace ? RACE_HINT : isCutShort ? CUT_SHORT_HINT : isOfPolls ? POLL_HINT : undefined);
  const found = { ...(errorOf(bad) as Diagnostic), ...(hint && { hint }) };
  const status = bad.result.status === "deadlock" ? "deadlock" : "failed";
  return {
    status,
    error: found,
    choices: [...choices.map((each) => tellChoice(each, others.get(each.id), otherRun)), ...held],
    order: bad.decider.orderOf(bad.result.status),
    hasGoodRun: good !== undefined,
    async draw(title) {
      const drawn = async (each: Recipe, name: string, ending = {}) =>
        drawingOf(await play(stage, each, { explain: true }), `${title}, ${name}`, decisive, ending);
      const runs = [await drawn(recipe, isOfResults ? "one order" : "failing order", { status, error: found })];
      if (good) runs.push(await drawn({ wishes: goodWishes, ...ALL_BUFFERED }, isOfResults ? "another" : "good order"));
      return runs;
    },
  };
}
