// A design together with the figures of its runs.
import { group, mean, sum } from "d3-array";
import { format } from "d3-format";
import { formatTime } from "../base/units.ts";
import { formatRange, type TimeRange } from "../traces/run.ts";
import { byTime } from "./choice.ts";
import { costsOf } from "./pricing.ts";
import { type Estimate, estimate } from "./statistics.ts";
import { type Design, nameOf, type Outcome } from "./study.ts";

/** A design with its results. It has the figures only if all its runs finished. */
export interface JudgedDesign extends Design {
  readonly name: string;
  /** The outcomes, in the order of its jobs. */
  readonly outcomes: readonly Outcome[];
  /** Like the figures below, it is that of all the `repeats`. */
  readonly time?: Estimate;
  /** On a calibrated platform, the likely range of its time, as a mean over the seeds. */
  readonly range?: TimeRange;
  /** Joules, as a mean over the seeds. */
  readonly energy?: number;
  /** Its hardware, its rent and its energy. */
  readonly price?: number;
  /** Whether its search found a faster layout, which then stands for both in every choice. */
  readonly isOutdone?: boolean;
}

export type Finished = JudgedDesign & { readonly time: Estimate };

export const formatPrice = (price: number): string => format(price >= 1000 ? ",.0f" : ",.4~r")(price);

/** Such as "1.2 s ± 30 ms". */
export const formatEstimate = ({ mean: centre, high }: Estimate): string =>
  `${formatTime(centre)}${high > centre ? ` ± ${formatTime(Number((high - centre).toPrecision(2)))}` : ""}`;

export const isFinished = (design: JudgedDesign): design is Finished => design.time !== undefined;

export function judge(design: Design, outcomes: readonly Outcome[]): JudgedDesign {
  const judged = { ...design, name: nameOf(design.values), outcomes };
  if (outcomes.some(({ status }) => status !== "finished")) return judged;
  const { pricing, repeats } = design;
  const inAll = (amount: number | undefined) => amount && repeats * amount;
  const energy = inAll(mean(outcomes, (outcome) => outcome.energy));
  const time = estimate(outcomes.map(({ simulatedTime }) => inAll(simulatedTime) as number));
  const price = pricing && sum(Object.values(costsOf(pricing, time.mean, energy)));
  const [low, high] = [0, 1].map((end) => inAll(mean(outcomes, (outcome) => outcome.simulatedTimeRange?.[end])));
  return { ...judged, time, range: low === undefined ? undefined : [low, high as number], energy, price };
}

/** The designs of each search. */
export const bySearch = (designs: readonly JudgedDesign[]) => [
  ...group(
    designs.filter(({ search }) => search),
    ({ search }) => search?.among,
  ).values(),
];

export function markOutdone(designs: readonly JudgedDesign[]): JudgedDesign[] {
  const outdone = new Set<JudgedDesign>(
    bySearch(designs).flatMap((some) => some.filter(isFinished).sort(byTime).slice(1)),
  );
  return designs.map((design) => (outdone.has(design) ? { ...design, isOutdone: true } : design));
}

export const isContender = (design: JudgedDesign): design is Finished => isFinished(design) && !design.isOutdone;

export const pick = (values: Design["values"], isKept: (name: string) => boolean) =>
  Object.fromEntries(Object.entries(values).filter(([name]) => isKept(name)));

export const byCase = <Each extends Design>(names: readonly string[], designs: readonly Each[]) =>
  group(designs, ({ values }) => JSON.stringify(names.map((name) => values[name])));

export function figuresOf({ time, range, price }: Finished): string {
  const likely = range ? ` (likely ${formatRange(range)})` : "";
  return `${formatEstimate(time)}${likely}${price === undefined ? "" : ` and costs ${formatPrice(price)}`}`;
}
