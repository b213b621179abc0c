import type { CommandModule } from "yargs";
import { BUILTIN_PLATFORMS } from "../../platforms/builtin.ts";
import { listAlgorithms } from "../../smpi/collectives/catalogue.ts";
import { formatTable, printJson } from "../terminal.ts";

export const listCommand: CommandModule<object, { json?: boolean }> = {
  command: "list",
  describe: "List the built-in platforms and the collective algorithms",
  builder: (yargs) =>
    yargs
      .option("json", { type: "boolean", describe: "Print JSON" })
      .example("$0 list | grep allreduce", "The names that --cfg smpi/allreduce takes"),
  handler({ json }) {
    const platforms = BUILTIN_PLATFORMS.map(({ name, description }) => ({ name, description }));
    const algorithms = listAlgorithms();
    if (json) return printJson({ platforms, algorithms });
    const table = (entries: readonly Record<string, string>[]) =>
      formatTable(entries.map((entry) => ["", ...Object.values(entry)]));
    process.stdout.write(`Platforms, for --platform NAME\n${table(platforms)}\n`);
    process.stdout.write(`Algorithms, for --cfg smpi/COLLECTIVE:NAME\n${table(algorithms)}`);
  },
};
