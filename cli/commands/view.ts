import type { CommandModule } from "yargs";
import { prepareOutputs } from "../../node/writers.ts";
import { compareRuns } from "../../traces/analysis/differences.ts";
import { describeInputs } from "../../traces/inputs.ts";
import { describeRun, type Run, TIMED_NOTE } from "../../traces/run.ts";
import { formatAnalysis, formatDifferences, formatWhatIf } from "../explanation.ts";
import { JSON_FLAG, repeatable, TIMELINE_FORMATS, withExamples } from "../flags.ts";
import { formatAverageRank, formatLikelyRange } from "../summary.ts";
import { forTerminal, printDiagnostic, printJson, printWritten } from "../terminal.ts";

interface Arguments {
  readonly run: string;
  readonly other?: string;
  readonly out?: readonly string[];
  readonly json?: boolean;
}

function explain({ analysis, timeline }: Run): string {
  const { duration } = timeline;
  const world = timeline.ranks
    .filter(({ parent }) => parent === undefined)
    .map(({ ends }, rank) => ({ time: analysis.ranks[rank].time, finishTime: ends.at(-1) ?? 0 }));
  return formatAverageRank(world, duration) + formatAnalysis(analysis, duration, world.length, process.stdout);
}

function figuresOf(run: Run) {
  const { status, simulatedTimeRange, rangeTerms, timing, error, deadlock, warnings, whatIf, analysis } = run;
  const simulatedTime = run.timeline.duration;
  const times = { simulatedTime, simulatedTimeRange, rangeTerms, timing, isTimed: run.isTimed };
  return { status, ...times, error, deadlock, warnings, whatIf, analysis };
}

async function view({ run, other, out = [], json }: Arguments): Promise<void> {
  const paths = other === undefined ? [run] : [run, other];
  const write = prepareOutputs(out, paths.length);
  const { openRunOrTrace } = await import("../../node/saved-runs.ts");
  // Two runs of one program differ by the names of their files.
  const runs: Run[] = [];
  for (const path of paths) runs.push({ ...(await openRunOrTrace(path)), ...(other !== undefined && { title: path }) });
  await write(...runs);

  for (const warning of runs.flatMap(({ warnings }) => warnings)) printDiagnostic("warning", warning);
  const [first, second] = runs;
  if (json) {
    printJson({ runs: runs.map((each, i) => ({ file: paths[i], ...figuresOf(each) })) });
  } else {
    for (const each of runs) {
      process.stdout.write(`${forTerminal(`${each.title}, ${describeRun(each)}`)}\n`);
      if (each.inputs && !second)
        for (const line of describeInputs(each.inputs)) process.stdout.write(`${forTerminal(line)}\n`);
      if (each.isTimed) process.stdout.write(`${TIMED_NOTE}\n`);
      if (each.error) printDiagnostic("error", each.error);
    }
    const { timeline, whatIf, status } = first;
    if (second) process.stdout.write(formatDifferences(compareRuns(first, second)));
    else if (status === "finished") process.stdout.write(formatLikelyRange(first) + explain(first));
    if (!second && whatIf) process.stdout.write(formatWhatIf(whatIf, timeline.duration));
  }
  for (const path of out) printWritten(path);
}

const EXAMPLES = {
  "Write the report of a saved run": "view run.rsim -o report.html",
  "Set two runs on one time axis": "view old.rsim new.rsim -o compare.html",
};

export const viewCommand: CommandModule<object, Arguments> = {
  command: "view <run> [other]",
  describe: "Explain and draw a saved run, a Paje file or a measured run, or compare two",
  builder: (yargs) =>
    withExamples(yargs, EXAMPLES)
      .positional("run", {
        type: "string",
        demandOption: true,
        describe: "An .rsim, a Paje file, a recorded .rtrace or an OTF2 archive",
      })
      .positional("other", { type: "string", describe: "A second one, to set beside it" })
      .options({
        out: { ...repeatable, alias: "o", describe: `A file to write: ${TIMELINE_FORMATS}` },
        json: JSON_FLAG,
      }) as never,
  handler: view,
};
