#!/usr/bin/env node
import yargs from "yargs";
import { RanksimError } from "../base/errors.ts";
import { VERSION } from "../base/version.ts";
import { platformCommand } from "./commands/platform.ts";
import { ExitStatus, printDiagnostic } from "./terminal.ts";

// Each file of commands/ exports one yargs CommandModule. A handler throws a RanksimError on bad input.
try {
  await yargs(process.argv.slice(2))
    .scriptName("ranksim")
    .version(VERSION)
    .locale("en")
    .command(platformCommand)
    .strict()
    .fail((message, error) => {
      throw error ?? new RanksimError("usage", message, { hint: "see ranksim --help" });
    })
    .parseAsync();
} catch (error) {
  if (!(error instanceof RanksimError)) throw error;
  for (const each of [error, ...error.others]) printDiagnostic("error", each);
  process.exitCode = ExitStatus.badInput;
}
