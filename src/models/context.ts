import type { Diagnostic, Warn } from "../base/errors.ts";
import type { Settings } from "../base/options.ts";
import type { Kernel } from "../engine/kernel.ts";
import type { Platform } from "../platforms/platform.ts";
import type { ProfilePlayer } from "./profile-player.ts";

/** What every model of one run is given. */
export interface ModelContext {
  readonly kernel: Kernel;
  readonly platform: Platform;
  readonly settings: Settings;
  readonly profiles: ProfilePlayer;
  readonly warn: Warn;
  /** Ends the run as failed. */
  fail(cause: Diagnostic): void;
  /** Ends the run as bad input, which only running could reveal. Unlike a throw, rank code cannot catch it. */
  refuse(cause: Diagnostic): void;
}
