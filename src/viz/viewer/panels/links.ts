import { range } from "d3-array";
import { percent, plural } from "../../../base/text.ts";
import { formatBandwidth, formatTime } from "../../../base/units.ts";
import { shorten } from "../../text-fit.ts";
import { drawAxis } from "../chart/labels.ts";
import { addTooltip, type Child, h, offsetIn, penOf } from "../dom.ts";
import { sightOf, type Viewer, watch } from "../interaction.ts";
import { focusOf } from "../selection.ts";
import type { ShownRun } from "../shown-run.ts";
import { THEMES } from "../theme.ts";
import { binSpan, rateOf } from "./binned.ts";
import { card, describeRange, heatScale, note, onResize } from "./widgets.ts";

const MOST_LINKS = 20;
const [LEFT, RIGHT, TOP, PITCH] = [190, 150, 24, 18];

/** The use of the busiest links over time. */
export function linksCard(viewer: Viewer, shown: ShownRun): Child {
  const { links: log, duration } = shown.timeline;
  if (!log?.links.length || duration === 0) return undefined;
  const { links, busy } = log;
  const height = TOP + Math.min(MOST_LINKS, links.length) * PITCH;
  const canvas = h("canvas", {
    role: "img",
    "aria-label": "Use of the links over time",
    style: `height: ${height}px; cursor: pointer`,
  });
  const about = note();
  const whole = { from: 0, to: duration };
  let rows: { row: number; use: number }[] = [];
  const plotWidth = () => canvas.clientWidth - LEFT - RIGHT;

  function draw(): void {
    const sight = sightOf(viewer);
    const theme = THEMES[sight.theme];
    const [pen, width] = [penOf(canvas), plotWidth()];
    const x = (time: number) => Math.round((time / duration) * width);
    const selected = focusOf(shown, sight.selection).links;
    pen.translate(LEFT, TOP);
    drawAxis(pen, whole, width - 0.01, theme, -1);
    for (const [i, { row, use }] of rows.entries()) {
      const { link, name, bottleneckTime } = links[row];
      for (let bin = 0; bin < busy.count; bin++) {
        const span = binSpan(busy, bin, duration);
        const share = rateOf(busy, row, span, duration);
        pen.fillStyle = share > 0 ? theme.heat(share) : theme.page;
        pen.fillRect(x(span.from), i * PITCH, x(span.to) - x(span.from), PITCH - 2);
      }
      const y = (i + 0.5) * PITCH - 1;
      pen.fillStyle = pen.strokeStyle = selected.includes(link) ? theme.accent : theme.ink;
      pen.lineWidth = 2;
      if (selected.includes(link)) pen.strokeRect(0, i * PITCH, width, PITCH - 2);
      pen.textAlign = "left";
      pen.fillText(shorten(name, LEFT - 10, 12), -LEFT, y, LEFT - 10);
      pen.textAlign = "right";
      pen.fillText(percent(use), width + 64, y);
      pen.fillText(formatTime(bottleneckTime), width + RIGHT, y);
    }
    pen.fillStyle = theme.muted;
    pen.fillText("used", width + 64, -14);
    pen.fillText("bottleneck", width + RIGHT, -14);
    if (!sight.range) return;
    pen.fillStyle = theme.paper;
    pen.globalAlpha = 0.7;
    pen.fillRect(0, 0, x(sight.range.from), height);
    pen.fillRect(x(sight.range.to), 0, width - x(sight.range.to), height);
  }

  watch(viewer, ["range", "selection", "theme"], (sight) => {
    const all = range(links.length).map((row) => ({ row, use: rateOf(busy, row, sight.range ?? whole, duration) }));
    all.sort((a, b) => b.use - a.use);
    const selected = focusOf(shown, sight.selection).links;
    const extra = all
      .slice(MOST_LINKS)
      .filter(({ row }) => selected.includes(links[row].link))
      .slice(0, 4);
    rows = [...all.slice(0, MOST_LINKS - extra.length), ...extra];
    const which =
      links.length > MOST_LINKS
        ? `The ${MOST_LINKS} busiest of ${plural(links.length, "link")}`
        : "The links that carried anything";
    about.textContent = `${which}, ${describeRange(sight)}. “Bottleneck” is how long, in the whole run, the link set a message's rate.`;
    draw();
  });
  onResize(canvas, draw);
  const rowAt = (y: number): number | undefined => rows[Math.floor((y - TOP) / PITCH)]?.row;
  addTooltip(canvas, (x, y) => {
    const row = rowAt(y);
    if (row === undefined) return undefined;
    const share = (x - LEFT) / plotWidth();
    const span = share >= 0 && share < 1 ? binSpan(busy, Math.floor((share * duration) / busy.width), duration) : whole;
    const use = `${percent(rateOf(busy, row, span, duration))} of ${formatBandwidth(links[row].bandwidth)}`;
    return [
      h("b", {}, links[row].name),
      h("div", {}, `${use} from ${formatTime(span.from)} to ${formatTime(span.to)}`),
    ];
  });
  canvas.addEventListener("click", (event) => {
    const row = rowAt(offsetIn(canvas, event)[1]);
    viewer.send({
      type: "select",
      selection: row === undefined ? undefined : { shown, kind: "links", links: [links[row].link] },
    });
  });
  return card("links", "Links over time", about, canvas, heatScale("idle", "full"));
}
