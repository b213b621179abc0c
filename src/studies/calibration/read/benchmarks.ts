// Finds the tables of osu_latency, IMB, NetPIPE and our own benchmark among whatever else a job printed.
import { type Location, RanksimError, type Warn } from "../../../base/errors.ts";
import { quote } from "../../../base/text.ts";
import { Buffer } from "../../../smpi/buffer.ts";
import { packingWork } from "../../../smpi/datatypes/cost.ts";
import { readDescription } from "../../../smpi/datatypes/description.ts";
import { checkedPoint, checkedTime, type Measurements, type Table } from "./table.ts";

const OWN_VERSION = "1";
/** What srun --label, MPICH's -prepend-rank and Open MPI's --tag-output put before a line. */
const RANK_LABEL = /^(\d+:|\[\d+\]|\[\d+,\d+\] ?<stdout>:)\s*/;
const NETPIPE_PROGRESS = /(?:^|\s)(\d+) bytes\s+\d+ times -->\s*[\d.]+ Mbps in\s+(\d+\.\d+) usec/;
const NETPIPE_ROW = /^(\d+)\s+(\d+\.\d+)\s+(\d+\.\d+)$/;
const OWN_PACKING = /^pack\s+([1-9]\d{0,9})\s+(\d+\.\d+)\s+(\S.*)$/;

/** A row's groups are the size and the one-way time in µs. Decimals tell it from a script's output or a cut line. */
const FORMATS = {
  osu_latency: { header: /^#\s*Size\s+(Avg )?Latency ?\(us\)/, row: /^(\d+)\s+(\d+\.\d\d+)(?:\s+(?:[\d.]+|Pass))*$/ },
  "IMB PingPong": { header: /^#bytes\s+#repetitions\s+t\[usec\]/, row: /^(\d+)\s+\d+\s+(\d+\.\d+)(?:\s+[\d.]+)+$/ },
  "ranksim benchmark": { header: /^# bytes\s+one-way-us/, row: /^(\d+)\s+(\d+\.\d{4})$/ },
};

function whyUseless(title: string): { message: string; hint: string } {
  const hint = "run osu_latency, IMB-MPI1 PingPong or NetPIPE on the same two nodes";
  if (!/bandwidth/i.test(title)) return { message: `${quote(title)} is not a ping-pong of two ranks`, hint };
  const message =
    "osu_bw and its kin keep many messages in flight at once, which hides the latency: " +
    "they tell the rate of a stream, and not how long one message takes";
  return { message, hint };
}

class Reader {
  readonly found: Measurements = { tables: [], packings: [], others: [] };
  private readonly warn: Warn;
  private table?: Table;
  /** What a row of the table looks like, if it has a header. */
  private row?: RegExp;
  /** Whether the last title was that of another benchmark, whose header may look the same. */
  private isForeign = false;
  private nodes?: number;

  constructor(warn: Warn) {
    this.warn = warn;
  }

  read(labelled: string, at: Location): void {
    const line = labelled.replace(RANK_LABEL, "");
    if (line.startsWith("#")) this.readHeading(line, at);
    else if (line.startsWith("pack") && this.nodes) this.readPacking(line, at);
    else if (!this.readNetpipe(line, at)) this.readRow(line, at);
  }

  private readHeading(line: string, at: Location): void {
    const [, osu, imb, version, nodes] =
      /^#\s*(?:(OSU .*)|Benchmarking (\S+)|ranksim benchmark (\S+), nodes: ([12]))/.exec(line) ?? [];
    if (version && version !== OWN_VERSION) {
      const message = `this is version ${quote(version)} of the benchmark's output, and ranksim reads ${OWN_VERSION}`;
      throw new RanksimError("bad-measurement", message, { at, hint: "run the benchmark that came with this ranksim" });
    }
    if (osu || imb || version) {
      const title = osu ?? imb;
      this.table = this.row = undefined;
      this.nodes = version ? Number(nodes) : undefined;
      this.isForeign = !version && !/^OSU MPI(-\w+)? Latency Test|^PingPong/.test(title);
      if (this.isForeign) this.found.others.push({ code: "not-a-ping-pong", at, ...whyUseless(title) });
    } else if (/^#\s*Size\s+(Bandwidth|MB\/s)/.test(line) && !this.isForeign) {
      this.table = this.row = undefined;
      this.found.others.push({ code: "not-a-ping-pong", at, ...whyUseless("bandwidth") });
    } else if (line.includes("entering MPI_Finalize")) this.table = this.row = undefined;

    for (const [format, { header, row }] of Object.entries(FORMATS)) {
      if (header.test(line) && !this.isForeign) this.open({ format, at, nodes: this.nodes, points: [] }, row);
    }
  }

  private open(table: Table, row?: RegExp): void {
    this.found.tables.push(table);
    [this.table, this.row] = [table, row];
  }

  private readRow(line: string, at: Location): void {
    if (!this.table || !this.row || !/^\d+\s+(-?[\d.,]+|-?nan|inf|time-out)(\s|$)/i.test(line)) return;
    const { points, format } = this.table;
    const [, size, micros] = this.row.exec(line) ?? [];
    if (size && Number(size) > (points.at(-1)?.size ?? -1)) {
      points.push(checkedPoint(Number(size), Number(micros) / 1e6, at));
      return;
    }
    const message = `${quote(line)} is skipped: it is not the next row of the ${format} table`;
    this.warn({ code: "skipped-row", message, at, hint: "check that the output is whole, and of one job at a time" });
  }

  /** np.out has no header, but its second column follows from the other two, in megabits of 2²⁰ or 10⁶ bits. */
  private readNetpipe(line: string, at: Location): boolean {
    const [size, megabits, seconds] = NETPIPE_ROW.exec(line)?.slice(1).map(Number) ?? [];
    const [shownSize, micros] = NETPIPE_PROGRESS.exec(line)?.slice(1).map(Number) ?? [];
    const isRow = Math.abs((megabits * 2 ** 20 * seconds) / (8 * size) - 1) < 0.15;
    if (!isRow && shownSize === undefined) return false;
    const point = isRow ? checkedPoint(size, seconds, at) : checkedPoint(shownSize, micros / 1e6, at);
    const last = this.table?.format === "NetPIPE" ? this.table.points.at(-1) : undefined;
    if (!last || point.size <= last.size) this.open({ format: "NetPIPE", at, points: [] });
    this.table?.points.push(point);
    return true;
  }

  private readPacking(line: string, at: Location): void {
    const [, count, micros, description] = OWN_PACKING.exec(line) ?? [];
    if (!description) return;
    try {
      const { type } = readDescription(description, at.file);
      const work = packingWork(new Buffer(undefined, 0, Number(count), type));
      this.found.packings.push({ work, time: checkedTime(Number(micros) / 1e6, at), at });
    } catch (error) {
      if (!(error instanceof RanksimError)) throw error;
      throw new RanksimError(error.code, error.message, { at, hint: "run the benchmark again, or delete the line" });
    }
  }
}

export function readBenchmarks(lines: readonly string[], file: string, warn: Warn): Measurements {
  const reader = new Reader(warn);
  for (const [i, line] of lines.entries()) reader.read(line.trim(), { file, line: i + 1 });
  return { ...reader.found, tables: reader.found.tables.filter(({ points }) => points.length > 0) };
}
