import { percent } from "../../base/text.ts";
import { formatBandwidth } from "../../base/units.ts";
import type { LinkUse } from "../../models/network/meter.ts";
import type { Split } from "./time-split.ts";

/** Smaller shares are rounding, or too small to act on. */
const NOTICEABLE = 5e-4;

type Parts = Readonly<Record<string, number>>;

/** The parts of `whole` that are worth showing. */
export const noticeable = (parts: Parts, whole: number): [name: string, amount: number][] =>
  Object.entries(parts).filter(([, amount]) => Math.abs(amount) > NOTICEABLE * whole);

export const totalOf = (parts: Parts): number => Object.values(parts).reduce((a, b) => a + b, 0);

/** A fat pipe has no total bandwidth that its use could be a share of, so the rate that it carried is given. */
export const formatUse = ({ isFatpipe, bandwidth }: Pick<LinkUse, "isFatpipe" | "bandwidth">, use: number): string =>
  isFatpipe ? formatBandwidth(use * bandwidth) : percent(use);

/** The columns of a table of times. Copies and files get one only in a run that has them. */
export function timeColumns(mean: Split): Record<string, (split: Split) => number> {
  return {
    computing: ({ time }) => time.computing,
    packing: ({ time }) => time.packing + time.unpacking,
    ...(mean.time.copying > 0 && { copying: ({ time }) => time.copying }),
    transferring: ({ time }) => time.transferring,
    waiting: ({ time }) => time.waiting,
    ...(mean.time.io > 0 && { io: ({ time }) => time.io }),
  };
}

export const scaled = (parts: Parts, factor: number): Parts =>
  Object.fromEntries(Object.entries(parts).map(([name, amount]) => [name, factor * amount]));
