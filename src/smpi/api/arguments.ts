// Turns what a program passes into what the core takes. Programs are not type-checked, so nothing is trusted.
import { RanksimError } from "../../base/errors.ts";
import { quote, suggest } from "../../base/text.ts";
import { parseSize } from "../../base/units.ts";
import { Buffer } from "../buffer.ts";
import { BYTE } from "../datatypes/datatype.ts";
import { elementTypeOf } from "../datatypes/predefined.ts";
import { ANY } from "../match-queue.ts";
import { Mistake } from "../mistake.ts";
import { NO_PEER } from "../request.ts";
import type { MessageBuffer } from "./types.ts";

export function show(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (Array.isArray(value)) return "a plain array";
  return typeof value === "object" && value !== null ? `an object (${value.constructor?.name})` : String(value);
}

/** A buffer of this many bytes that holds no data. It takes the same time as one that does. */
export function bytes(size: number | string): MessageBuffer {
  const count = typeof size === "string" ? parseSize(size) : size;
  if (Number.isSafeInteger(count) && count >= 0)
    return new Buffer(undefined, 0, count, BYTE) as unknown as MessageBuffer;
  throw new RanksimError("bad-size", `bytes() needs a whole number of bytes, and got ${show(size)}`);
}

export function toBuffer(data: unknown): Buffer {
  if (data instanceof Buffer) return data;
  const type = elementTypeOf(data);
  if (!type) {
    throw new Mistake("bad-buffer", `${show(data)} is not a buffer`, {
      hint: "pass a typed array such as Float64Array.of(x), or bytes(n) for a size without data",
    });
  }
  const { buffer, byteOffset, byteLength, length } = data as Uint8Array;
  return new Buffer(new Uint8Array(buffer, byteOffset, byteLength), 0, length, type);
}

/** One buffer for each of `ranks` ranks. */
export function toBuffers(list: unknown, ranks: number): Buffer[] {
  if (Array.isArray(list) && list.length === ranks) return list.map(toBuffer);
  const got = Array.isArray(list) ? `a list of ${list.length}` : show(list);
  throw new Mistake("bad-buffer", `it needs a list of ${ranks} buffers, one for each rank, and got ${got}`, {
    hint: "array.subarray(start, end) makes a buffer of part of an array",
  });
}

/** A negative number is refused here, because the core gives some of them a meaning. */
export function toNatural(value: unknown, role: string, hint: string): number {
  if (typeof value === "number" && value >= 0) return value;
  throw new Mistake(role === "tag" ? "bad-tag" : "rank-out-of-range", `${role} ${show(value)} is not valid`, { hint });
}

export function toDestination(value: unknown): number {
  return value === null ? NO_PEER : toNatural(value, "destination", "give a rank from 0 up, or null for no peer");
}

export function toSource(value: unknown): number {
  if (value === "any") return ANY;
  return value === null ? NO_PEER : toNatural(value, "source", 'give a rank from 0 up, "any", or null for no peer');
}

export function toSendTag(value: unknown = 0): number {
  return toNatural(value, "tag", "a tag is a whole number from 0 up");
}

export function toReceiveTag(value: unknown = "any"): number {
  return value === "any" ? ANY : toNatural(value, "tag", 'a tag is a whole number from 0 up, or "any"');
}

/** Refuses options that are no object or have an unknown key, which would otherwise be ignored in silence. */
export function checkOptions(options: unknown, known: readonly string[]): void {
  if (options === undefined) return;
  if (typeof options !== "object" || options === null) {
    throw new Mistake("bad-options", `${show(options)} stands where the options go`, {
      hint: `name it, as in { ${known[0]}: ${show(options)} }`,
    });
  }
  for (const key in options) {
    if (known.includes(key)) continue;
    const hint = suggest(key, known, `the options are ${known.join(", ")}`);
    throw new Mistake("bad-options", `there is no option ${quote(key)}`, { hint });
  }
}
