import { availableParallelism } from "node:os";
import type { CommandModule } from "yargs";
import { RanksimError } from "../../base/errors.ts";
import { repeatable, single, wholeNumber } from "../run-flags.ts";

export interface StudyFlags {
  readonly file: string;
  readonly out: string;
  readonly jobs?: number;
  readonly executor?: "local" | "slurm";
  readonly sbatch?: readonly string[];
  readonly json?: boolean;
}

function threadCount(text: string, flag: string): number {
  if (wholeNumber(text, flag) > 0) return wholeNumber(text, flag);
  throw new RanksimError("usage", `${flag} cannot be 0`, { hint: `this machine has ${availableParallelism()} cores` });
}

export const studyCommand: CommandModule<object, StudyFlags> = {
  command: "study <file>",
  describe: "Run every design of a study, and say which to choose",
  builder: (yargs) =>
    yargs
      .positional("file", { type: "string", demandOption: true, describe: "The study, in YAML" })
      .options({
        out: {
          ...single("out", String),
          alias: "o",
          demandOption: true,
          describe: "The folder for the results. Runs that it holds are not repeated",
        },
        jobs: {
          ...single("jobs", threadCount),
          describe: "How many runs go on at once",
          defaultDescription: "one for each core; under Slurm, as many as it allows",
        },
        executor: {
          ...single("executor", String),
          choices: ["local", "slurm"],
          describe: "What carries out the runs: this machine, or Slurm job arrays",
          defaultDescription: "local",
        },
        sbatch: { ...repeatable, describe: "NAME=VALUE, a long option of sbatch, such as partition=short" },
        json: { type: "boolean", describe: "Print the results as JSON" },
      })
      .example("$0 study purchase.yaml -o out", "Write out/report.html and out/results.csv") as never,
  handler: async (flags) => (await import("../study.ts")).study(flags),
};
