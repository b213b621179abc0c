// A study on the terminal: progress, Ctrl-C, the table and the recommendation.
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { RanksimError } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import { formatEnergy, formatTime } from "../base/units.ts";
import { conductStudy } from "../node/study/conduct.ts";
import { localExecutor } from "../node/study/local-executor.ts";
import { latenessOf } from "../studies/choice.ts";
import type { Findings } from "../studies/conclusions.ts";
import type { Tally } from "../studies/jobs.ts";
import { formatEstimate, formatPrice, type JudgedDesign } from "../studies/judged.ts";
import { resultsOf } from "../studies/results.ts";
import { describeTiming } from "../studies/study.ts";
import { formatRange } from "../traces/run.ts";
import { ProgressBar } from "./progress.ts";
import {
  ExitStatus,
  formatTable,
  forTerminal,
  paint,
  printDiagnostic,
  printJson,
  printWritten,
  wrap,
} from "./terminal.ts";

export interface StudyFlags {
  readonly file: string;
  readonly out: string;
  readonly jobs?: number;
  readonly executor?: "local" | "slurm";
  readonly sbatch?: readonly string[];
  readonly json?: boolean;
}

const MOST_ROWS = 60;
const MOST_ERRORS = 5;

const failureOf = ({ outcomes }: JudgedDesign) => outcomes.find(({ status }) => status !== "finished");

function formatDesigns({ plan, designs, winner, tied, cases, front }: Findings): string {
  const choices = [{ winner, tied }, ...cases];
  const winners = new Set<JudgedDesign>(choices.flatMap((choice) => choice.winner ?? []));
  const isTied = new Set<JudgedDesign>(choices.flatMap((choice) => choice.tied));
  const { axes, deadline, budget = Infinity } = plan;
  const shown =
    designs.length > MOST_ROWS ? [...new Set([...winners, ...isTied, ...front])].slice(0, MOST_ROWS) : designs;
  const remarkOf = (design: JudgedDesign) =>
    [
      winners.has(design) ? "recommended" : isTied.has(design) && "tied",
      latenessOf(design, deadline),
      (design.price ?? 0) > budget && "over budget",
    ]
      .filter(Boolean)
      .join(", ");
  const columns: [name: string, cellOf: (design: JudgedDesign) => string | undefined][] = [
    ...axes.map(({ name }): [string, (design: JudgedDesign) => string] => [
      forTerminal(name),
      ({ values }) => forTerminal(values[name] ?? ""),
    ]),
    [
      "one run",
      ({ time, repeats }) => (time && plan.total !== undefined ? formatTime(time.mean / repeats) : undefined),
    ],
    ["time", (design) => (design.time ? formatEstimate(design.time) : failureOf(design)?.status)],
    ["likely range", ({ range }) => range && formatRange(range)],
    ["price", ({ price }) => (price === undefined ? undefined : formatPrice(price))],
    ["energy", ({ energy }) => (energy === undefined ? undefined : formatEnergy(energy))],
  ];
  const filled = columns.filter(([, cellOf]) => shown.some((design) => cellOf(design) !== undefined));
  const rows = shown.map((design) => [...filled.map(([, cellOf]) => cellOf(design) ?? ""), remarkOf(design)]);
  const table = formatTable(
    [filled.map(([name]) => name), ...rows],
    "l".repeat(axes.length).padEnd(filled.length, "r"),
  );
  return shown === designs
    ? table
    : `${table}Of ${plural(designs.length, "design")}, these are the best, and those that no other beats in every way.\n`;
}

export async function study({ file, out, jobs, executor, sbatch, json }: StudyFlags): Promise<void> {
  if (sbatch && executor !== "slurm")
    throw new RanksimError("usage", "--sbatch has no effect without Slurm", { hint: "add --executor slurm" });
  const bar = new ProgressBar();
  const interruption = new AbortController();
  const interrupt = () => interruption.abort();
  let failure: unknown;
  let tally: Tally = { queued: 0, running: 0, reused: 0, ended: 0 };
  const redraw = setInterval(() => {
    const { queued, running, reused, ended } = tally;
    const all = queued + running + ended;
    if (all > 0) bar.show(ended / all, `${ended + reused} of ${plural(all + reused, "run")} done, ${running} running`);
  }, 100);
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  const done = await conductStudy(file, out, {
    async openExecutor(terms, isTimed) {
      // Runs that share caches and memory would be charged for each other's work.
      if (executor !== "slurm") return localExecutor(terms, jobs ?? (isTimed ? 1 : availableParallelism()));
      return (await import("../node/study/slurm/executor.ts")).slurmExecutor(terms, {
        throttle: jobs,
        options: sbatch,
        warn(warning) {
          bar.clear();
          printDiagnostic("warning", warning);
        },
        fail(error) {
          failure = error;
          interrupt();
        },
      });
    },
    onProgress(latest) {
      tally = latest;
    },
    signal: interruption.signal,
  }).finally(() => {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
    clearInterval(redraw);
    bar.clear();
  });
  if (failure) throw failure;
  if (!done) {
    process.stderr.write("Cancelled. The runs that finished are kept, and the same command goes on from there.\n");
    process.exitCode = ExitStatus.cancelled;
    return;
  }

  const { findings, written, earlier } = done;
  const failed = findings.designs.filter((design) => failureOf(design) && !design.refusal);
  for (const warning of findings.warnings) printDiagnostic("warning", warning);
  for (const design of failed.slice(0, MOST_ERRORS)) {
    const { error, status } = failureOf(design) ?? {};
    printDiagnostic("error", {
      code: "",
      ...error,
      message: `with ${forTerminal(design.name)}: ${error?.message ?? status}`,
    });
  }
  if (json) {
    printJson(resultsOf(findings));
  } else {
    const { recommendation, cases, notes, caveats, designs } = findings;
    const reasons = designs.flatMap(({ name, refusal }) => (refusal ? [`${name} is out: ${refusal.message}.`] : []));
    const more =
      reasons.length > MOST_ERRORS ? [`The report has the reasons of all ${reasons.length} that are out.`] : [];
    const texts = [
      recommendation,
      ...cases.map(({ text }) => text),
      ...notes,
      ...caveats,
      ...reasons.slice(0, MOST_ERRORS),
      ...more,
    ];
    const [answer, ...rest] = texts.map((text) => wrap(forTerminal(text)));
    process.stdout.write(
      `${formatDesigns(findings)}\n${[paint("bold", answer, process.stdout), ...rest].join("\n")}\n`,
    );
  }
  process.stderr.write(
    `Ran ${plural(tally.ended, "simulation")}${tally.reused > 0 ? `, and reused ${tally.reused}` : ""}, with the ${describeTiming(findings.designs)}.\n`,
  );
  if (findings.designs.some(({ outcomes }) => outcomes.some(({ files }) => files)))
    process.stderr.write(`What the runs printed or wrote is in ${join(out, "runs")}, as the report says for each.\n`);
  if (earlier) process.stderr.write(`Kept the earlier results in ${earlier}\n`);
  for (const path of written) printWritten(path);
  if (failed.length > 0) process.exitCode = ExitStatus.failed;
}
