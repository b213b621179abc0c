// The selected design: its figures, and the command that repeats a run of it.
import { sum } from "d3-array";
import { formatCount, percent } from "../../../base/text.ts";
import { formatEnergy, formatTime } from "../../../base/units.ts";
import { formatEstimate, formatPrice } from "../../../studies/judged.ts";
import { commandOf } from "../../../studies/results.ts";
import { formatRange } from "../../../traces/run.ts";
import { type Child, fill, h } from "../../viewer/dom.ts";
import { rangeReasons } from "../../viewer/panels/range.ts";
import { facts, note } from "../../viewer/panels/widgets.ts";
import type { ShownDesign } from "../contents.ts";
import { ENDINGS, labelOf, placed, type ShownStudy } from "./shown-study.ts";
import { causesOf, key, pricesOf, stack, tagsOf } from "./widgets.ts";

function copyButton(code: HTMLElement): HTMLElement {
  const click = async () => {
    try {
      await navigator.clipboard.writeText(code.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      // A page that is served without TLS has no clipboard.
      getSelection()?.selectAllChildren(code);
      button.textContent = "Press Ctrl+C";
    }
  };
  const button = h("button", { click, "aria-live": "polite" }, "Copy");
  return button;
}

function repeating({ folder, paths }: ShownStudy, { job, runs }: ShownDesign): Child {
  const holder = h("div", { class: "repeat" });
  const ending = (run: (typeof runs)[number]) =>
    run.simulatedTime === undefined ? ENDINGS[run.status] : formatTime(run.simulatedTime);
  const show = (index: number) => {
    const { seed, error, files } = runs[index];
    const command = commandOf({ ...job, options: { ...job.options, seed } }, (path) => paths[path]);
    // A line breaks between two flags, and not at a hyphen.
    const flags = command.split(/ (?=-)/).map((flag, i) => [i > 0 && " ", h("span", {}, flag)]);
    const code = h("code", { class: "source", id: "command" }, flags);
    fill(
      holder,
      error && h("div", { class: "caveat error" }, placed(error), error.hint && note(error.hint)),
      h(
        "footer",
        {},
        note("Run this in ", h("span", { id: "folder" }, folder), ", and open run.html."),
        copyButton(code),
      ),
      code,
      files && note("What this run printed or wrote is in ", h("span", { id: "files" }, files), "."),
    );
  };
  const first = Math.max(
    0,
    runs.findIndex(({ status }) => status !== "finished"),
  );
  const options = runs.map((run, i) => h("option", { selected: i === first }, `Seed ${run.seed}: ${ending(run)}`));
  const seeds: HTMLSelectElement = h(
    "select",
    { "aria-label": "Run", change: () => show(seeds.selectedIndex) },
    options,
  );
  show(first);
  return [h("h3", {}, "Repeat a run, with its Gantt chart"), runs.length > 1 && seeds, holder];
}

export function detailsOf(study: ShownStudy, design: ShownDesign, close: () => void): Child {
  const { ranks, hardware, time, range, price, energy, repeats } = design;
  const [causes, prices] = [causesOf(design), pricesOf(design)];
  const whole = sum(causes, ({ amount }) => amount);
  return [
    h("header", {}, h("h2", {}, labelOf(study, design)), h("button", { "aria-label": "Close", click: close }, "×")),
    h("p", {}, tagsOf(study, design)),
    facts([
      time && ["Time", formatEstimate(time)],
      time && repeats > 1 && ["Runs", `${formatCount(repeats)} of ${formatTime(time.mean / repeats)}`],
      range && ["Likely", formatRange(range)],
      price !== undefined && ["Price", formatPrice(price)],
      energy !== undefined && ["Energy", formatEnergy(energy)],
      ["Ranks", formatCount(ranks)],
      ["Hosts", formatCount(hardware.hosts)],
      ...(hardware.gpus ? [["GPUs", formatCount(hardware.gpus)] as [string, string]] : []),
      ["Links", formatCount(hardware.links)],
      ["Switches", formatCount(hardware.switches)],
    ]),
    rangeReasons(design, false),
    repeating(study, design),
    causes.length > 0 && [
      h("h3", {}, design.phases ? "The average GPU's step" : "Critical path of the first run"),
      stack(causes),
      key(causes, (part) => percent(part / whole)),
    ],
    time && prices.length > 0 && [h("h3", {}, "Price"), stack(prices), key(prices, formatPrice)],
  ];
}
