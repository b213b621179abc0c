// The measured times of a recorded .rtrace, in seconds from its earliest one.
import { RanksimError } from "../../base/errors.ts";
import type { Files } from "../../base/files.ts";
import { LIMITS } from "../../base/limits.ts";
import { plural } from "../../base/text.ts";
import { regionKey } from "../../smpi/calls/observers.ts";
import { Cursor } from "../rtrace/fields.ts";
import { TYPE_LINES } from "../rtrace/type-lines.ts";
import { scanLines } from "../text/scan.ts";
import { UNKNOWN_HOST } from "../timeline.ts";

/** The actions that stand for no call. */
const NOTES = new Set([
  "rtrace",
  "end",
  "speed",
  "timed",
  "caveat",
  "missing",
  "loose",
  "group",
  ...Object.keys(TYPE_LINES),
]);

/** A computation, or the calls between two. */
export interface Stretch {
  /** "compute", "sleep", or the last of the calls. */
  call: string;
  readonly region: string;
  /** Its first line. */
  readonly line: number;
  start: number;
  end: number;
}

export interface RankTimes {
  readonly host: string;
  /** Each starts where the one before ends. */
  readonly stretches: readonly Stretch[];
}

class RankReader {
  host = UNKNOWN_HOST;
  readonly stretches: Stretch[] = [];
  private readonly names = new Map<number, string>();
  private readonly regions = [""];
  /** Since the last computation: the calls, and the regions that were both entered and left. */
  private calls: Pick<Stretch, "call" | "region"> | undefined = undefined;
  private entered: string | undefined = undefined;

  take(c: Cursor, action: string, line: number): void {
    const region = this.regions.at(-1) as string;
    if (action === "compute") {
      if (c.count === 3) this.compute(c, line, region);
    } else if (action === "sleep" && !this.calls && this.stretches.length > 0) {
      this.sleep(c.amount("a number of seconds"), line);
    } else if (action === "host") {
      this.host = c.text("a host's name");
    } else if (action === "name") {
      this.names.set(c.integer("a name's number"), c.text("a name"));
    } else if (action === "enter") {
      this.entered = c.known(this.names, "a name");
      this.regions.push(regionKey(region, this.entered));
    } else if (action === "leave") {
      if (this.regions.length > 1) this.regions.pop();
      // A call that cannot be replayed leaves an empty region of its name.
      const call = this.entered?.toLowerCase().replace(/^mpi_/, "");
      if (call !== undefined) this.calls ??= { call, region: this.regions.at(-1) as string };
    } else if (!NOTES.has(action)) {
      this.calls = { call: action, region };
    }
  }

  /** The measured times of a computation take in the sleep that follows it. */
  private sleep(seconds: number, line: number): void {
    const last = this.stretches.at(-1) as Stretch;
    const start = Math.max(last.start, last.end - seconds * 1e9);
    this.stretches.push({ ...last, call: "sleep", line, start });
    last.end = start;
  }

  private compute(c: Cursor, line: number, region: string): void {
    c.next++;
    const [start, end] = [c.amount("a start time"), c.amount("an end time")];
    const last = this.stretches.at(-1);
    if (end < start || (last && start < last.end)) {
      throw c.error("bad-trace-field", `the measured times of rank ${c.rank} go backwards`);
    }
    if (last && (this.calls || start > last.end)) {
      this.stretches.push({
        call: "unrecorded",
        region,
        ...this.calls,
        line: last.line + 1,
        start: last.end,
        end: start,
      });
    }
    this.stretches.push({ call: "compute", region, line, start, end });
    this.calls = this.entered = undefined;
  }
}

/** The trace must be one that replays. */
export function readTimes(path: string, files: Files, ranks: number): RankTimes[] {
  const readers = Array.from({ length: ranks }, () => new RankReader());
  // Making a string of each line's action would cost more than the rest, so those that have come are kept by their ends.
  const actions = new Map<number, string[]>();
  const c = new Cursor();
  let line = 0;
  c.reader = { here: () => ({ file: path, line }) };
  for (line of scanLines(files, path, c, false)) {
    if (line > LIMITS.savedEvents) {
      const message = `a measured timeline is drawn from at most ${plural(LIMITS.savedEvents, "line")}`;
      throw new RanksimError("too-large", message, { at: { file: path }, hint: "record fewer iterations" });
    }
    c.next = 0;
    const known = actions.get(c.actionLow) ?? [];
    const action = known.find(c.actionIs) ?? c.words()[1] ?? "";
    if (!known.includes(action)) actions.set(c.actionLow, [...known, action]);
    readers[c.rank]?.take(c, action, line);
  }
  const origin = readers.reduce((least, { stretches }) => Math.min(least, stretches[0]?.start ?? least), Infinity);
  if (origin === Infinity) throw noTimes(path);
  for (const { stretches } of readers) {
    for (const each of stretches) [each.start, each.end] = [(each.start - origin) / 1e9, (each.end - origin) / 1e9];
  }
  return readers;
}

function noTimes(file: string): RanksimError {
  return new RanksimError("not-measured", "the trace holds no measured times to draw", {
    at: { file },
    hint: "replay it with -o NAME.rsim, and view that; ranksim record and Score-P do measure times",
  });
}
