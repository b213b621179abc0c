import { grown } from "../../base/columns.ts";
import { decodeLines } from "../../base/decoding.ts";
import { type Location, RanksimError } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { readNumber } from "../../base/units.ts";
import { Byte } from "./bytes.ts";

/** Integers of up to this many digits add up exactly in a double. */
const EXACT_DIGITS = 15;

/** Consecutive whole lines of a file. */
export interface Span {
  bytes: Uint8Array;
  start: number;
  end: number;
  /** The number of the line before `start`. */
  line: number;
}

/** Where one rank's lines come from. */
export interface SpanSource {
  readonly path: string;
  /** Moves `span`, which has been read to its end, to the rank's next lines. Returns false if there are none. */
  next(span: Span): boolean;
}

/** One rank's place in a trace: the span that it is reading. The site of a call is the number of its line. */
export class RankLines implements Span {
  bytes: Uint8Array = new Uint8Array(0);
  start = 0;
  end = 0;
  line = 0;
  protected readonly source: SpanSource;

  constructor(source: SpanSource) {
    this.source = source;
  }

  locate(site: unknown): Location {
    return { file: this.source.path, line: typeof site === "number" ? site : this.line };
  }

  here(): Location {
    return this.locate(this.line);
  }
}

/** C's strtod also reads hexadecimal, with a binary exponent. */
function readCNumber(text: string): number {
  const [, digits, exponent = "0"] = /^0x([\da-f]+)(?:p([+-]?\d+))?$/i.exec(text) ?? [];
  const value = digits ? Number.parseInt(digits, 16) * 2 ** Number(exponent) : readNumber(text);
  return Number.isFinite(value) ? value : Number.NaN;
}

function textOf(bytes: Uint8Array, start: number, end: number): string {
  let text = "";
  for (let i = start; i < end; i++) text += String.fromCharCode(bytes[i]);
  return text;
}

/**
 * Splits a line `<rank> <action> <fields…>` straight from its bytes, since making strings would cost more than
 * simulating the action. One scanner serves all ranks: it holds the line that was scanned last.
 */
export class LineScanner {
  /** NaN if the line does not start with a rank. */
  rank = 0;
  // The last four bytes of the action's name, the four before those, and how many it has.
  actionLow = 0;
  actionHigh = 0;
  actionLength = 0;
  /** NaN for a field that is no number. */
  fields = new Float64Array(16);
  count = 0;

  private bytes: Uint8Array = new Uint8Array(0);
  private lineStart = 0;
  private actionStart = 0;

  /** Scans the span's next line that is not blank or a comment. Returns false if the span has none left. */
  readonly scan = (span: Span): boolean => {
    const { bytes, end } = span;
    let at = span.start;
    let byte = 0;
    for (;;) {
      if (at >= end) {
        span.start = at;
        return false;
      }
      span.line++;
      byte = bytes[at];
      while (byte <= Byte.space && byte !== Byte.newline) byte = bytes[++at];
      if (byte !== Byte.newline && byte !== Byte.hash) break;
      at = bytes.indexOf(Byte.newline, at) + 1;
    }
    this.bytes = bytes;
    this.lineStart = at;

    let rank = 0;
    for (; (byte - Byte.zero) >>> 0 <= 9; byte = bytes[++at]) rank = 10 * rank + (byte - Byte.zero);
    this.rank = byte <= Byte.space ? rank : Number.NaN;
    while (byte <= Byte.space && byte !== Byte.newline) byte = bytes[++at];

    this.actionStart = at;
    let low = 0;
    let high = 0;
    for (; byte > Byte.space; byte = bytes[++at]) {
      high = (high << 8) | (low >>> 24);
      low = (low << 8) | byte;
    }
    this.actionLow = low;
    this.actionHigh = high;
    this.actionLength = at - this.actionStart;

    let count = 0;
    for (;;) {
      while (byte <= Byte.space && byte !== Byte.newline) byte = bytes[++at];
      if (byte === Byte.newline) break;
      if (byte === Byte.hash) {
        at = bytes.indexOf(Byte.newline, at);
        break;
      }
      const start = at;
      if (byte === Byte.minus) byte = bytes[++at];
      const firstDigit = at;
      let value = 0;
      for (; (byte - Byte.zero) >>> 0 <= 9; byte = bytes[++at]) value = 10 * value + (byte - Byte.zero);
      if (byte > Byte.space || at === firstDigit || at - firstDigit > EXACT_DIGITS) {
        while (byte > Byte.space) byte = bytes[++at];
        value = readCNumber(textOf(bytes, start, at));
      } else if (start !== firstDigit) {
        value = -value;
      }
      if (count === this.fields.length) this.fields = grown(this.fields, 2 * count);
      this.fields[count++] = value;
    }
    this.count = count;
    span.start = at + 1;
    return true;
  };

  readonly actionIs = (name: string): boolean => {
    const start = this.actionStart;
    if (this.actionLength !== name.length) return false;
    for (let i = 0; i < name.length; i++) if (this.bytes[start + i] !== name.charCodeAt(i)) return false;
    return true;
  };

  /** The reader of the chunk has checked its bytes, so decoding them cannot fail. */
  wholeLine(): string {
    return decodeLines(
      this.bytes.subarray(this.lineStart, this.bytes.indexOf(Byte.newline, this.lineStart)),
      "UTF-8",
      "",
    );
  }

  /** The line's words as `scan` parts them, for messages. */
  words(): string[] {
    return this.wholeLine().match(/[^\0- ]+/g) ?? [];
  }

  missingRank(at: Location): RanksimError {
    return new RanksimError("bad-trace-line", `the line starts with ${quote(this.words()[0])}, not with a rank`, {
      at,
      hint: 'a trace line reads "RANK ACTION FIELDS…", such as "0 send 1 0 1024"; a comment starts with #',
    });
  }
}
