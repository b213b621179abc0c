import type { CommandModule } from "yargs";
import { JSON_FLAG, repeatable, single, wholeNumberIn, withExamples } from "../flags.ts";
import type { StudyFlags } from "../study.ts";

const EXAMPLES = {
  "Write out/report.html and out/results.csv": "study study.yaml -o out",
  "Let Slurm carry out the runs": "study study.yaml -o out --executor slurm --sbatch partition=short",
};

export const studyCommand: CommandModule<object, StudyFlags> = {
  command: "study <file>",
  describe: "Run every design of a study, and say which to choose",
  builder: (yargs) =>
    withExamples(yargs, EXAMPLES)
      .positional("file", { type: "string", demandOption: true, describe: "The study, in YAML" })
      .options({
        out: {
          ...single("out", String),
          alias: "o",
          demandOption: true,
          describe: "The folder for the results. Runs that it holds are not repeated",
        },
        jobs: {
          ...single("jobs", wholeNumberIn(1, Infinity)),
          describe: "How many runs go on at once",
          defaultDescription: "one for each core, or 1 if they are timed; under Slurm, as many as it allows",
        },
        executor: {
          ...single("executor", String),
          choices: ["local", "slurm"],
          describe: "What carries out the runs: this machine, or Slurm job arrays",
          defaultDescription: "local",
        },
        sbatch: { ...repeatable, describe: "NAME=VALUE, a long option of sbatch, such as partition=short" },
        json: JSON_FLAG,
      }) as never,
  handler: async (flags) => (await import("../study.ts")).study(flags),
};
