// The panels that are lists: winners along the axes, close calls, causes and warnings.
import { extent, min, sort } from "d3-array";
import { plural } from "../../../base/text.ts";
import { formatTime } from "../../../base/units.ts";
import { boundsOf } from "../../../studies/choice.ts";
import { formatEstimate } from "../../../studies/judged.ts";
import { formatRange } from "../../../traces/run.ts";
import { type Child, h } from "../../viewer/dom.ts";
import { card, note, tableHead, tableRow } from "../../viewer/panels/widgets.ts";
import { isTimed, labelOf, placed, type ShownStudy, type Timed } from "./shown-study.ts";
import { causesOf, choosing, gauge, key, priceText, rows, stack, tagsOf } from "./widgets.ts";

const MOST_ROWS = 12;
const MOST_BARS = 24;
const NAME_WIDTH = 190;

const nameCell = (study: ShownStudy, design: Timed) =>
  h(design.isRecommended ? "b" : "span", { title: design.name }, labelOf(study, design, undefined, NAME_WIDTH));

function winnersAlong(study: ShownStudy, axis: number): Child {
  const { name, values } = study.axes[axis];
  const all = study.winners[axis].map((ids, i) => {
    const design = ids.length === 1 ? (study.designs[ids[0]] as Timed) : undefined;
    const otherwise = ids.length > 1 ? `${plural(ids.length, "design")} tie` : "no design qualifies";
    const time = min(ids, (id) => study.designs[id].time?.mean);
    return { value: values[i], design, time, label: design ? labelOf(study, design, name) : otherwise };
  });
  const marked = all.map((each, i) => ({ ...each, isNew: each.label !== all[i - 1]?.label }));
  const shown = (all.length > MOST_ROWS ? marked.filter(({ isNew }) => isNew) : marked).slice(0, MOST_ROWS);
  const hasPrices = study.finished[0].price !== undefined;
  const lines = shown.map(({ value, design, time, label, isNew }) => {
    const words = h(design && isNew ? "b" : "span", { class: design ? "name" : "name note" }, label);
    const figures = [
      time === undefined ? undefined : `${design ? "" : "from "}${formatTime(time)}`,
      hasPrices && design && priceText(design),
    ];
    return tableRow([h("span", { class: "name" }, value), words, ...figures], design && choosing(design));
  });
  const rest =
    shown.length < all.length &&
    note(`Of ${plural(all.length, "value")}, only ${shown.length} that bring a change are shown.`);
  const table = rows(lines, tableHead([name, "winner", "time", hasPrices && "price"]));
  return h("div", {}, table, rest);
}

export function winnersCard(study: ShownStudy): Child {
  const varied = study.axes.flatMap(({ values, isSearched }, i) => (values.length > 1 && !isSearched ? [i] : []));
  // With one axis, each value has one design, which the table shows.
  if (varied.length < 2 || !study.winners.flat().some((ids) => ids.length === 1)) return undefined;
  return card(
    "winners",
    "Where the winner changes",
    note("The design to choose if one value is settled. Bold marks a change from the row above."),
    h(
      "div",
      { class: "plots" },
      varied.map((axis) => winnersAlong(study, axis)),
    ),
  );
}

export function alikeCard(study: ShownStudy): Child {
  const { winner, finished, deadline } = study;
  const alike = finished.filter(({ isAlike }) => isAlike);
  if ((!winner && alike.length === 0) || finished.length < 2) return undefined;
  const tests = [
    finished.some(({ range }) => range) && "by their likely ranges",
    finished.some(({ time }) => time.error > 0) &&
      `by Welch's test at 5% over ${plural(finished[0].time.count, "seed")}`,
  ].filter(Boolean);
  const how = tests.join(" and ") || "and no spread was measured";
  const heading = winner ? "As fast as the winner" : "The tie";
  if (alike.length === 0) return card("alike", heading, note(`None: every other design's time differs, ${how}.`));
  const shown = [...(winner ? [winner] : []), ...alike.slice(0, MOST_ROWS)];
  const [from = 0, to = 0] = extent(shown.flatMap(boundsOf));
  const lines = shown.map((design) => {
    const strip = tests.length > 0 && gauge(design, from, to, deadline);
    const range = shown.some((each) => each.range) && design.range && note(formatRange(design.range));
    return tableRow(
      [nameCell(study, design), strip, formatEstimate(design.time), range, priceText(design)],
      choosing(design),
    );
  });
  return card(
    "alike",
    heading,
    note(
      `The time of ${plural(alike.length, "design")} cannot be told apart from the ${winner ? "winner's" : "shortest"}, ${how}.`,
      alike.length > MOST_ROWS && ` These are the best ${MOST_ROWS}; the table marks them all.`,
    ),
    rows(lines),
  );
}

export function casesCard(study: ShownStudy): Child {
  const { cases, designs, deadline } = study;
  const parts = cases.map(({ text, designs: ids }) => {
    const own = ids.map((id) => designs[id] as Timed);
    const shown =
      own.length > MOST_ROWS
        ? sort(
            own,
            (each) => !each.isRecommended,
            ({ time }) => time.mean,
          ).slice(0, MOST_ROWS)
        : own;
    const [from = 0, to = 0] = extent(shown.flatMap(boundsOf));
    const lines = shown.map((design) => {
      const cells = [nameCell(study, design), gauge(design, from, to, deadline), formatEstimate(design.time)];
      return tableRow([...cells, priceText(design), tagsOf(study, design)], choosing(design));
    });
    return [h("tr", { class: "case" }, h("td", { colspan: "5" }, text)), lines];
  });
  const seeds = designs[0].runs.length;
  const intervals =
    seeds > 1 &&
    note(`Each ± and each line is a 95% interval over ${plural(seeds, "seed")}. A case has its own scale.`);
  return cases.length > 0 && card("cases", "Case by case", intervals, rows(parts));
}

export function causesCard(study: ShownStudy): Child {
  const explained = study.ranked.filter(isTimed).filter((design) => causesOf(design).length > 0);
  if (explained.length === 0) return undefined;
  const shown = explained.slice(0, MOST_BARS);
  const causes = new Map(shown.flatMap(causesOf).map((part) => [part.name, part]));
  const lines = shown.map((design) => {
    const time = formatTime(design.runs[0].simulatedTime as number);
    return tableRow([nameCell(study, design), stack(causesOf(design)), time, tagsOf(study, design)], choosing(design));
  });
  return card(
    "causes",
    "Where the time goes",
    note(
      `Shares of ${shown.every(({ phases }) => phases) ? "the average GPU's step" : "the critical path"} in each design's first run, the best design first.`,
      shown.length < explained.length &&
        ` These are ${shown.length} of ${plural(explained.length, "design")}: select any other to see its own.`,
    ),
    key([...causes.values()]),
    rows(lines),
  );
}

export function warningsCard({ warnings }: ShownStudy): Child {
  const items = warnings.map((each) => h("div", { class: "caveat" }, placed(each), each.hint && note(each.hint)));
  return items.length > 0 && card("warnings", "Warnings", note("One of each kind, from all the runs."), items);
}
