import { extname } from "node:path";
import { RanksimError } from "../base/errors.ts";
import { plural, quote } from "../base/text.ts";
import { formatTime } from "../base/units.ts";
import type { Result } from "../simulation/result.ts";
import type { Timeline } from "../traces/timeline.ts";

type Writer = (timeline: Timeline, result: Result, title: string) => Promise<string>;

// A writer is loaded only when asked for, to keep start-up short.
const WRITERS: Readonly<Record<string, Writer>> = {
  async ".svg"(timeline, { status, ranks, platform, simulatedTime }, title) {
    const { ganttSvg } = await import("../viz/gantt-svg.ts");
    const ending = { finished: "", deadlock: "deadlock at ", failed: "failed at " }[status];
    const subtitle = `${plural(ranks.length, "rank")} on ${platform}: ${ending}${formatTime(simulatedTime)}`;
    return ganttSvg(timeline, { title, subtitle });
  },
};

export function writerOf(path: string): Writer {
  const writer = WRITERS[extname(path).toLowerCase()];
  if (writer) return writer;
  throw new RanksimError("unknown-format", `cannot tell what to write to ${quote(path)}`, {
    hint: `end the name with ${Object.keys(WRITERS).join(", ")}`,
  });
}
