// One design is selected at a time. Any element with `data-design` selects it, and shows that it is.
import { least } from "d3-array";
import { clamp } from "../../../base/numbers.ts";
import { addTooltip, fill, h } from "../../viewer/dom.ts";
import { detailsOf } from "./details.ts";
import type { ShownStudy } from "./shown-study.ts";
import { summaryOf } from "./widgets.ts";

const STEPS: Readonly<Record<string, number>> = {
  ArrowRight: 1,
  ArrowDown: 1,
  ArrowLeft: -1,
  ArrowUp: -1,
  Home: -Infinity,
  End: Infinity,
};

const choiceAt = (target: EventTarget | null) => (target as Element | null)?.closest<HTMLElement>("[data-design]");

/** Of the points whose halos lie under the pointer, the nearest: they overlap, and the top one may not be meant. */
function pointAt(x: number, y: number): HTMLElement | undefined {
  const points = document.elementsFromPoint(x, y).flatMap((each) => (each.matches(".halo") && choiceAt(each)) || []);
  return least(points, (point: HTMLElement) => {
    const { left, top, width, height } = point.getBoundingClientRect();
    return Math.hypot(left + width / 2 - x, top + height / 2 - y);
  });
}

const choicesIn = (group: Element) => [...group.querySelectorAll<HTMLElement>("[data-design]")];

export function followSelection(study: ShownStudy, views: HTMLElement, panel: HTMLElement): void {
  let selected = study.ranked[0];
  const designOf = (choice: HTMLElement) => study.designs[Number(choice.dataset.design)];
  const details = panel.appendChild(h("div", { id: "details" }));
  const close = () => panel.classList.remove("raised");

  // A chart or a table is one stop of the Tab key, and the arrows move within it.
  function mark(): void {
    for (const old of views.querySelectorAll('[aria-current], [data-design][tabindex="0"]')) {
      old.removeAttribute("aria-current");
      old.setAttribute("tabindex", "-1");
    }
    for (const group of views.querySelectorAll(".choices")) {
      const own = group.querySelector(`[data-design="${selected.id}"]`);
      own?.setAttribute("aria-current", "true");
      (own ?? group.querySelector("[data-design]"))?.setAttribute("tabindex", "0");
    }
  }

  function select(choice: HTMLElement | null | undefined): void {
    if (!choice) return;
    panel.classList.add("raised");
    if (designOf(choice) === selected) return;
    selected = designOf(choice);
    fill(details, detailsOf(study, selected, close));
    mark();
  }

  views.addEventListener("drawn", mark);
  views.addEventListener("click", (event) => select(pointAt(event.clientX, event.clientY) ?? choiceAt(event.target)));
  views.addEventListener("keydown", (event) => {
    const choice = choiceAt(event.target);
    const step = event.key === "Enter" || event.key === " " ? 0 : STEPS[event.key];
    if (!choice || step === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    const all = choicesIn(choice.closest(".choices") as Element);
    const next = all[clamp(all.indexOf(choice) + step, 0, all.length - 1)];
    next.focus();
    select(next);
  });
  addEventListener("keydown", ({ key }) => key === "Escape" && close());
  addTooltip(views, (x, y) => {
    const { left, top } = views.getBoundingClientRect();
    const point = pointAt(left + x, top + y);
    return point && summaryOf(designOf(point));
  });
  fill(details, detailsOf(study, selected, close));
  mark();
}
