import { formatCount, plural } from "../../base/text.ts";
import type { MessageLog } from "../../traces/timeline.ts";
import { dither } from "../dither.ts";
import { INK, MUTED_INK } from "../palette.ts";
import { element } from "../svg.ts";
import { type Arrow, drawArrows, type Kind } from "./arrows.ts";
import type { Layer, Plot } from "./layout.ts";

/** Arrows hide the states once there is less of the plot than this, in square pixels, for each pixel of their length. */
const AREA_PER_LENGTH = 14;
/** A thinner sample would no longer show the pattern. */
const SMALLEST_SAMPLE = 0.25;

const OWN: Kind = { id: "own-messages", noun: "point-to-point message", colour: INK, thickness: 1.1, head: 6.5 };
const COLLECTIVE: Kind = {
  id: "collective-messages",
  noun: "collective message",
  colour: MUTED_INK,
  thickness: 0.65,
  head: 4.5,
};

function arrowOf({ sources, destinations, departed, arrived }: MessageLog, message: number, plot: Plot): Arrow {
  const from = plot.y(sources[message]);
  const to = plot.y(destinations[message]);
  // Off the middle of the row, where the calls' names are.
  const inset = plot.rowHeight / 5;
  return [
    plot.x(departed[message]),
    from + (to >= from ? inset : -inset),
    plot.x(arrived[message]),
    to + (to > from ? -inset : inset),
  ];
}

/** The arrows that can be read, and the kinds of message among them. The program's own have first claim on the room. */
export function drawMessages(log: MessageLog, plot: Plot): Layer & { readonly kinds: readonly Kind[] } {
  const own: number[] = [];
  const collective: number[] = [];
  let lost = 0;
  for (let message = 0; message < log.count; message++) {
    if (Number.isNaN(log.departed[message] + log.arrived[message])) {
      lost++;
      continue;
    }
    (log.collectives[message] < 0 ? own : collective).push(message);
  }

  const scale = Math.min(1, 0.45 + plot.pitch / 55);
  // Short arrows crowd into the space between two rows, so each counts as if it were this long.
  const shortest = plot.pitch + 20;
  const groups: string[] = [];
  const notes: string[] = [];
  const kinds: Kind[] = [];
  let room = (plot.width * plot.height) / AREA_PER_LENGTH;

  const draw = (kind: Kind, messages: readonly number[]) => {
    if (messages.length === 0) return;
    let length = 0;
    for (const message of messages) {
      const [x0, y0, x1, y1] = arrowOf(log, message, plot);
      length += Math.max(shortest, Math.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2));
    }
    const share = room / length;
    const drawn = share < SMALLEST_SAMPLE ? [] : messages.filter((_, place) => dither(place) < share);
    const all = plural(messages.length, kind.noun);
    if (drawn.length === 0) {
      notes.push(`Too many arrows to read: ${all} not drawn.`);
      return;
    }
    if (drawn.length < messages.length) {
      notes.push(`Too many arrows to read: an even sample of ${formatCount(drawn.length)} of the ${all} is drawn.`);
    }
    room -= length;
    kinds.push(kind);
    const arrows = drawn.map((message) => arrowOf(log, message, plot));
    groups.unshift(element("g", { id: kind.id }, drawArrows(arrows, kind, scale)));
  };

  const arrivals = own.length + collective.length;
  if (plot.ranksPerRow === 1) {
    draw(OWN, own);
    draw(COLLECTIVE, collective);
  } else if (arrivals > 0) {
    notes.push(`Merged rows have no arrows: ${plural(arrivals, "message")} not drawn.`);
  }
  if (lost > 0) notes.push(`Not drawn: ${plural(lost, "message")} that never arrived.`);
  return { markup: groups.join("\n"), notes, kinds };
}
