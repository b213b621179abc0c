// From a study's outcomes to what a planner asks: which design, and how sure is that?
import { sum } from "d3-array";
import type { Diagnostic } from "../base/errors.ts";
import { biasesOf, choiceCaveats, runCaveats } from "./caveats.ts";
import { byTime, type Choice, choose } from "./choice.ts";
import {
  byCase,
  bySearch,
  type Finished,
  figuresOf,
  isContender,
  type JudgedDesign,
  judge,
  markOutdone,
  pick,
} from "./judged.ts";
import { type Case, caseOf, compareSearched, recommend, summarize } from "./recommendation.ts";
import { describeTried } from "./search.ts";
import { type Design, nameOf, type Outcome, type Plan, type Tried } from "./study.ts";
import { omissionsAmong, warningsOf } from "./warnings.ts";

/** If there are cases, nothing is chosen among all the designs. */
export interface Findings extends Choice<Finished> {
  readonly plan: Plan;
  readonly designs: readonly JudgedDesign[];
  /** The answer in a sentence, and then how sure it is. */
  readonly recommendation: string;
  readonly cases: readonly Case[];
  /** What each search found, and what the figures are of. */
  readonly notes: readonly string[];
  readonly caveats: readonly string[];
  /** The designs that no other of their case beats in time, price and energy at once. */
  readonly front: readonly Finished[];
  /** For each value of each axis, the choice among the designs that have it. */
  readonly winners: readonly {
    readonly axis: string;
    readonly byValue: readonly (Choice<Finished> & { readonly value: string })[];
  }[];
  /** Those of the plan, and for each kind those of one run. */
  readonly warnings: readonly Diagnostic[];
}

function frontOf(designs: readonly Finished[]): Finished[] {
  const hasEnergy = designs.every(({ energy }) => energy !== undefined);
  const front: Finished[] = [];
  const energyOf = (design: Finished) => (hasEnergy ? (design.energy as number) : 0);
  const costs = (design: Finished) => [design.time.mean, design.price ?? 0, energyOf(design)];
  // In this order, only an earlier design can beat a later one.
  for (const design of designs.toSorted((a, b) => byTime(a, b) || energyOf(a) - energyOf(b))) {
    const own = costs(design);
    const isBeaten = front
      .map(costs)
      .some((other) => other.every((cost, i) => cost <= own[i]) && other.some((cost, i) => cost < own[i]));
    if (!isBeaten) front.push(design);
  }
  return front;
}

/** Past this many searches, one sentence sums them up. */
const MOST_SEARCHES = 6;

function searchNotes({ forEach }: Plan, designs: readonly JudgedDesign[]): string[] {
  const searches = bySearch(designs).map((some) => ({
    ...(some[0].search as NonNullable<Design["search"]>),
    best: some.find(isContender),
  }));
  if (searches.length > MOST_SEARCHES) {
    const all = (count: keyof Tried) => sum(searches, (each) => each[count]);
    const tried = { considered: all("considered"), invalid: all("invalid"), tooLarge: all("tooLarge") };
    return [describeTried({ ...tried, simulated: all("simulated") })];
  }
  return searches.map(({ among, best, ...tried }) => {
    const names = Object.keys(among);
    const layout = best && nameOf(pick(best.values, (name) => !names.includes(name)));
    // The recommendation or the case has told of the best, unless that has rivals.
    const hasRivals = names.length > forEach.length;
    const found = best && hasRivals ? `The best layout is ${layout}. It takes ${figuresOf(best)}. ` : "";
    return `${names.length > 0 ? `${nameOf(among)}: ` : ""}${found}${describeTried(tried)}`;
  });
}

const totalNotes = ({ total }: Plan) =>
  total === undefined
    ? []
    : [`The figures are those of ${total}: the simulated run over and over, with no pause or failure.`];

export function conclude(plan: Plan, outcomes: ReadonlyMap<string, Outcome>): Findings {
  const outcomesOf = ({ jobs, refusal }: Design) =>
    jobs.map(
      ({ hash }): Outcome =>
        refusal ? { status: "out", error: refusal, warnings: [] } : (outcomes.get(hash) as Outcome),
    );
  const designs = markOutdone(plan.designs.map((design) => judge(design, outcomesOf(design))));
  const finished = designs.filter(isContender);
  const groups = [...byCase(plan.forEach, designs).values()];
  const cases = plan.forEach.length > 0 ? groups.map((some) => caseOf(plan, some)) : [];
  const choice = cases.length > 0 ? { tied: [] } : choose(plan, finished);
  const doubtsOf = (each: Case) =>
    choiceCaveats(plan, each.designs, each).map((text) => `${nameOf(each.values)}: ${text}`);
  const doubts = cases.length > 0 ? cases.flatMap(doubtsOf) : choiceCaveats(plan, finished, choice);
  const warnings = warningsOf(plan, designs);
  return {
    plan,
    designs,
    ...choice,
    recommendation:
      cases.length > 0 ? (compareSearched(plan, cases) ?? summarize(plan, cases)) : recommend(plan, finished, choice),
    cases,
    notes: [...searchNotes(plan, designs), ...totalNotes(plan)],
    caveats: [
      ...(finished.length > 0 ? omissionsAmong(warnings) : []),
      ...biasesOf(plan, finished),
      ...doubts,
      ...runCaveats(designs),
    ],
    front: groups.flatMap((some) => frontOf(some.filter(isContender))),
    winners: plan.axes.map(({ name, values }) => ({
      axis: name,
      byValue: values.map((value) => ({
        value,
        ...choose(
          plan,
          finished.filter((design) => design.values[name] === value),
        ),
      })),
    })),
    warnings,
  };
}
