// The outcomes of a study's jobs, each in a file named by the job's hash.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Outcome, StudyJob } from "../../studies/study.ts";
import { writeWhole } from "../files.ts";

const STORE_VERSION = 1;

const STORED = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    version: v.literal(STORE_VERSION),
    outcome: v.looseObject({ status: v.picklist(["finished", "deadlock", "failed"]), warnings: v.array(v.unknown()) }),
  }),
);

const pathOf = (folder: string, { hash }: StudyJob) => join(folder, "runs", `${hash}.json`);

/** Undefined if the job must be run: it never was, or its file is damaged. */
export function storedOutcome(folder: string, job: StudyJob): Outcome | undefined {
  if (!existsSync(pathOf(folder, job))) return undefined;
  const { success, output } = v.safeParse(STORED, readFileSync(pathOf(folder, job), "utf8"));
  return success ? (output.outcome as Outcome) : undefined;
}

export function storeOutcome(folder: string, job: StudyJob, outcome: Outcome): void {
  writeWhole(pathOf(folder, job), `${JSON.stringify({ version: STORE_VERSION, job, outcome }, undefined, 2)}\n`);
}
