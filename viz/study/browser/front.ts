// The Pareto front, seen from two sides: time against price, and against energy.
import { sort } from "d3-array";
import { plural } from "../../../base/text.ts";
import { BILLED_JOULES, formatEnergy } from "../../../base/units.ts";
import { formatPrice } from "../../../studies/judged.ts";
import { type Child, h } from "../../viewer/dom.ts";
import { card, note } from "../../viewer/panels/widgets.ts";
import { deadlineOf, type Series, spanOf, timeAxisOf } from "./curves.ts";
import { CROWD, type Limit, LOOKS, legend, type Point, plot } from "./plot.ts";
import { formatAmount, measure } from "./scales.ts";
import type { ShownStudy } from "./shown-study.ts";

const MOST_POINTS = 2500;

/** The least cost that any time allows. */
function staircase(points: readonly Point[]): { x: number; y: number }[] {
  const steps: { x: number; y: number }[] = [];
  for (const { x, y } of sort(points, (a, b) => a.x - b.x || a.y - b.y)) {
    const last = steps.at(-1);
    if (!last) steps.push({ x, y });
    else if (y < last.y) steps.push({ x, y: last.y }, { x, y });
  }
  return steps;
}

export function frontCard(study: ShownStudy, scaling: readonly Series[] = []): Child {
  const { finished, winner, budget } = study;
  const costs = (["price", "energy"] as const).filter((cost) => finished.every((each) => each[cost] !== undefined));
  if (finished.length < 2 || costs.length === 0) return undefined;
  // Points keep the looks of the scaling curves, if each of those has one.
  const series = scaling.length > 1 && scaling.length <= LOOKS ? scaling : [];
  const looks = new Map(series.flatMap(({ designs, look }) => designs.map((design) => [design, look])));
  const shown = sort(finished, (design) => (design === winner ? 0 : design.isOnFront ? 1 : 2)).slice(0, MOST_POINTS);

  const plots = costs.map((cost) => {
    const points = shown.toReversed().map((design): Point => {
      const look = looks.get(design) ?? (design.isOnFront ? 0 : undefined);
      const at = { x: design.time.mean, y: design[cost] as number, xSpan: spanOf(design) };
      return { design, look, isHollow: !design.isOnFront, ...at };
    });
    const yLimit: Limit | undefined =
      cost === "price" && budget !== undefined ? { value: budget, label: `budget ${formatPrice(budget)}` } : undefined;
    const amounts = [...points.map(({ y }) => y), ...(yLimit ? [yLimit.value] : [])];
    const unit = cost === "energy" && amounts.some((joules) => joules >= BILLED_JOULES) ? 3600 : 1;
    const y = measure(cost, amounts, cost === "price" ? formatAmount : formatEnergy, [], unit);
    const lines = [{ look: undefined, through: staircase(points) }];
    const limits = { xLimit: deadlineOf(study), yLimit };
    return plot(`The ${cost} against time`, { x: timeAxisOf(study), y, lines, points, winner, ...limits });
  });
  const count = finished.filter(({ isOnFront }) => isOnFront).length;
  const measures = costs.length > 1 ? "time, price and energy" : `time and ${costs[0]}`;
  return card(
    "front",
    "Pareto front",
    note(
      `The front holds ${count} of ${plural(finished.length, "design")}: those that no other beats in ${measures} at once. Lower left is better. The grey steps show the least ${costs.join(" or ")} within each time.`,
      shown.length > CROWD && finished.some(spanOf) && " Intervals are left out.",
      shown.length < finished.length && ` Only the best ${plural(shown.length, "design")} are drawn.`,
    ),
    h("div", { class: "plots" }, plots),
    legend([
      ...series,
      { label: "filled: on the front", look: series.length > 0 ? undefined : 0 },
      { label: "hollow: beaten", look: undefined, mark: "hollow" },
      winner && { label: "recommended", look: undefined, mark: "ring" },
    ]),
  );
}
