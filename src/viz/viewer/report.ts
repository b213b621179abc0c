import { createActor } from "xstate";
import { Chart } from "./chart/chart.ts";
import { toolbar } from "./chart/toolbar.ts";
import { type Child, h } from "./dom.ts";
import { interaction, sightOf, type Viewer, watch } from "./interaction.ts";
import { causeCards, differenceCards } from "./panels/causes.ts";
import { detailsPanel } from "./panels/details.ts";
import { headline } from "./panels/headline.ts";
import { linksCard } from "./panels/links.ts";
import { platformCard } from "./panels/platform.ts";
import { powerCard } from "./panels/power.ts";
import { storageCard } from "./panels/storage.ts";
import { note } from "./panels/widgets.ts";
import type { ShownRun } from "./shown-run.ts";
import { applyTheme } from "./theme.ts";

function themeSwitch(viewer: Viewer): HTMLElement {
  const other = () => (sightOf(viewer).theme === "dark" ? "light" : "dark");
  const button = h("button", { click: () => viewer.send({ type: "set", values: { theme: other() } }) });
  watch(viewer, ["theme"], ({ theme }) => {
    applyTheme(theme);
    button.textContent = other() === "dark" ? "Dark" : "Light";
  });
  return button;
}

function provenance({ run: { title, version, seed, options = {} } }: ShownRun): Child {
  const settings = Object.entries(options).map(([key, value]) => `, ${key}:${value}`);
  return version && note(`${title}: simulated by ranksim ${version} with seed ${seed}`, settings);
}

/** The whole page, for one run or for two side by side. */
export function report(runs: readonly ShownRun[]): Child {
  const theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const viewer = createActor(interaction, { input: { runs, theme } }).start();
  const [first, second] = runs;
  const titles = runs.map(({ run }, i) => second && `${i === 0 ? "First" : "Second"}: ${run.title}`);
  const charts = runs.map((_, i) => [titles[i] && h("h3", {}, titles[i]), new Chart(viewer, i).element]);
  const views = h(
    "div",
    { class: "views" },
    h("section", { class: "card", id: "timeline" }, toolbar(viewer), charts),
    second
      ? differenceCards(first, second)
      : [causeCards, storageCard, linksCard, powerCard, platformCard].map((cards) => cards(viewer, first)),
  );
  return [
    h(
      "header",
      {},
      h("h1", {}, runs.map(({ run }) => run.title).join(" against ")),
      h("span", { class: "note" }, "ranksim"),
      themeSwitch(viewer),
    ),
    runs.map((shown, i) => headline(viewer, shown, sightOf(viewer).whole.to, titles[i])),
    h("div", { class: "workspace" }, views, detailsPanel(viewer)),
    h("footer", {}, runs.map(provenance)),
  ];
}
