import { sum } from "d3-array";
import { percent, plural } from "../../../base/text.ts";
import { formatTime } from "../../../base/units.ts";
import { download, h } from "../dom.ts";
import { type Gesture, type Sight, sightOf, type Viewer, watch } from "../interaction.ts";
import { linksNamed, nextLink, nextMatch, Search } from "../search.ts";
import type { Chart } from "./chart.ts";
import { followKeys } from "./input.ts";

function save(charts: readonly Chart[]): void {
  for (const [i, chart] of charts.entries()) {
    download(charts.length > 1 ? `gantt-${i + 1}.svg` : "gantt.svg", "image/svg+xml", chart.toSvg());
  }
}

function describeMatches({ runs, query }: Sight): string {
  if (!query) return "";
  const found = runs.map((shown) => {
    const { count, seconds } = new Search(shown, query).total();
    const { ranks, duration } = shown.timeline;
    return {
      count,
      words: `${plural(count, "match", "matches")}, ${formatTime(seconds / ranks.length)} a rank (${percent(seconds / ranks.length / duration)})`,
    };
  });
  if (sum(found, ({ count }) => count) > 0) return found.map(({ words }) => words).join(" · ");
  const links = linksNamed(runs, query).length;
  return links > 0 ? plural(links, "link") : "No match";
}

function searchBox(viewer: Viewer): HTMLElement[] {
  const { runs } = sightOf(viewer);
  const names = new Set(runs.flatMap(({ timeline }) => [...timeline.callNames, ...timeline.regionNames]));
  const box = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search calls, regions and links",
    title: [...names].filter(Boolean).slice(0, 40).join(", "),
    input: () => viewer.send({ type: "set", values: { query: box.value.trim() } }),
    keydown: ({ key }: KeyboardEvent) => {
      const { query, selection } = sightOf(viewer);
      if (key === "Escape") box.blur();
      if (key !== "Enter" || !query) return;
      const next = nextMatch(runs, query, selection) ?? nextLink(runs, query, selection);
      viewer.send({ type: "select", selection: next, reveals: true });
    },
  });
  const matches = h("output", { class: "note" });
  watch(viewer, ["query"], (sight) => {
    matches.textContent = describeMatches(sight);
  });
  followKeys(viewer, box);
  return [box, matches];
}

export function toolbar(viewer: Viewer, charts: readonly Chart[]): HTMLElement {
  const isSummary = sightOf(viewer).runs.every(({ summary }) => summary);
  const button = (label: string, name: string, gesture: Gesture) =>
    h("button", { title: name, "aria-label": name, click: () => viewer.send(gesture) }, label);
  const path = h(
    "button",
    {
      disabled: isSummary,
      click: () => viewer.send({ type: "set", values: { showsPath: !sightOf(viewer).showsPath } }),
    },
    "Critical path",
  );
  watch(viewer, ["showsPath"], ({ showsPath }) => path.setAttribute("aria-pressed", String(showsPath)));
  const choices = { own: "Point-to-point arrows", all: "All arrows", none: "No arrows" };
  const arrows = h(
    "select",
    {
      "aria-label": "Arrows",
      disabled: isSummary,
      change: () => viewer.send({ type: "set", values: { arrows: arrows.value as Sight["arrows"] } }),
    },
    Object.entries(choices).map(([value, words]) =>
      h("option", { value, selected: value === sightOf(viewer).arrows }, words),
    ),
  );
  return h(
    "div",
    { class: "toolbar" },
    h(
      "span",
      { class: "buttons" },
      h("span", {}, "Time"),
      button("−", "Zoom out", { type: "zoom", factor: 0.5 }),
      button("+", "Zoom in", { type: "zoom", factor: 2 }),
    ),
    h(
      "span",
      { class: "buttons" },
      h("span", {}, "Rows"),
      button("−", "More rows", { type: "zoomRows", factor: 0.5 }),
      button("+", "Taller rows", { type: "zoomRows", factor: 2 }),
    ),
    button("Whole run", "Whole run", { type: "reset" }),
    path,
    arrows,
    searchBox(viewer),
    h("button", { class: "last", click: () => save(charts) }, "Save as SVG"),
  );
}
