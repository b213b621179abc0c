import type { Platform } from "./platform.ts";

/** A platform as plain JSON data, for drawing. */
export interface Machine {
  readonly name: string;
}

/** `hosts` are those that ran ranks, by number. */
export function machineOf(platform: Platform, _hosts: readonly number[]): Machine {
  return { name: platform.name };
}
