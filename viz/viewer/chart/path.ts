import { bisector } from "d3-array";
import type { PathSegment } from "../../../traces/analysis/critical-path.ts";
import type { PlainPen } from "../dom.ts";
import type { Frame } from "./frame.ts";

const segmentAt = bisector((segment: PathSegment) => segment.end).right;

/** Traces the critical path, with at most a piece for each pixel. Returns whether that left some out. */
export function tracePath(pen: PlainPen, frame: Frame): boolean {
  const { from, to, width, shown } = frame;
  const segments = shown.path;
  const { sources, destinations } = shown.timeline.messages;
  const pixel = (to - from) / width;
  const isDense = segmentAt(segments, to) - segmentAt(segments, from) > width / 2;
  // Below the middle of the row, where the calls' names are.
  const drop = 0.28 * frame.pitch;
  let isJoined = false;
  for (let i = segmentAt(segments, from); i < segments.length && segments[i].start < to; i++) {
    const { start, end, rank, message } = segments[i];
    const [y0, y1] = (rank >= 0 ? [rank, rank] : [sources[message], destinations[message]]).map((each) =>
      frame.y(each),
    );
    if (isDense) {
      // Joining the pieces of a dense path would only paint the chart over.
      pen.moveTo(frame.x(start), y0 + drop);
      pen.lineTo(Math.max(frame.x(end), frame.x(start) + 2), y0 + drop);
    } else {
      // Cut at the view's ends, because far-off coordinates are drawn wrongly.
      const point = (time: number) =>
        [frame.x(time), drop + y0 + ((y1 - y0) * (time - start)) / (end - start)] as const;
      pen[isJoined ? "lineTo" : "moveTo"](...point(Math.max(start, from)));
      pen.lineTo(...point(Math.min(end, to)));
      isJoined = true;
    }
    if (isDense) i = Math.max(i, segmentAt(segments, start + 2 * pixel) - 1);
  }
  return isDense;
}
