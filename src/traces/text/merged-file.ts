import { RanksimError } from "../../base/errors.ts";
import { type Files, requireNewlines } from "../../base/files.ts";
import { LIMITS } from "../../base/limits.ts";
import { ChunkReader, NEWLINE } from "./chunks.ts";
import { LineScanner, type Span, type SpanSource } from "./lines.ts";

const PAGE_BYTES = 1 << 14;

/** A page in memory. */
interface Page {
  readonly bytes: Uint8Array;
  /** For each rank that has yet to read the page, its spans there: three numbers each, as in `Span`. */
  readonly spans: Map<number, number[]>;
  /** How many ranks are reading it now. */
  readers: number;
}

/**
 * A trace with the lines of all ranks in one file, in any interleaving. A first pass notes which pages hold lines of
 * which ranks. A page is then in memory from when the first of its ranks reads it until the last one has.
 */
export class MergedFile {
  readonly path: string;
  readonly size: number;
  bytesRead = 0;

  private readonly reader: ChunkReader;
  // By page.
  private readonly positions: number[] = [];
  private readonly linesBefore: number[] = [];
  private readonly loaded = new Map<number, Page>();
  /** The memory of pages that are done with. Left to the collector, it would pile up by tens of megabytes. */
  private readonly spares: ArrayBufferLike[] = [];
  /** By rank, the runs of pages that hold its lines: first and last page of each. */
  private readonly pageRuns: (number[] | undefined)[] = [];

  constructor(files: Files, path: string) {
    const reader = new ChunkReader(files, path, PAGE_BYTES);
    this.reader = reader;
    this.path = path;
    this.size = reader.size;
    for (let page = 0, line = 0, position = 0; reader.next(); page++, position = reader.position) {
      if (page === 0) requireNewlines(reader.bytes, path);
      this.positions.push(position);
      this.linesBefore.push(line);
      line = this.forEachSpan(line, (rank) => {
        this.pageRuns[rank] ??= [page, page];
        const runs = this.pageRuns[rank];
        if (runs[runs.length - 1] >= page - 1) runs[runs.length - 1] = page;
        else runs.push(page, page);
      });
    }
  }

  /** One more than the highest rank that has a line. */
  get ranks(): number {
    return this.pageRuns.length;
  }

  hasLines(rank: number): boolean {
    return this.pageRuns[rank] !== undefined;
  }

  sourceOf(rank: number): SpanSource {
    const runs = this.pageRuns[rank] ?? [];
    let run = 0;
    let nextPage = runs[0];
    let spans: number[] = [];
    let used = 0;
    let page: Page | undefined;
    const next = (span: Span) => {
      while (used === spans.length) {
        if (run === runs.length) return false;
        if (page && --page.readers === 0 && page.spans.size === 0) this.spares.push(page.bytes.buffer);
        page = this.page(nextPage);
        page.readers++;
        spans = page.spans.get(rank) ?? [];
        used = 0;
        span.bytes = page.bytes;
        page.spans.delete(rank);
        if (page.spans.size === 0) this.loaded.delete(nextPage);
        if (nextPage++ === runs[run + 1]) {
          run += 2;
          nextPage = runs[run];
        }
      }
      span.start = spans[used++];
      span.end = spans[used++];
      span.line = spans[used++];
      this.bytesRead += span.end - span.start;
      return true;
    };
    return { path: this.path, next };
  }

  private page(number: number): Page {
    const known = this.loaded.get(number);
    if (known) return known;
    const reader = this.reader;
    const start = this.positions[number];
    const end = this.positions[number + 1];
    // The room that makes the reader stop where it did in the first pass.
    const room = end === undefined ? this.size - start + 1 : end - start;
    const spare = room <= PAGE_BYTES ? this.spares.pop() : undefined;
    reader.bytes = new Uint8Array(spare ?? new ArrayBuffer(Math.max(room, PAGE_BYTES)), 0, room);
    reader.position = start;
    reader.next();
    const page: Page = { bytes: reader.bytes, spans: new Map(), readers: 0 };
    this.forEachSpan(this.linesBefore[number], (rank, ...span) => {
      const spans = page.spans.get(rank);
      if (spans) spans.push(...span);
      else page.spans.set(rank, span);
    });
    this.loaded.set(number, page);
    return page;
  }

  /** Visits each run of one rank's lines in the reader's chunk, and returns the number of the chunk's last line. */
  private forEachSpan(
    linesBefore: number,
    visit: (rank: number, start: number, end: number, line: number) => void,
  ): number {
    const { bytes, length } = this.reader;
    let line = linesBefore;
    let current = -1;
    let spanStart = 0;
    let spanLine = 0;
    for (let start = 0, at = 0; at < length; start = ++at, line++) {
      while (bytes[at] <= 32 && bytes[at] !== NEWLINE) at++;
      const firstDigit = at;
      let rank = 0;
      while ((bytes[at] - 48) >>> 0 <= 9) rank = 10 * rank + (bytes[at++] - 48);
      if (at === firstDigit || bytes[at] > 32 || rank >= LIMITS.ranks) {
        this.requireNoAction(start, line);
      } else if (rank !== current) {
        if (current >= 0) visit(current, spanStart, start, spanLine);
        current = rank;
        spanStart = start;
        spanLine = line;
      }
      while (bytes[at] !== NEWLINE) at++;
    }
    if (current >= 0) visit(current, spanStart, length, spanLine);
    return line;
  }

  /** A line that starts with no usable rank must be blank or a comment. */
  private requireNoAction(start: number, linesBefore: number): void {
    const { bytes } = this.reader;
    const scanner = new LineScanner();
    if (!scanner.scan({ bytes, start, end: start + 1, line: 0 })) return;
    const at = { file: this.path, line: linesBefore + 1 };
    if (Number.isNaN(scanner.rank)) throw scanner.missingRank(at);
    throw new RanksimError("too-large", `rank ${scanner.rank} is past the limit of ${LIMITS.ranks} ranks`, {
      at,
      hint: "check that the line starts with the rank that it belongs to",
    });
  }
}
