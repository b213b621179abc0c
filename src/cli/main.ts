#!/usr/bin/env node
import yargs from "yargs";
import { RanksimError } from "../base/errors.ts";
import { VERSION } from "../base/version.ts";
import { calibrateCommand } from "./commands/calibrate.ts";
import { COMPILERS, compile, compilerCommands } from "./commands/cc.ts";
import { datatypeCommand } from "./commands/datatype.ts";
import { gradeCommand } from "./commands/grade.ts";
import { listCommand } from "./commands/list.ts";
import { optionsCommand } from "./commands/options.ts";
import { platformCommand } from "./commands/platform.ts";
import { playgroundCommand } from "./commands/playground.ts";
import { recordCommand } from "./commands/record.ts";
import { replayCommand } from "./commands/replay.ts";
import { runCommand } from "./commands/run.ts";
import { smpirunCommand } from "./commands/smpirun.ts";
import { studyCommand } from "./commands/study.ts";
import { viewCommand } from "./commands/view.ts";
import { ExitStatus, printDiagnostic } from "./terminal.ts";

// A reader that has seen enough, such as `head`, is no error.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}

function parse(words: string[]) {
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
    .command(runCommand)
    .command(replayCommand)
    .command(recordCommand)
    .command(smpirunCommand)
    .command(compilerCommands)
    .command(studyCommand)
    .command(calibrateCommand)
    .command(viewCommand)
    .command(playgroundCommand)
    .command(gradeCommand)
    .command(platformCommand)
    .command(datatypeCommand)
    .command(optionsCommand)
    .command(listCommand)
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

try {
  const [command, ...rest] = process.argv.slice(2);
  await (Object.hasOwn(COMPILERS, command) ? compile(COMPILERS[command], rest) : parse(process.argv.slice(2)));
} catch (error) {
  if (!(error instanceof RanksimError)) throw error;
  for (const each of [error, ...error.others]) printDiagnostic("error", each);
  process.exitCode = ExitStatus.badInput;
}
