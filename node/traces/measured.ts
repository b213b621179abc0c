// What was measured in a recorded run, for `ranksim view`.
import type { Files } from "../../base/files.ts";
import type { Result } from "../../simulation/result.ts";
import { replaySetup, seeThrough } from "../../simulation/simulate.ts";
import { Links } from "../../traces/measured/links.ts";
import { measuredTimeline } from "../../traces/measured/timeline.ts";
import { readTimes } from "../../traces/measured/times.ts";
import { allowMissingOption } from "../../traces/missing-calls.ts";
import type { SavedRun } from "../../traces/run.ts";

/** The other warnings of a replay are about its own timing. */
const OF_THE_RECORDING = ["trace-caveat", "foreign-line", "never-received"];

/** A replay pairs the messages. Its times are not used, so the default platform will do. */
async function pairMessages(path: string, files: Files): Promise<{ links: Links; result: Result }> {
  const links = new Links();
  // What was measured is whole, whatever a replay would lack.
  const options = { cfg: { [allowMissingOption.key]: true } };
  const { result } = await seeThrough({
    prepare: async () => ({ ...(await replaySetup(path, options, files)), traceWriters: [() => links] }),
  });
  return { links, result };
}

export async function readMeasured(path: string, files: Files): Promise<SavedRun> {
  const { links, result } = await pairMessages(path, files);
  const { timeline, warnings } = measuredTimeline(readTimes(path, files, result.ranks.length), links);
  const lacks = result.warnings.filter(({ code }) => OF_THE_RECORDING.includes(code));
  if (result.error) {
    const message = `the trace does not replay to its end, so later messages are not drawn: ${result.error.message}`;
    lacks.push({ code: "measured-unpaired", message, at: result.error.at });
  }
  return {
    title: path,
    status: "finished",
    isMeasured: true,
    sources: [],
    warnings: [...lacks, ...warnings],
    timeline,
  };
}
