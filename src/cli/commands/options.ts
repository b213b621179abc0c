import type { CommandModule } from "yargs";
import { allOptions } from "../../simulation/options.ts";
import { printJson } from "../terminal.ts";

export const optionsCommand: CommandModule<object, { json?: boolean }> = {
  command: "options",
  describe: "List the keys of --cfg",
  builder: (yargs) =>
    yargs
      .option("json", { type: "boolean", describe: "Print JSON" })
      .example("$0 options", "Each key, with its default"),
  handler({ json }) {
    const options = allOptions().map(({ key, aliases = [], type, default: usual = null, help }) => {
      return { key, aliases, type: type.name, default: usual, help };
    });
    if (json) return printJson(options);
    for (const { key, aliases, type, default: usual, help } of options) {
      const names = [key, ...aliases].join(", ");
      process.stdout.write(`${names}  <${type}>${usual === null ? "" : `  default: ${usual}`}\n    ${help}.\n`);
    }
  },
};
