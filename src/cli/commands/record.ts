import type { CommandModule } from "yargs";
import { RanksimError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { formatSize, parseSpeed } from "../../base/units.ts";
import { printDiagnostic } from "../terminal.ts";

interface Arguments {
  readonly out: string;
  readonly speed: string;
  readonly mpicc?: string;
  readonly regions?: boolean;
  readonly "--"?: readonly string[];
}

const EXAMPLE = "record -o app.rtrace -- mpirun -np 4 ./app";

async function recordRun({ out, speed, mpicc, regions, "--": command = [] }: Arguments): Promise<void> {
  if (command.length === 0) {
    throw new RanksimError("usage", "there is no command to record", { hint: `ranksim ${EXAMPLE}` });
  }
  const { record } = await import("../../node/traces/record.ts");
  const { status, recording } = await record(command, { out, speed: parseSpeed(speed), mpicc, regions });
  process.exitCode = status;
  if (!recording) {
    const message = `${command[0]} ended with status ${status}, so ${out} was not written`;
    const hint = "if the recorder says that it was built for another MPI, name the program's compiler with --mpicc";
    printDiagnostic("error", { code: "launcher-failed", message, hint });
    return;
  }
  for (const warning of recording.warnings) printDiagnostic("warning", warning);
  process.stderr.write(`Wrote ${out} (${plural(recording.ranks, "rank")}, ${formatSize(recording.bytes)})\n`);
}

/** A flag that is given twice counts as given last. */
const TEXT = {
  type: "string",
  requiresArg: true,
  coerce: (given: string | string[]) => [given].flat().at(-1),
} as const;

export const recordCommand: CommandModule<object, Arguments> = {
  command: "record",
  describe: "Record a real MPI run as a trace",
  builder: (yargs) =>
    yargs
      .options({
        out: { ...TEXT, alias: "o", demandOption: true, describe: "The .rtrace to write, where all nodes can see it" },
        speed: { ...TEXT, default: "1Gf", describe: "What one second of processor time is written as" },
        mpicc: { ...TEXT, describe: "The C compiler of the program's MPI; by default, the launcher's" },
        regions: {
          type: "boolean",
          describe: 'Record MPI_Pcontrol(1, "name") and MPI_Pcontrol(-1, "name") as regions',
        },
      })
      .example(`$0 ${EXAMPLE}`, "Record an unmodified program") as never,
  handler: recordRun,
};
