import { max, range, sum } from "d3-array";
import { scaleLinear } from "d3-scale";
import { plural } from "../../../base/text.ts";
import { formatEnergy, formatPower, formatTime } from "../../../base/units.ts";
import type { Span } from "../../../traces/timeline.ts";
import { leftMargin, MARGIN } from "../chart/frame.ts";
import { drawAxis } from "../chart/labels.ts";
import { addTooltip, type Child, h, penOf } from "../dom.ts";
import { sightOf, type Viewer, watch } from "../interaction.ts";
import { focusOf } from "../selection.ts";
import type { ShownRun } from "../shown-run.ts";
import { binSpan, rateOf } from "./binned.ts";
import { card, describeRange, note } from "./widgets.ts";

const [TOP, HEIGHT, BOTTOM] = [8, 130, 24];

/** The power of the selection's hosts, or of all, over time. */
export function powerCard(viewer: Viewer, shown: ShownRun): Child {
  const { power, duration, ranks } = shown.timeline;
  if (!power || duration === 0) return undefined;
  const { hosts, energy } = power;
  const canvas = h("canvas", {
    role: "img",
    "aria-label": "Power over time",
    style: `height: ${TOP + HEIGHT + BOTTOM}px`,
  });
  const about = note();
  const whole = { from: 0, to: duration };
  const bins = range(energy.count).map((bin) => binSpan(energy, bin, duration));
  const plotWidth = () => canvas.clientWidth - leftMargin(canvas) - MARGIN.right;
  let watts: number[] = [];

  function draw(): void {
    const { theme, range: chosen = whole } = sightOf(viewer);
    const [pen, width] = [penOf(canvas), plotWidth()];
    const x = scaleLinear([0, duration], [0, width]);
    const y = scaleLinear([0, max(watts) || 1], [0, -HEIGHT]).nice(4);
    pen.translate(leftMargin(canvas), TOP + HEIGHT);
    drawAxis(pen, whole, width, theme, 1);
    pen.textAlign = "right";
    for (const tick of y.ticks(4)) {
      pen.fillStyle = theme.rule;
      pen.fillRect(0, Math.round(y(tick)), width, 1);
      pen.fillStyle = theme.muted;
      pen.fillText(formatPower(tick), -8, y(tick));
    }
    const line = new Path2D();
    for (const [i, { from, to }] of bins.entries()) for (const time of [from, to]) line.lineTo(x(time), y(watts[i]));
    pen.fillStyle = pen.strokeStyle = theme.accent;
    pen.lineWidth = 1.5;
    pen.stroke(line);
    line.lineTo(width, 0);
    line.lineTo(0, 0);
    pen.clip(line);
    pen.globalAlpha = 0.2;
    pen.fillRect(x(chosen.from), -HEIGHT, x(chosen.to - chosen.from), HEIGHT);
  }

  watch(viewer, ["range", "selection", "theme"], (sight) => {
    const selected = new Set(focusOf(shown, sight.selection).ranks.map((rank) => ranks[rank].host));
    const some = range(hosts.length).filter((row) => selected.has(hosts[row]));
    const rows = some.length > 0 ? some : range(hosts.length);
    const wattsIn = (span: Span) => sum(rows, (row) => rateOf(energy, row, span, duration));
    watts = bins.map(wattsIn);
    const { from, to } = sight.range ?? whole;
    const average = wattsIn({ from, to });
    const who =
      rows.length === 1
        ? `Host ${hosts[rows[0]]}`
        : `The ${plural(rows.length, "host")} ${some.length > 0 ? "of the selection" : "with ranks"}`;
    about.textContent = `${who} used ${formatEnergy(average * (to - from))} ${describeRange(sight)}, at ${formatPower(average)} on average.`;
    draw();
  });
  new ResizeObserver(draw).observe(canvas);
  addTooltip(canvas, (x) => {
    const bin = Math.floor((((x - leftMargin(canvas)) / plotWidth()) * duration) / energy.width);
    return bins[bin] && [h("b", {}, formatPower(watts[bin])), ` at ${formatTime(bins[bin].from)}`];
  });
  return card("power", "Power", about, canvas);
}
