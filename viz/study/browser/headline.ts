// The recommendation, and how sure it is.
import { percent, plural } from "../../../base/text.ts";
import { formatEnergy, formatPower, formatTime } from "../../../base/units.ts";
import { boundsOf } from "../../../studies/choice.ts";
import { formatEstimate, formatPrice } from "../../../studies/judged.ts";
import { type Child, h } from "../../viewer/dom.ts";
import { likelyRange } from "../../viewer/panels/range.ts";
import { note } from "../../viewer/panels/widgets.ts";
import type { ShownStudy, Timed } from "./shown-study.ts";
import { gauge, key, pricesOf, stack } from "./widgets.ts";

const figure = (heading: string, value: Child, ...more: Child[]) =>
  h("div", { class: "answer" }, h("h2", {}, heading), h("p", { class: "time" }, value), more);

function timeFigure({ deadline }: ShownStudy, winner: Timed): Child {
  const { time, range } = winner;
  const [mean, margin] = formatEstimate(time).split(" ± ");
  const against = deadline !== undefined && [
    gauge(winner, 0, 1.04 * Math.max(deadline, boundsOf(winner)[1]), deadline),
    h("p", {}, `${percent(1 - time.mean / deadline)} under the deadline of `, h("b", {}, formatTime(deadline))),
  ];
  const interval = `95% interval over ${plural(time.count, "seed")}: ${formatTime(Math.max(0, time.low))} to ${formatTime(time.high)}`;
  return figure(
    "Time",
    [mean, margin && h("span", {}, ` ± ${margin}`)],
    likelyRange(range),
    against,
    margin && note(interval),
  );
}

function priceFigure({ budget }: ShownStudy, winner: Timed): Child {
  if (winner.price === undefined) return undefined;
  const parts = pricesOf(winner);
  const within = budget !== undefined && h("span", {}, ` of ${formatPrice(budget)}`);
  return figure("Price", [formatPrice(winner.price), within], stack(parts), key(parts, formatPrice));
}

function energyFigure({ energy, time, hardware, repeats }: Timed): Child {
  if (energy === undefined) return undefined;
  const watts = time.mean > 0 && `, at ${formatPower(energy / time.mean)} on average`;
  return figure(
    repeats > 1 ? "Energy" : "Energy of one run",
    formatEnergy(energy),
    note(plural(hardware.hosts, "host"), watts),
  );
}

export function headline(study: ShownStudy): HTMLElement {
  const { winner, recommendation, notes, caveats } = study;
  // The design's name is the answer, so it stands out of the sentence. The only design of a study goes unnamed.
  const at = winner ? recommendation.indexOf(` is ${winner.name}.`) : -1;
  const [before, rest] = [recommendation.slice(0, at), recommendation.slice(at + " is ".length)];
  const sentence =
    winner && at >= 0 ? [`${before} is `, h("b", {}, winner.name), rest.slice(winner.name.length)] : recommendation;
  const isTie = study.finished.some(({ isAlike }) => isAlike);
  const isAnswered = study.finished.some(({ isRecommended }) => isRecommended);
  return h(
    "section",
    { class: `card verdict ${isAnswered ? "" : isTie ? "tie" : "unmet"}`, id: "recommendation" },
    h("p", { class: "finding" }, sentence),
    winner &&
      h("div", { class: "headline" }, timeFigure(study, winner), priceFigure(study, winner), energyFigure(winner)),
    notes.length > 0 &&
      h(
        "div",
        { id: "notes" },
        notes.map((text) => note(text)),
      ),
    caveats.length > 0 &&
      h(
        "div",
        { class: "caveat" },
        caveats.map((caveat) => h("p", {}, caveat)),
      ),
  );
}
