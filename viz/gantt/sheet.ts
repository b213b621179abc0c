// What stands around a chart in a file of its own: a heading, a legend and notes.
import { escapeXml } from "../../base/markup.ts";
import { INK, MUTED_INK, PAPER } from "../palette.ts";
import { element, picture, text } from "../svg.ts";
import { shorten } from "../text-fit.ts";

const MARGIN = 20;
const NOTE_HEIGHT = 16;

export interface Caption {
  readonly title: string;
  readonly subtitle?: string;
}

interface Contents {
  readonly caption: Caption;
  /** The chart's, with its labels. The sheet adds a margin on the left. */
  readonly width: number;
  readonly legend: (width: number) => { readonly markup: string; readonly height: number };
  /** Its markup reaches `left` and `top` pixels before its origin, and `height` below it. */
  readonly chart: { readonly markup: string; readonly left: number; readonly top: number; readonly height: number };
  readonly notes: readonly string[];
}

const at = (x: number, y: number, markup: string): string =>
  element("g", { transform: `translate(${x} ${y})` }, [markup]);

export function sheet(contents: Contents): string {
  const { caption, chart, notes } = contents;
  const width = MARGIN + contents.width;
  const textRoom = width - 2 * MARGIN;
  // Bold is about a tenth wider.
  const title = shorten(caption.title, textRoom / 1.1, 17);
  const heading = [text(title, { x: MARGIN, y: 32, "font-size": 17, "font-weight": "bold" })];
  if (caption.subtitle) {
    heading.push(text(shorten(caption.subtitle, textRoom, 12), { x: MARGIN, y: 51, "font-size": 12, fill: MUTED_INK }));
  }
  const legend = contents.legend(contents.width);
  const legendTop = caption.subtitle ? 61 : 42;
  const chartTop = legendTop + legend.height + chart.top;
  const notesTop = chartTop + chart.height;
  const height = notesTop + notes.length * NOTE_HEIGHT + 14;

  return picture(width, height, { fill: INK }, [
    element("title", {}, [escapeXml(title)]),
    element("rect", { width, height, fill: PAPER }),
    ...heading,
    at(MARGIN, legendTop, legend.markup),
    at(MARGIN + chart.left, chartTop, chart.markup),
    element(
      "g",
      { id: "notes", "font-size": 11, fill: MUTED_INK },
      notes.map((note, line) => text(note, { x: MARGIN, y: notesTop + (line + 1) * NOTE_HEIGHT })),
    ),
  ]);
}
