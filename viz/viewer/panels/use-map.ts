// How busy each of some resources was over time: a table that can be sorted and searched, a page at a time.
import { max, range } from "d3-array";
import { formatCount } from "../../../base/text.ts";
import { formatTime } from "../../../base/units.ts";
import type { Binned } from "../../../models/bins.ts";
import type { Span } from "../../../traces/timeline.ts";
import { timeAxis } from "../../time-axis.ts";
import { addTooltip, type Child, fill, h, type Pen } from "../dom.ts";
import { type Sight, sightOf, type Viewer, watch } from "../interaction.ts";
import type { Selection } from "../selection.ts";
import type { Theme } from "../theme.ts";
import { binSpan, rateOf } from "./binned.ts";
import { linkTo, note } from "./widgets.ts";

const PAGE_ROWS = 20;

export interface Column {
  readonly heading: string;
  readonly amountOf: (row: number) => number;
  readonly format: (amount: number, row: number) => string;
}

export interface Resources {
  /** Such as "link". */
  readonly noun: string;
  readonly names: readonly string[];
  /** Busy seconds, with a row for each name. */
  readonly busy: Binned;
  readonly formatUse: Column["format"];
  /** The figures of the whole run, which stand after the use. */
  readonly figures: readonly Column[];
  /** The columns that rank the rows until the reader picks one. Each breaks the ties of those before it. */
  readonly ranking: readonly Column[];
  readonly selectionOf: (row: number) => Selection;
  readonly selectedRows: (sight: Sight) => readonly number[];
}

function axis(duration: number): HTMLElement {
  const element = h("div", { class: "ticks" });
  new ResizeObserver(() => {
    const width = element.clientWidth;
    if (width === 0) return;
    const { unit, ticks } = timeAxis(0, duration, width);
    const labels = ticks
      .filter(({ x }) => x < width - 40)
      .map(({ x, label }) => h("span", { style: `left: ${(100 * x) / width}%` }, x === 0 ? label : `${label} ${unit}`));
    fill(element, labels);
  }).observe(element);
  return element;
}

/** A row's use over time. The canvas has a pixel for each bin, and the style sheet stretches it to any width. */
function strip({ names, busy, formatUse }: Resources, row: number, duration: number, theme: Theme, chosen?: Span) {
  const share = (seconds: number) => `${(100 * Math.max(0, seconds)) / duration}%`;
  const style = `width: ${share(busy.count * busy.width)}`;
  const canvas = h("canvas", { width: String(busy.count), height: "1", style });
  const pen = canvas.getContext("2d") as Pen;
  const useIn = (span: Span) => rateOf(busy, row, span, duration);
  for (let bin = 0; bin < busy.count; bin++) {
    const use = useIn(binSpan(busy, bin, duration));
    pen.fillStyle = use > 0 ? theme.heat(use) : theme.page;
    pen.fillRect(bin, 0, 1, 1);
  }
  const veils = chosen && [`left: 0; width: ${share(chosen.from)}`, `right: 0; width: ${share(duration - chosen.to)}`];
  const element = h(
    "div",
    { class: "strip" },
    canvas,
    veils?.map((style) => h("i", { style })),
  );
  addTooltip(element, (x) => {
    const span = binSpan(busy, Math.floor((x / canvas.clientWidth) * busy.count), duration);
    const when = `from ${formatTime(span.from)} to ${formatTime(span.to)}`;
    return [h("b", {}, names[row]), h("div", {}, `${formatUse(useIn(span), row)} used ${when}`)];
  });
  return element;
}

