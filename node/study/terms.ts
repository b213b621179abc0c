import { RanksimError } from "../../base/errors.ts";
import { stampOf } from "../files.ts";

/** What holds for every job of a study, wherever it runs. */
export interface StudyTerms {
  /** The study's, as an absolute path. */
  readonly folder: string;
  /** Seconds of real time for one job. */
  readonly timeout: number;
  /** The files behind the jobs' hashes, each with its stamp at planning. */
  readonly inputs: Readonly<Record<string, string>>;
}

export const changedInput = ({ inputs }: StudyTerms): string | undefined =>
  Object.keys(inputs).find((path) => stampOf(path) !== inputs[path]);

export const inputChanged = (file: string): RanksimError =>
  new RanksimError("input-changed", "this file changed while the study was under way", {
    at: { file },
    hint: "start the study again",
  });
