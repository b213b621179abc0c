import { ACTIVITIES } from "../../smpi/activity.ts";
import type { Timeline } from "../../traces/timeline.ts";
import { PALETTE } from "../palette.ts";
import { baseline, element, text } from "../svg.ts";
import { shorten, textWidth } from "../text-fit.ts";
import type { Plot } from "./layout.ts";

const LOWEST_ROW = 12;
const LONGEST_NAME = 160;
const PADDING = 8;

/** The call's name in each stretch of one call and one activity that has room for it. */
export function drawCallLabels({ callNames }: Timeline, plot: Plot): string {
  if (plot.ranksPerRow > 1 || plot.rowHeight < LOWEST_ROW) return "";
  const fontSize = plot.rowHeight >= 20 ? 11 : 9;
  const names = callNames.map((name) => shorten(name, LONGEST_NAME, fontSize));
  const widths = names.map((name) => textWidth(name, fontSize) + PADDING);

  const labels: string[] = [];
  for (const { tracks, top } of plot.rows) {
    const { ends, activities, calls } = tracks[0];
    const y = baseline(top + plot.rowHeight / 2, fontSize);
    let left = 0;
    for (let state = 0; state < ends.length; state++) {
      const call = calls[state];
      if (calls[state + 1] === call && activities[state + 1] === activities[state]) continue;
      const right = plot.x(ends[state]);
      if (right - left >= widths[call]) {
        labels.push(text(names[call], { x: (left + right) / 2, y, fill: PALETTE[ACTIVITIES[activities[state]]].ink }));
      }
      left = right;
    }
  }
  return element("g", { id: "calls", "font-size": fontSize, "text-anchor": "middle" }, labels);
}
