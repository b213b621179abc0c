// A table of sizes and times, whose header names the units.
import { dsvFormat } from "d3-dsv";
import { type Location, locate, RanksimError } from "../../../base/errors.ts";
import { quote } from "../../../base/text.ts";
import { parseSize, parseTime, readNumber } from "../../../base/units.ts";
import { checkedPoint, type Table } from "./table.ts";

const DELIMITERS = [",", ";", "\t"].map((delimiter) => dsvFormat(delimiter));

const TIME_UNITS = Object.entries({
  s: /^(s|secs?|seconds?)$/,
  ms: /^(ms|msecs?|milliseconds?)$/,
  us: /^([uµμ](s|secs?)|microseconds?)$/,
  ns: /^(ns|nsecs?|nanoseconds?)$/,
});
const SIZE_UNITS = Object.entries({ B: /^(b|n?bytes?)$/, KiB: /^kib$/, MiB: /^mib$/, GiB: /^gib$/ });
const SIZE_NAME = /^(size|msgsize|length|len|n?bytes?)$/;
const TIME_NAME = /^(time|latency|lat|duration|rtt)$/;
const UNCLEAR_SIZE = /^([kmg]b|(k|m|g|kilo|mega|giga)bytes?|bits?|words?|elements?|doubles?|floats?|ints?)$/;
const RATE = /\/\s*s|bps|bandwidth|throughput|\bper\b|_per_/i;

const wordsOf = (name: string): string[] =>
  name
    .replace(/(?<=\p{Ll}{3})(?=\p{Lu})/gu, " ")
    .toLowerCase()
    .match(/\p{L}+/gu) ?? [];
const mentions = (name: string, pattern: RegExp) => wordsOf(name).some((word) => pattern.test(word));
const unitIn = (name: string, units: [string, RegExp][]) => units.find(([, pattern]) => mentions(name, pattern))?.[0];

const isSize = (name: string) => mentions(name, SIZE_NAME) && !RATE.test(name);
const isTime = (name: string) =>
  !isSize(name) && (mentions(name, TIME_NAME) || (unitIn(name, TIME_UNITS) !== undefined && !RATE.test(name)));

function onlyColumn(names: readonly string[], kind: string, fits: (name: string) => boolean, at: Location): number {
  const found = names.filter(fits);
  if (found.length === 1) return names.indexOf(found[0]);
  throw new RanksimError("ambiguous-column", `the ${kind} could be ${found.map(quote).join(" or ")}`, {
    at,
    hint: "keep one of these columns",
  });
}

/** A unit in the cell wins over the header's. */
function withUnit(cell: string, unit: string | undefined, name: string, header: Location): string {
  if (Number.isNaN(readNumber(cell))) return cell;
  if (unit) return cell + unit;
  throw new RanksimError("ambiguous-unit", `the column ${quote(name)} does not say its unit`, {
    at: header,
    hint: 'name it "time (us)", or with s, ms or ns',
  });
}

function readRows(rows: readonly string[][], names: readonly string[], at: Location & { line: number }): Table {
  const sizeColumn = onlyColumn(names, "size", isSize, at);
  const timeColumn = onlyColumn(names, "time", isTime, at);
  const [sizeName, timeName] = [names[sizeColumn], names[timeColumn]];
  if (mentions(sizeName, UNCLEAR_SIZE)) {
    const message = `the column ${quote(sizeName)} does not say for sure how many bytes it counts`;
    throw new RanksimError("ambiguous-unit", message, { at, hint: "give sizes in bytes, KiB or MiB" });
  }
  const [sizeUnit, timeUnit] = [unitIn(sizeName, SIZE_UNITS) ?? "B", unitIn(timeName, TIME_UNITS)];
  const spelled = wordsOf(timeName).join(" ");
  const trips = /\b(rtt|round ?trip)\b/.test(spelled) && !/half|one ?way|\/\s*2/i.test(spelled + timeName) ? 2 : 1;

  const points = rows.flatMap((cells, i) => {
    const here = { file: at.file, line: at.line + 1 + i };
    if (cells.every((cell) => cell === "") || cells[0].startsWith("#") || cells.join() === names.join()) return [];
    if (cells.slice(names.findLastIndex(Boolean) + 1).some(Boolean)) {
      const hint = "write decimals with a point, and no separator between thousands";
      throw new RanksimError("bad-measurement", "the row has more cells than the header", { at: here, hint });
    }
    const size = locate(here, () => parseSize(withUnit(cells[sizeColumn] ?? "", sizeUnit, sizeName, at)));
    const time = locate(here, () => parseTime(withUnit(cells[timeColumn] ?? "", timeUnit, timeName, at)));
    return checkedPoint(size, time / trips, here);
  });
  return { format: trips === 2 ? "CSV of round trips" : "CSV", at, points };
}

/** The table under the first line that names a size and a time, if there is one. */
export function readCsv(lines: readonly string[], file: string): Table | undefined {
  for (const [i, header] of lines.entries()) {
    if (!/size|len|byte/i.test(header)) continue;
    for (const format of DELIMITERS) {
      const cellsOf = (line: string) => (format.parseRows(line)[0] ?? []).map((cell) => cell.trim());
      const names = cellsOf(header);
      if (!names.some(isSize) || !names.some(isTime)) continue;
      const table = readRows(lines.slice(i + 1).map(cellsOf), names, { file, line: i + 1 });
      return table.points.length > 0 ? table : undefined;
    }
  }
  return undefined;
}
