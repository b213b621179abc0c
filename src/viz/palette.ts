import { interpolateYlOrRd } from "d3-scale-chromatic";
import type { ActivityName } from "../smpi/activity.ts";

export const INK = "#1b1f24";
export const MUTED_INK = "#565e68";
export const RULE = "#c9ced4";
export const PAPER = "#ffffff";

export interface Swatch {
  readonly fill: string;
  /** For text on top of `fill`. */
  readonly ink: string;
}

/**
 * From light to dark, about 10 apart in CIE lightness, so that neither greyscale nor colour blindness makes two
 * alike. What fills most of a chart is light enough for dark arrows to show on it.
 */
export const PALETTE: Readonly<Record<ActivityName, Swatch>> = {
  transferring: { fill: "#fbdf7e", ink: INK },
  computing: { fill: "#98c7ec", ink: INK },
  sleeping: { fill: "#a6a4a0", ink: INK },
  waiting: { fill: "#e2643a", ink: INK },
  packing: { fill: "#14797a", ink: PAPER },
  overhead: { fill: "#5e3a94", ink: PAPER },
  unpacking: { fill: "#12403a", ink: PAPER },
};

/** The colour of a load from 0 to 1. It darkens steadily, so it reads in greyscale too. */
export const heat = (share: number): string => interpolateYlOrRd(0.05 + 0.9 * Math.min(1, Math.max(0, share)));
