import type { CommandModule } from "yargs";
import { replay } from "../../node/run.ts";
import { conduct } from "../conduct.ts";
import { type RunFlags, runFlags } from "../run-flags.ts";

export const replayCommand: CommandModule<object, RunFlags & { trace: string }> = {
  command: "replay <trace>",
  describe: "Replay a trace on a modelled platform",
  builder: (yargs) =>
    runFlags(yargs)
      .positional("trace", {
        type: "string",
        demandOption: true,
        describe: "An .rtrace, a trace of SimGrid or its index, an OTF2 archive or a GOAL schedule",
      })
      .example("$0 replay trace.txt --platform cluster.xml", "Predict the trace's time on that cluster") as never,
  handler: (flags) => conduct(flags, (options) => replay(flags.trace, options)),
};
