import type { CommandModule } from "yargs";
import { RanksimError } from "../../base/errors.ts";
import { requireWritable, writeWhole } from "../../node/files.ts";

interface Flags {
  readonly out?: string;
  readonly lessons?: string;
  readonly port?: number;
}

export const playgroundCommand: CommandModule<object, Flags> = {
  command: "playground",
  describe: "Edit and run MPI programs in a browser, with lessons",
  builder: (yargs) =>
    yargs
      .options({
        out: {
          alias: "o",
          type: "string",
          requiresArg: true,
          describe: "Write it as one HTML file, and do not serve it",
        },
        lessons: { type: "string", requiresArg: true, describe: "A folder of your own lessons, in place of ours" },
        port: { type: "number", requiresArg: true, conflicts: "out", describe: "On 127.0.0.1. By default, 8642" },
      })
      .example("$0 playground -o class.html", "One file to hand to a class"),
  async handler({ out, lessons, port = 8642 }) {
    if ([out, lessons, port].some(Array.isArray))
      throw new RanksimError("usage", "a flag is given twice", { hint: "give each once" });
    if (out !== undefined) requireWritable(out);
    const { playgroundPage } = await import("../../viz/playground/page.ts");
    const page = playgroundPage((await import("../../node/lessons.ts")).lessonsIn(lessons));
    if (out === undefined) {
      const address = await (await import("../../node/serve.ts")).serve(page, port);
      process.stdout.write(`The playground is at ${address} until you press Ctrl-C.\n`);
      return;
    }
    writeWhole(out, [page]);
    process.stderr.write(`Wrote ${out}\n`);
  },
};
