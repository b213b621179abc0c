import { max } from "d3-array";
import { plural } from "../../../base/text.ts";
import { formatSize } from "../../../base/units.ts";
import { type Traffic, trafficOf } from "../../../traces/analysis/traffic.ts";
import { addTooltip, type Child, fill, h, offsetIn, penOf } from "../dom.ts";
import { sightOf, type Viewer, watch } from "../interaction.ts";
import { focusOf, type Selection } from "../selection.ts";
import type { ShownRun } from "../shown-run.ts";
import { titleOf } from "./tooltip.ts";
import { card, describeRange, heatScale, note } from "./widgets.ts";

const [LEFT, TOP] = [52, 36];

/** Who sent how much to whom. */
export function matrixCard(viewer: Viewer, shown: ShownRun): Child {
  const { timeline, summary, analysis } = shown;
  if (analysis.messages.count === 0) return undefined;
  const canvas = h("canvas", { class: "matrix", role: "img", "aria-label": "Communication matrix" });
  const [about, scale] = [note(), h("div")];
  let traffic: Traffic;
  // With empty messages only, as in barriers, their number is what there is to show.
  const weights = () => (analysis.messages.bytes > 0 ? traffic.bytes : traffic.counts);
  const side = () => (canvas.clientWidth - LEFT - 2) / traffic.size;
  const group = (cell: number) => ({
    first: cell * traffic.step,
    end: Math.min(timeline.ranks.length, (cell + 1) * traffic.step),
  });

  function draw(): void {
    const { theme, selection } = sightOf(viewer);
    const { size, step, counts } = traffic;
    const [pen, cell, values] = [penOf(canvas), side(), weights()];
    const most = max(values) || 1;
    const edge = (i: number) => Math.round(i * cell);
    const box = (row: number, column: number, inset = 0) =>
      [edge(column), edge(row), edge(column + 1) - edge(column) - inset, edge(row + 1) - edge(row) - inset] as const;
    pen.translate(LEFT, TOP);
    pen.fillStyle = theme.page;
    pen.fillRect(0, 0, edge(size), edge(size));
    for (const [i, count] of counts.entries()) {
      if (count === 0) continue;
      pen.fillStyle = theme.heat(0.15 + 0.85 * Math.sqrt(values[i] / most));
      pen.fillRect(...box(Math.floor(i / size), i % size, cell > 8 ? 1 : 0));
    }
    pen.fillStyle = theme.muted;
    for (let i = 0; i < size; i += 2 ** Math.max(0, Math.ceil(Math.log2(34 / cell)))) {
      const { label } = timeline.ranks[i * step];
      pen.textAlign = "center";
      pen.fillText(label, (i + 0.5) * cell, -9);
      pen.textAlign = "right";
      pen.fillText(label, -6, (i + 0.5) * cell);
    }
    pen.textAlign = "center";
    pen.fillText("receiver", edge(size) / 2, -28);
    pen.strokeStyle = theme.accent;
    pen.lineWidth = 2;
    const cells = focusOf(shown, selection).ranks.map((rank) => Math.floor(rank / step));
    if (cells.length > 0 && (selection?.kind === "pair" || selection?.kind === "message")) {
      pen.strokeRect(...box(cells[0], cells[cells.length - 1]));
    } else {
      pen.lineWidth = 1;
      for (const row of new Set(cells)) pen.strokeRect(0, edge(row), edge(size), cell);
    }
    pen.rotate(-Math.PI / 2);
    pen.fillText("sender", -edge(size) / 2, -LEFT + 7);
  }

  function cellAt(x: number, y: number) {
    const [row, column] = [y - TOP, x - LEFT].map((at) => Math.floor(at / side()));
    if (Math.min(row, column) < 0 || Math.max(row, column) >= traffic.size) return undefined;
    const pair: Selection = { shown, kind: "pair", sources: group(row), destinations: group(column) };
    return { pair, place: row * traffic.size + column };
  }

  watch(viewer, ["range"], (sight) => {
    traffic = summary?.traffic ?? trafficOf(timeline, sight.range?.from, sight.range?.to);
    const merged = traffic.step > 1 ? ` Each cell joins ${traffic.step} by ${traffic.step} ranks.` : "";
    about.textContent = `What was sent ${summary ? "over the whole run" : describeRange(sight)}, collectives included.${merged}`;
    const most = max(weights()) ?? 0;
    const top = analysis.messages.bytes > 0 ? formatSize(most) : plural(most, "message");
    const isEmpty = traffic.counts.every((count) => count === 0);
    fill(scale, isEmpty ? note("No message was sent in this range.") : heatScale("0", `${top}, by square root`));
  });
  watch(viewer, ["range", "selection", "theme"], draw);
  new ResizeObserver(draw).observe(canvas);
  addTooltip(canvas, (x, y) => {
    const cell = cellAt(x, y);
    if (!cell) return undefined;
    const amount = `${formatSize(traffic.bytes[cell.place])} in ${plural(traffic.counts[cell.place], "message")}`;
    return [h("b", {}, titleOf(cell.pair)), h("div", {}, amount)];
  });
  canvas.addEventListener("click", (event) => {
    viewer.send({ type: "select", selection: cellAt(...offsetIn(canvas, event))?.pair });
  });
  return card("matrix", "Communication matrix", about, canvas, scale);
}
