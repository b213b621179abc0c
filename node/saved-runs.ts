// Saved runs on disk, and the other recordings that `view` opens.
import { constants } from "node:buffer";
import { gzipSync } from "node:zlib";
import { glance } from "../base/decoding.ts";
import { RanksimError } from "../base/errors.ts";
import { fileSize, isGzip, readStart } from "../base/files.ts";
import { analyse } from "../traces/analysis/analysis.ts";
import { looksLikePaje, readPaje } from "../traces/formats/paje/read.ts";
import { packRun } from "../traces/formats/rsim/codec.ts";
import { damaged, mostSavedBytes, readSavedRun } from "../traces/formats/rsim/read.ts";
import type { Run, SavedRun } from "../traces/run.ts";
import { diskFiles } from "./files.ts";
import { unpacked } from "./traces/gzip.ts";
import { isArchive, withTrace } from "./traces/staging.ts";

const LOOK_AHEAD = 1 << 16;
const RTRACE = /^[ \t]*\d+[ \t]+rtrace[ \t]/m;

/** Higher levels take three times as long, to save a few percent. */
export function saveRun(run: SavedRun): Buffer {
  return gzipSync(Buffer.concat([...packRun(run)]), { level: 2 });
}

/** A regular run packs as well as a bomb does, so only its header tells them apart. */
function gunzip(path: string): Uint8Array {
  const pieces: Uint8Array[] = [];
  let [size, most] = [0, 0];
  const askHeader = () => {
    most ||= mostSavedBytes(Buffer.concat(pieces), path);
    if (size > most) throw damaged(path, "it holds more than its header says");
  };
  for (const piece of unpacked(path, (reason) => damaged(path, reason), askHeader)) {
    size += piece.length;
    if (size > constants.MAX_LENGTH) throw damaged(path, "it holds more than a run can");
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

function startOf(path: string): Uint8Array {
  return readStart(diskFiles, path, Math.min(fileSize(diskFiles, path), LOOK_AHEAD));
}

function readRecording(path: string): SavedRun {
  const start = startOf(path);
  if (isGzip(start)) return readSavedRun(gunzip(path), path);
  // The run holds the warnings too.
  if (looksLikePaje(glance(start, path))) return readPaje(diskFiles, path, () => {});
  throw new RanksimError(
    "unknown-format",
    start.length ? "this is neither a saved run nor a Paje file" : "the file is empty",
    {
      at: { file: path },
      hint: "-o NAME.rsim saves a run; a time-independent trace goes to ranksim replay",
    },
  );
}

const analysed = (run: SavedRun): Run => ({ ...run, analysis: analyse(run.timeline, run.whatIf) });

export function openRun(path: string): Run {
  return analysed(readRecording(path));
}

/** Opens a recorded trace too, as the timeline that was measured. */
export async function openRunOrTrace(path: string): Promise<Run> {
  const isTrace = isArchive(path) || path.endsWith(".rtrace.gz") || RTRACE.test(glance(startOf(path), path));
  if (!isTrace) return openRun(path);
  const { readMeasured } = await import("./traces/measured.ts");
  return analysed(await withTrace(path, (files) => readMeasured(path, files)));
}
