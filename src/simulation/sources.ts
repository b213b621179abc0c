import type { Location } from "../base/errors.ts";
import { type Files, readText } from "../base/files.ts";
import type { Run } from "../traces/run.ts";

const MOST_LINES = 64;
const LARGEST_FILE = 1 << 22;
const LONGEST_LINE = 200;

/** The text at the first few of these places. A file that is large, or no longer there, is passed over. */
export function sourceLines(places: readonly (Location | undefined)[], files: Files): Run["sources"] {
  const wanted = new Map(
    places.flatMap((at) => (at?.line ? [[`${at.line} ${at.file}`, at as Location & { readonly line: number }]] : [])),
  );
  const linesOf = new Map<string, string[]>();
  return [...wanted.values()].slice(0, MOST_LINES).flatMap(({ file, line }) => {
    if ((files.size(file) ?? Number.POSITIVE_INFINITY) > LARGEST_FILE) return [];
    const lines = linesOf.get(file) ?? readText(files, file, LARGEST_FILE).split("\n");
    linesOf.set(file, lines);
    return [{ file, line, text: (lines[line - 1] ?? "").trim().slice(0, LONGEST_LINE) }];
  });
}
