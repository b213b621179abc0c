import type { CommandModule } from "yargs";
import { simulate } from "../../node/run.ts";
import { conduct } from "../conduct.ts";
import { pairs, repeatable, single, withExamples } from "../flags.ts";
import { type RunFlags, runFlags } from "../run-flags.ts";

interface Flags extends RunFlags {
  program: string;
  param?: string[];
  wrapper?: string;
}

const EXAMPLES = {
  "Run on 8 hosts of the default cluster, and write the report": "run app.ts --np 8 -o report.html",
  "Run a C program on your cluster, with an argument": "run app.c --np 64 --platform cluster.xml -- in.dat",
  "Run a packaged program as it is": "run lmp --np 256 --platform fat-tree -- -in in.melt",
  "Set a parameter of a built-in workload": "run hpl --np 16 --param n=4096",
};

export const runCommand: CommandModule<object, Flags> = {
  command: "run <program>",
  describe: "Simulate a rank program",
  builder: (yargs) =>
    withExamples(runFlags(yargs), EXAMPLES)
      .positional("program", {
        type: "string",
        demandOption: true,
        describe: "An MPI executable; a C, C++, Fortran, Python or TypeScript file; or a workload of `ranksim list`",
      })
      .option("wrapper", {
        ...single("wrapper", String),
        describe: "[RANKS:]COMMAND, to put before a native program, such as '0,3:gdb --args'",
      })
      .option("param", { ...repeatable, describe: "NAME=VALUE, one of the program's parameters" }) as never,
  handler(flags) {
    const params = Object.fromEntries(pairs(flags.param, "--param", "=", "n=1024"));
    const args = ((flags["--"] ?? []) as unknown[]).map(String);
    return conduct(flags, (options) => simulate(flags.program, { ...options, params, args, wrapper: flags.wrapper }));
  },
};
