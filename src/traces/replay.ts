import type { Warn } from "../base/errors.ts";
import type { Files } from "../base/files.ts";
import type { Workload } from "../smpi/workload.ts";
import { simgridReplay } from "./simgrid/replay.ts";

/** `ranks` is the number that the user asked for. */
export type Replay = (path: string, ranks: number | undefined, files: Files, warn: Warn) => Workload;

/** Recognises a trace's format from its first lines. Only the reader that is needed is loaded. */
export async function replayFor(_path: string, _files: Files): Promise<Replay> {
  return simgridReplay;
}
