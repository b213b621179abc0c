// Puts the choice among designs into words.
import { greatest, least } from "d3-array";
import { capital, plural } from "../base/text.ts";
import { formatTime } from "../base/units.ts";
import { byPrice, byTime, type Choice, choose } from "./choice.ts";
import { compare } from "./comparison.ts";
import { type Finished, figuresOf, formatPrice, isContender, type JudgedDesign, pick } from "./judged.ts";
import { type Design, nameOf, type Plan } from "./study.ts";

const MOST_NAMED = 3;

/** The designs that share their values of the plan's `forEach`, and the choice among them. */
export interface Case extends Choice<Finished> {
  readonly values: Design["values"];
  readonly designs: readonly Finished[];
  readonly text: string;
}

/** The answer if time cannot decide. `terms` are the deadline and the budget, in words. */
function describeTie({ deadline }: Plan, { winner, tied }: Choice<Finished>, terms: string): string {
  const [first] = tied;
  const best = deadline !== undefined && first.price !== undefined ? "cheapest" : "fastest";
  const those = `the ${tied.length} ${best} designs`;
  const each = terms && ` Each ${terms}.`;
  if (winner) {
    return `${capital(those)} cannot be told apart by time.${each} The cheapest of them is ${winner.name}. It takes ${figuresOf(winner)}.`;
  }
  const times = [least(tied, byTime), greatest(tied, byTime)].map((design) => formatTime(design?.time.mean as number));
  const others = tied.length > MOST_NAMED ? ` and ${plural(tied.length - MOST_NAMED, "other")}` : "";
  const named =
    tied
      .slice(0, MOST_NAMED)
      .map(({ name }) => name)
      .join("; ") + others;
  return `No single design is recommended, since ${those} cannot be told apart by time: ${named}.${each} They take ${[...new Set(times)].join(" to ")}.`;
}

export function recommend(plan: Plan, finished: readonly Finished[], choice: Choice<Finished>): string {
  const { deadline, budget } = plan;
  const { winner } = choice;
  const inTime = deadline !== undefined && `meets the deadline of ${formatTime(deadline)}`;
  const affordable = budget !== undefined && `fits the budget of ${formatPrice(budget)}`;
  const terms = [inTime, affordable].filter(Boolean).join(" and ");
  if (choice.tied.length > 0) return describeTie(plan, choice, terms);
  if (winner && Object.keys(winner.values).length === 0)
    return `The only design ${terms ? `${terms}. It ` : ""}takes ${figuresOf(winner)}.`;
  if (winner) {
    const best = deadline !== undefined && winner.price !== undefined ? "cheapest" : "fastest";
    return `The ${best} design${terms && ` that ${terms}`} is ${winner.name}. It takes ${figuresOf(winner)}.`;
  }
  const within = finished.filter(({ price = 0 }) => price <= (budget ?? Infinity));
  const nearest = least(within, byTime) ?? least(finished, byPrice);
  if (!nearest) return "No design finished all its runs.";
  const which = within.length === 0 ? "cheapest" : `fastest${affordable ? " within the budget" : ""}`;
  return `No design ${terms}. The ${which} is ${nearest.name}: it takes ${figuresOf(nearest)}.`;
}

const choiceName = ({ forEach }: Plan, { values }: Design) => nameOf(pick(values, (name) => !forEach.includes(name)));

export function caseOf(plan: Plan, all: readonly JudgedDesign[]): Case {
  const designs = all.filter(isContender);
  const choice = choose(plan, designs);
  const values = pick(all[0].values, (name) => plan.forEach.includes(name));
  const hasLimit = plan.deadline !== undefined || plan.budget !== undefined;
  const comparison = hasLimit ? undefined : compare(choice, designs, (design) => choiceName(plan, design));
  const isOut = all.every(({ refusal }) => refusal);
  const text = isOut ? "Every design is out." : (comparison ?? recommend(plan, designs, choice));
  return { ...choice, values, designs, text: `${nameOf(values)}: ${text}` };
}

/** If cases differ only in their best layouts, what is left to say is how those compare. */
export function compareSearched(plan: Plan, cases: readonly Case[]): string | undefined {
  const isOnlySearched = plan.axes.every(({ name, isSearched }) => isSearched || plan.forEach.includes(name));
  const winners = cases.flatMap(({ winner }) => winner ?? []);
  if (!isOnlySearched || winners.length < 2) return undefined;
  const [fastest, cheapest] = [byTime, byPrice].map((order) => least(winners, order) as Finished);
  const caseName = ({ values }: Finished) => nameOf(pick(values, (name) => plan.forEach.includes(name)));
  const start = `With each at its best layout, ${caseName(fastest)} is the fastest`;
  if (fastest.price === undefined) return `${start}.`;
  return cheapest === fastest ? `${start} and the cheapest.` : `${start}, and ${caseName(cheapest)} the cheapest.`;
}

export function summarize(plan: Plan, cases: readonly Case[]): string {
  const names = plan.forEach.join(" and ");
  const chosen = new Set(cases.map(({ winner }) => winner && choiceName(plan, winner)));
  const [only, ...others] = [...chosen].filter(Boolean);
  if (!only) return `No single design is recommended for any ${names}.`;
  if (others.length > 0) return `The choice depends on ${names}.`;
  if (chosen.has(undefined)) return `Wherever a design is recommended, it is ${only}.`;
  const ties = cases.filter(({ tied }) => tied.length > 0).length;
  const byPrice = ties === cases.length ? "Time decides nowhere, so" : `In ${ties} of ${cases.length} cases`;
  return `For every ${names}, the choice is ${only}.${ties > 0 ? ` ${byPrice} that is for its price alone.` : ""}`;
}
