// Sees a study through: plans it, runs what is not stored, and writes its results.
import { once } from "node:events";
import { join, resolve } from "node:path";
import { conclude, type Findings } from "../../studies/conclusions.ts";
import { runJobs, type Tally } from "../../studies/jobs.ts";
import { planStudy } from "../../studies/plan.ts";
import { resultsCsv } from "../../studies/results.ts";
import type { Executor } from "../../studies/study.ts";
import { studyPage } from "../../viz/study/page.ts";
import { diskFiles, requireWritable, writeWhole } from "../files.ts";
import { diskPlanner } from "./planner.ts";
import { storedOutcome } from "./store.ts";
import type { StudyTerms } from "./terms.ts";

export interface Conduct {
  openExecutor(terms: StudyTerms): Executor | Promise<Executor>;
  onProgress(tally: Tally): void;
  readonly signal: AbortSignal;
}

/** Undefined if it was cancelled. */
export async function conductStudy(
  file: string,
  out: string,
  { openExecutor, onProgress, signal }: Conduct,
): Promise<{ findings: Findings; written: string[] } | undefined> {
  const [csv, report] = ["results.csv", "report.html"].map((name) => join(out, name));
  requireWritable(csv);
  requireWritable(report);
  const cancelled = once(signal, "abort").then(() => undefined);
  const inputs: Record<string, string> = {};
  const plan = await planStudy(file, diskPlanner(out, inputs));
  // No job reads the study's own file.
  delete inputs[resolve(file)];
  const executor = await openExecutor({ folder: resolve(out), timeout: plan.timeout, inputs });
  try {
    const jobs = plan.designs.flatMap((design) => design.jobs);
    const outcomes = await Promise.race([
      cancelled,
      runJobs(jobs, executor, (job) => storedOutcome(out, job), onProgress),
    ]);
    if (!outcomes) return undefined;
    const findings = conclude(plan, outcomes);
    writeWhole(csv, resultsCsv(findings));
    writeWhole(report, studyPage(findings, { folder: resolve("."), shorten: diskFiles.shorten }));
    return { findings, written: [csv, report] };
  } finally {
    await executor.close();
  }
}
