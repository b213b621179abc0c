// All designs, in any order.
import { ascending, descending } from "d3-array";
import { formatCount, plural } from "../../../base/text.ts";
import { formatEnergy, formatTime } from "../../../base/units.ts";
import { formatEstimate } from "../../../studies/judged.ts";
import { formatRange } from "../../../traces/run.ts";
import { type Child, fill, h } from "../../viewer/dom.ts";
import { card } from "../../viewer/panels/widgets.ts";
import type { ShownDesign } from "../contents.ts";
import { failureOf, type ShownStudy } from "./shown-study.ts";
import { choosing, priceText, tagsOf } from "./widgets.ts";

const PAGE_ROWS = 50;

interface Column {
  readonly name: string;
  readonly kind: "name" | "figure" | "standing";
  /** A design without one comes last, in either direction. */
  order(design: ShownDesign): number | undefined;
  cell(design: ShownDesign): Child;
}

function columnsOf(study: ShownStudy): Column[] {
  const places = new Map(study.ranked.map((design, i) => [design, i]));
  const figure = (name: string, order: Column["order"], cell: Column["cell"]): Column[] =>
    study.designs.some((design) => order(design) !== undefined) ? [{ name, kind: "figure", order, cell }] : [];
  return [
    ...study.axes.map(({ name, values }): Column => {
      const indices = new Map(values.map((value, i) => [value, i]));
      return { name, kind: "name", order: (each) => indices.get(each.values[name]), cell: (each) => each.values[name] };
    }),
    ...figure(
      "ranks",
      ({ ranks }) => ranks,
      ({ ranks }) => formatCount(ranks),
    ),
    ...figure(
      "one run",
      ({ time, repeats }) => (time && study.total !== undefined ? time.mean / repeats : undefined),
      ({ time, repeats }) => time && formatTime(time.mean / repeats),
    ),
    ...figure(
      "time",
      ({ time }) => time?.mean,
      ({ time }) => time && formatEstimate(time),
    ),
    ...figure(
      "likely range",
      ({ range }) => range?.[1],
      ({ range }) => range && formatRange(range),
    ),
    ...figure("price", ({ price }) => price, priceText),
    ...figure(
      "energy",
      ({ energy }) => energy,
      ({ energy }) => energy !== undefined && formatEnergy(energy),
    ),
    {
      name: "standing",
      kind: "standing",
      order: (design) => places.get(design),
      cell: (design) => [tagsOf(study, design), !design.time && h("p", { class: "note reason" }, failureOf(design))],
    },
  ];
}

export function tableCard(study: ShownStudy): HTMLElement {
  const columns = columnsOf(study);
  const view = { by: columns[columns.length - 1], isRising: true, most: PAGE_ROWS };
  const change = (to: Partial<typeof view>) => {
    Object.assign(view, to);
    draw();
    body.dispatchEvent(new Event("drawn", { bubbles: true }));
  };
  const heads = columns.map((by) => {
    const click = () => change({ by, isRising: by !== view.by || !view.isRising });
    return h("th", { scope: "col", class: by.kind }, h("button", { class: "link", click }, by.name));
  });
  const [body, count] = [h("tbody", { class: "choices" }), h("span", { class: "note", role: "status" })];
  const more = h("button", { click: () => change({ most: view.most * 4 }) }, "Show more");
  const filter = h("input", {
    type: "search",
    placeholder: "Filter by values",
    "aria-label": "Filter by values",
    hidden: study.designs.length <= PAGE_ROWS,
    input: () => change({ most: PAGE_ROWS }),
  });

  function draw(): void {
    const words = filter.value.toLowerCase().split(/[\s,]+/);
    const matching = study.ranked.filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));
    const { by, isRising, most } = view;
    const lacks = (design: ShownDesign) => Number(by.order(design) === undefined);
    matching.sort((a, b) => lacks(a) - lacks(b) || (isRising ? ascending : descending)(by.order(a), by.order(b)) || 0);
    const cells = (design: ShownDesign) => columns.map(({ kind, cell }) => h("td", { class: kind }, cell(design)));
    fill(
      body,
      matching.slice(0, most).map((design) => h("tr", choosing(design), cells(design))),
    );
    for (const [i, head] of heads.entries()) {
      head.setAttribute("aria-sort", columns[i] !== by ? "none" : isRising ? "ascending" : "descending");
    }
    more.hidden = matching.length <= most;
    const out = matching.filter(({ refusal }) => refusal).length;
    const failed = matching.filter(({ time }) => !time).length - out;
    count.textContent = [
      more.hidden ? "" : `The first ${formatCount(most)} of `,
      plural(matching.length, "design"),
      failed > 0 ? `, of which ${formatCount(failed)} did not finish` : "",
      out > 0 ? `${failed > 0 ? " and" : ", of which"} ${formatCount(out)} ${out === 1 ? "is" : "are"} out` : "",
      ". results.csv has every run.",
    ].join("");
  }

  draw();
  const table = h("div", { class: "wide" }, h("table", {}, h("thead", {}, h("tr", {}, heads)), body));
  return card("designs", "All designs", filter, table, h("footer", {}, count, more));
}
