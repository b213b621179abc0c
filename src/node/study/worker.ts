// The entry of a worker thread, which carries out one job at a time.
import { RanksimError, toDiagnostic } from "../../base/errors.ts";
import type { Outcome, StudyJob } from "../../studies/study.ts";
import { forbidExit, mute } from "../interrupt.ts";
import { replay, simulate } from "../run.ts";
import { storeOutcome } from "./store.ts";
import { changedInput, type StudyTerms } from "./terms.ts";

export interface WorkerInput {
  readonly job: StudyJob;
  readonly terms: StudyTerms;
}

// Nobody reads what hundreds of runs print.
mute();
// The pool would not notice that the thread has gone.
forbidExit();

export default async function carryOut({ job, terms }: WorkerInput): Promise<Outcome> {
  try {
    const { status, simulatedTime, energy, time, analysis, error, warnings } = await (job.command === "run"
      ? simulate
      : replay)(job.subject, job.options);
    const file = changedInput(terms);
    // The outcome may be that of the new content, and would be stored under the hash of the old.
    if (file !== undefined) {
      throw new RanksimError("input-changed", "this file changed while the study was under way", {
        at: { file },
        hint: "start the study again",
      });
    }
    const figures = status === "finished" && {
      simulatedTime,
      energy: energy?.total,
      time,
      criticalPath: analysis?.criticalPath,
    };
    const outcome = { status, ...figures, error, warnings };
    // The worker stores it, so that nothing finished is lost if the study is killed.
    storeOutcome(terms.folder, job, outcome);
    return outcome;
  } catch (error) {
    if (!(error instanceof RanksimError)) throw error;
    // Not stored: its cause, such as a full disk, may be gone by the next time.
    return { status: "failed", error: toDiagnostic(error), warnings: [] };
  }
}
