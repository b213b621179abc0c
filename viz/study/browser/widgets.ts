// What several of the study's panels show.
import { sum } from "d3-array";
import { clamp } from "../../../base/numbers.ts";
import { percent } from "../../../base/text.ts";
import { formatTime } from "../../../base/units.ts";
import { boundsOf, type Candidate, latenessOf } from "../../../studies/choice.ts";
import { formatEstimate, formatPrice } from "../../../studies/judged.ts";
import { costsOf } from "../../../studies/pricing.ts";
import type { PathPart } from "../../../traces/analysis/critical-path.ts";
import { PHASE_WORDS, PHASES } from "../../../traces/analysis/phases.ts";
import { type Child, h } from "../../viewer/dom.ts";
import type { ShownDesign } from "../contents.ts";
import { isDear, isLate, type ShownStudy } from "./shown-study.ts";

/** Makes an element select a design. selection.ts listens for all of them. */
export const choosing = ({ id }: ShownDesign) => ({ "data-design": String(id), tabindex: "-1" });

export const rows = (body: Child, head?: Child): HTMLElement =>
  h("table", { class: "choices" }, head, h("tbody", {}, body));

export const priceText = ({ price }: ShownDesign): string | false => price !== undefined && formatPrice(price);

export function summaryOf(design: ShownDesign): string {
  const figures = [design.time ? formatEstimate(design.time) : "did not finish", priceText(design)];
  return `${design.name}: ${figures.filter(Boolean).join(", ")}`;
}

export function tagsOf(study: ShownStudy, design: ShownDesign): Child {
  const lateness = latenessOf(design, study.deadline) ?? "";
  const tags: [shows: boolean, words: string, kind?: string][] = [
    [design.isRecommended, "recommended", "best"],
    [!design.time, design.refusal ? "out" : "did not finish", "bad"],
    [!!design.search && !!design.time && !design.isOutdone && !design.isRecommended, "best layout"],
    [lateness !== "", lateness, isLate(study, design) ? "bad" : "unsure"],
    [isDear(study, design), "over budget", "bad"],
    [design.isAlike && !design.isRecommended, study.winner ? "as fast" : "tied", study.winner ? "" : "tied"],
    [
      design.isOnFront &&
        study.cases.length === 0 &&
        !design.isRecommended &&
        (design.price ?? design.energy) !== undefined,
      "on the front",
    ],
  ];
  return tags.map(([shows, words, kind = ""]) => shows && h("span", { class: `tag ${kind}` }, words));
}

export interface Part {
  readonly name: string;
  readonly amount: number;
  readonly colour: string;
}

const CAUSE_COLOURS: Readonly<Record<PathPart, string>> = {
  computing: "var(--computing)",
  latency: "color-mix(in srgb, var(--bar) 40%, var(--ink))",
  bandwidth: "var(--transferring)",
  contention: "var(--waiting)",
  interference: "color-mix(in srgb, var(--waiting) 55%, var(--ink))",
  memory: "color-mix(in srgb, var(--copying) 55%, var(--transferring))",
  copying: "var(--copying)",
  packing: "var(--packing)",
  io: "var(--io)",
  overhead: "var(--overhead)",
  sleeping: "var(--sleeping)",
  transfer: "color-mix(in srgb, var(--transferring) 55%, var(--muted))",
  waiting: "var(--unpacking)",
};

/** The phases of a step of training, or else the parts of the critical path. */
export function causesOf({ criticalPath, phases }: ShownDesign): Part[] {
  const parts = phases
    ? PHASES.map((phase) => ({ name: PHASE_WORDS[phase], colour: `var(--${phase})`, amount: phases[phase] }))
    : Object.entries(CAUSE_COLOURS).map(([name, colour]) => ({
        name,
        colour,
        amount: criticalPath?.[name as PathPart] ?? 0,
      }));
  return parts.filter(({ amount }) => amount > 0);
}

export function pricesOf({ pricing, time, energy: joules }: ShownDesign): Part[] {
  if (!pricing || !time) return [];
  const { hosts, gpus, nics, links, switches, fixed, rent, energy } = costsOf(pricing, time.mean, joules);
  const shade = (share: number) => `color-mix(in srgb, var(--bar) ${share}%, var(--paper))`;
  return [
    { name: "hosts", amount: hosts, colour: shade(100) },
    { name: "GPUs", amount: gpus, colour: shade(50) },
    { name: "NICs", amount: nics, colour: shade(18) },
    { name: "links", amount: links, colour: shade(35) },
    { name: "switches", amount: switches, colour: shade(65) },
    { name: "fixed", amount: fixed, colour: "var(--ink)" },
    { name: "rent", amount: rent, colour: shade(80) },
    { name: "energy", amount: energy, colour: "color-mix(in srgb, var(--series-2) 55%, var(--paper))" },
  ].filter(({ amount }) => amount > 0);
}

export function stack(parts: readonly Part[]): HTMLElement {
  const whole = sum(parts, ({ amount }) => amount);
  const label = parts.map(({ name, amount }) => `${name} ${percent(amount / whole)}`).join(", ");
  return h(
    "div",
    { class: "stack", role: "img", "aria-label": label },
    parts.map(({ amount, colour }) => h("i", { style: `width: ${(100 * amount) / whole}%; background: ${colour}` })),
  );
}

export function key(parts: readonly Part[], figure?: (amount: number) => string): HTMLElement {
  const items = parts.map(({ name, amount, colour }) =>
    h("li", {}, h("i", { style: `background: ${colour}` }), name, figure && [" ", h("b", {}, figure(amount))]),
  );
  return h("ul", { class: "key" }, items);
}

/** A mean and its bounds on a strip that spans `from` to `to` seconds, with the deadline if it lies there. */
export function gauge(design: Candidate, from: number, to: number, deadline?: number): HTMLElement {
  const [{ mean }, [low, high]] = [design.time, boundsOf(design)];
  const share = (time: number) => (to > from ? clamp((100 * (time - from)) / (to - from), 0, 100) : 50);
  return h(
    "div",
    { class: "gauge", role: "img", "aria-label": `from ${formatTime(Math.max(0, low))} to ${formatTime(high)}` },
    from === 0 && h("i", { class: "spent", style: `width: ${share(mean)}%` }),
    h("i", { class: "span", style: `left: ${share(low)}%; width: ${share(high) - share(low)}%` }),
    h("i", { class: "mean", style: `left: ${share(mean)}%` }),
    deadline !== undefined &&
      deadline >= from &&
      deadline <= to &&
      h("i", { class: "due", style: `left: ${share(deadline)}%` }),
  );
}