export function useMap(viewer: Viewer, duration: number, resources: Resources): Child {
  const { noun, names, busy, figures, ranking, selectionOf, selectedRows } = resources;
  let uses: number[] = [];
  const used: Column = { heading: "used", amountOf: (row) => uses[row], format: resources.formatUse };
  const columns = [used, ...figures];
  let sortedBy = ranking[0] ?? used;
  let isAscending = false;
  /** The rows that pass the filter, in their order. */
  let rows: number[] = [];
  let page = 0;

  function arrange(): void {
    const wanted = filter.value.trim().toLowerCase();
    const keys = [sortedBy, ...ranking, used];
    rows = range(names.length).filter((row) => names[row].toLowerCase().includes(wanted));
    rows.sort((a, b) => keys.reduce((order, { amountOf }) => order || amountOf(b) - amountOf(a), 0));
    if (isAscending) rows.reverse();
    page = 0;
  }

  function draw(): void {
    const sight = sightOf(viewer);
    const selected = selectedRows(sight);
    const first = page * PAGE_ROWS;
    const end = Math.min(rows.length, first + PAGE_ROWS);
    const focused = [...body.querySelectorAll("button")].indexOf(document.activeElement as HTMLButtonElement);
    const lines = rows.slice(first, end).map((row) => {
      const cells = [
        linkTo(viewer, selectionOf(row), names[row]),
        strip(resources, row, duration, sight.theme, sight.range),
        ...columns.map(({ amountOf, format }) => (amountOf(row) > 0 ? format(amountOf(row), row) : "–")),
      ];
      const click = ({ target }: Event) => {
        if (!(target instanceof HTMLButtonElement)) viewer.send({ type: "select", selection: selectionOf(row) });
      };
      return h(
        "tr",
        { class: selected.includes(row) && "selected", click },
        cells.map((cell) => h("td", {}, cell)),
      );
    });
    fill(body, lines);
    // Whoever selects a row by the keyboard keeps their place.
    body.querySelectorAll("button")[focused]?.focus({ preventScroll: true });
    for (const [i, heading] of headings.entries()) {
      heading.setAttribute("aria-sort", columns[i] !== sortedBy ? "none" : isAscending ? "ascending" : "descending");
    }
    position.textContent =
      rows.length > 0 ? `${formatCount(first + 1)} to ${formatCount(end)} of ${formatCount(rows.length)}` : "No match";
    previous.disabled = page === 0;
    next.disabled = end === rows.length;
  }

  const drawAfter = (change: () => void) => () => {
    change();
    draw();
  };
  const filter = h("input", {
    type: "search",
    placeholder: `Find a ${noun}`,
    "aria-label": `Find a ${noun}`,
    input: drawAfter(arrange),
  });
  const previous = h("button", { click: drawAfter(() => page--) }, "Previous");
  const next = h("button", { click: drawAfter(() => page++) }, "Next");
  const position = note();
  const headings = columns.map((column) => {
    const click = drawAfter(() => {
      isAscending = column === sortedBy && !isAscending;
      sortedBy = column;
      arrange();
    });
    return h("th", { scope: "col" }, h("button", { class: "link", title: "Sort by this", click }, column.heading));
  });
  const body = h("tbody");

  watch(viewer, ["range"], (sight) => {
    uses = names.map((_, row) => rateOf(busy, row, sight.range ?? { from: 0, to: duration }, duration));
    arrange();
  });
  // What is selected elsewhere is brought into the table's view.
  watch(viewer, ["range", "selection"], (sight) => {
    const selected = selectedRows(sight);
    if (selected.length === 0) return;
    const placeFrom = (first: number) => rows.findIndex((row, place) => place >= first && selected.includes(row));
    if (placeFrom(0) < 0) {
      filter.value = "";
      arrange();
    }
    const isInView = Math.floor(placeFrom(page * PAGE_ROWS) / PAGE_ROWS) === page;
    if (!isInView) page = Math.floor(placeFrom(0) / PAGE_ROWS);
  });
  watch(viewer, ["range", "selection", "theme"], draw);

  const longest = max(names, (name) => name.length) ?? 0;
  const head = h("tr", {}, h("th", { scope: "col" }, noun), h("th", { scope: "col" }, axis(duration)), headings);
  return h(
    "div",
    { class: "use-map", style: `--figures: ${columns.length}; --name: ${longest + 2}ch` },
    names.length > PAGE_ROWS && h("div", { class: "pager" }, filter, position, previous, next),
    h("table", {}, h("thead", {}, head), body),
  );
}
