import { type Warn, withoutRepeats } from "../../base/errors.ts";
import { type Job, mpiOptions } from "../calls/job.ts";
import type { CProgram, HostFiles } from "./objects/process.ts";
import { compiledOptions } from "./options.ts";

export function programOf({ settings }: Job, files: HostFiles, warn: Warn): CProgram {
  return {
    files,
    flopsPerInstruction: settings.get(compiledOptions.flopsPerInstruction),
    timedSpeed: settings.find(mpiOptions.hostSpeed),
    clockCost: settings.get(compiledOptions.clockCost),
    warnOnce: withoutRepeats(warn, "code"),
  };
}
