// The script of a study's report.
import { plural } from "../../../base/text.ts";
import { fill, h } from "../../viewer/dom.ts";
import { applyTheme, type ThemeName } from "../../viewer/theme.ts";
import { alikeCard, causesCard, warningsCard, winnersCard } from "./cards.ts";
import { curvesCard, scalingSeries } from "./curves.ts";
import { frontCard } from "./front.ts";
import { headline } from "./headline.ts";
import { followSelection } from "./selection.ts";
import { showStudy } from "./shown-study.ts";
import { tableCard } from "./table.ts";

function themeSwitch(): HTMLElement {
  let theme: ThemeName = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const show = (name: ThemeName) => {
    applyTheme(name);
    document.documentElement.dataset.theme = name;
    button.textContent = name === "dark" ? "Light" : "Dark";
  };
  const click = () => {
    theme = theme === "dark" ? "light" : "dark";
    show(theme);
  };
  const button = h("button", { click });
  addEventListener("beforeprint", () => show("light"));
  addEventListener("afterprint", () => show(theme));
  show(theme);
  return button;
}

const study = showStudy(JSON.parse(document.querySelector("script.study")?.textContent ?? ""));
const scaling = scalingSeries(study);
const views = h(
  "div",
  { class: "views" },
  curvesCard(study, scaling),
  frontCard(study, scaling),
  winnersCard(study),
  alikeCard(study),
  causesCard(study),
  tableCard(study),
  warningsCard(study),
);
const details = h("div", { id: "details" });
const size = `${plural(study.designs.length, "design")}, ${plural(study.designs[0].runs.length, "seed")}`;
fill(
  document.querySelector("main") as HTMLElement,
  h("header", {}, h("h1", {}, study.title), h("span", { class: "note" }, `${size} · ranksim`), themeSwitch()),
  headline(study),
  h("div", { class: "workspace" }, views, h("aside", { "aria-label": "The selected design" }, details)),
);
followSelection(study, views, details);
