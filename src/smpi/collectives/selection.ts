import type { Option, Settings } from "../../base/options.ts";

export const collectiveOptions = {} satisfies Record<string, Option<unknown>>;

/** Which algorithm serves each call of a collective. */
export class Selection {
  readonly settings: Settings;

  constructor(settings: Settings) {
    this.settings = settings;
  }
}
