import yargs, { type CommandModule } from "yargs";
import { RanksimError } from "../base/errors.ts";
import { VERSION } from "../base/version.ts";
import { COMPILERS, compile, compilerCommands } from "./commands/cc.ts";
import { ExitStatus, printDiagnostic } from "./terminal.ts";

/** In the order of --help. Only the one that is named is loaded. */
const COMMANDS: Readonly<Record<string, () => Promise<unknown>>> = {
  run: async () => (await import("./commands/run.ts")).runCommand,
  replay: async () => (await import("./commands/replay.ts")).replayCommand,
  record: async () => (await import("./commands/record.ts")).recordCommand,
  smpirun: async () => (await import("./commands/smpirun.ts")).smpirunCommand,
  cc: async () => compilerCommands,
  study: async () => (await import("./commands/study.ts")).studyCommand,
  calibrate: async () => (await import("./commands/calibrate.ts")).calibrateCommand,
  view: async () => (await import("./commands/view.ts")).viewCommand,
  playground: async () => (await import("./commands/playground.ts")).playgroundCommand,
  grade: async () => (await import("./commands/grade.ts")).gradeCommand,
  platform: async () => (await import("./commands/platform.ts")).platformCommand,
  datatype: async () => (await import("./commands/datatype.ts")).datatypeCommand,
  options: async () => (await import("./commands/options.ts")).optionsCommand,
  list: async () => (await import("./commands/list.ts")).listCommand,
};

// A reader that has seen enough, such as `head`, is no error.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}

async function parse(words: string[]) {
  const wanted = Object.hasOwn(COMMANDS, words[0]) ? [COMMANDS[words[0]]] : Object.values(COMMANDS);
  const commands = await Promise.all(wanted.map((load) => load()));
  return yargs(words)
    .scriptName("ranksim")
    .version(VERSION)
    .locale("en")
    .parserConfiguration({
      "populate--": true,
      "parse-positional-numbers": false,
      "dot-notation": false,
      "boolean-negation": false,
      // MPI users type -np 4.
      "short-option-groups": false,
    })
    .command(commands.flat() as CommandModule[])
    .demandCommand(1, "name a command, such as run or replay")
    .recommendCommands()
    .strict()
    .alias("help", "h")
    .fail((message, error) => {
      if (error && error.name !== "YError") throw error;
      throw new RanksimError("usage", message, { hint: "--help lists the commands and flags" });
    })
    .parseAsync();
}

const [command, ...rest] = process.argv.slice(2);
(Object.hasOwn(COMPILERS, command) ? compile(COMPILERS[command], rest) : parse(process.argv.slice(2))).catch(
  (error) => {
    if (!(error instanceof RanksimError)) throw error;
    for (const each of [error, ...error.others]) printDiagnostic("error", each);
    process.exitCode = ExitStatus.badInput;
  },
);
