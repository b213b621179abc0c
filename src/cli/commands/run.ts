import type { CommandModule } from "yargs";
import { simulate } from "../../node/run.ts";
import { conduct } from "../conduct.ts";
import { pairs, type RunFlags, repeatable, runFlags } from "../run-flags.ts";

interface Flags extends RunFlags {
  program: string;
  param?: string[];
}

export const runCommand: CommandModule<object, Flags> = {
  command: "run <program>",
  describe: "Simulate a rank program",
  builder: (yargs) =>
    runFlags(yargs)
      .positional("program", {
        type: "string",
        demandOption: true,
        describe: "A .ts or .js file, a C or C++ file, or what ranksim cc built",
      })
      .option("param", { ...repeatable, describe: "NAME=VALUE, one of the program's parameters" })
      .example("$0 run app.ts --np 8 -o gantt.svg", "Run on 8 hosts of the default cluster, and draw it")
      .example("$0 run app.ts --param n=1024 -- in.dat", "Set a parameter, and pass a word as mpi.args") as never,
  handler(flags) {
    const params = Object.fromEntries(pairs(flags.param, "--param", "=", "n=1024"));
    const args = ((flags["--"] ?? []) as unknown[]).map(String);
    return conduct(flags, (options) => simulate(flags.program, { ...options, params, args }));
  },
};
