import { extname } from "node:path";
import { RanksimError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { describeRun, type Run } from "../traces/run.ts";

type Writer = (run: Run) => Promise<string>;

// A writer is loaded only when asked for, to keep start-up short.
const WRITERS: Readonly<Record<string, Writer>> = {
  async ".svg"(run) {
    const { ganttSvg } = await import("../viz/gantt-svg.ts");
    return ganttSvg(run.timeline, { title: run.title, subtitle: describeRun(run) });
  },
};

export function writerOf(path: string): Writer {
  const writer = WRITERS[extname(path).toLowerCase()];
  if (writer) return writer;
  throw new RanksimError("unknown-format", `cannot tell what to write to ${quote(path)}`, {
    hint: `end the name with ${Object.keys(WRITERS).join(", ")}`,
  });
}
