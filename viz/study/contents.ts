// What a study's report holds, as JSON for the code in browser/.
import type { Diagnostic } from "../../base/errors.ts";
import { canTellApart } from "../../studies/choice.ts";
import type { Findings } from "../../studies/conclusions.ts";
import type { JudgedDesign } from "../../studies/judged.ts";
import { commandOf } from "../../studies/results.ts";
import type { Outcome, Plan, StudyJob } from "../../studies/study.ts";

export interface ShownDesign extends Omit<JudgedDesign, "jobs" | "outcomes"> {
  /** Its place in the plan, and in `Contents.designs`. */
  readonly id: number;
  /** The first seed's. The others differ in their seed only. */
  readonly job: StudyJob;
  readonly runs: readonly (Pick<Outcome, "status" | "simulatedTime" | "error" | "files"> & { readonly seed: number })[];
  readonly criticalPath: Outcome["criticalPath"];
  readonly phases: Outcome["phases"];
  /** Whether it wins the study, or its case. */
  readonly isRecommended: boolean;
  readonly isOnFront: boolean;
  readonly rangeTerms: Outcome["rangeTerms"];
  /** Whether its time cannot be told apart from the winner's. Without a winner, it is whether the design is in a tie. */
  readonly isAlike: boolean;
}

/** Where the study was run. */
export interface Place {
  readonly folder: string;
  /** The folder of its results, as an absolute path. */
  readonly out: string;
  /** An absolute path as it is spelled from there. */
  shorten(path: string): string;
}

export interface Contents extends Pick<Plan, "title" | "axes" | "total" | "deadline" | "budget"> {
  readonly designs: readonly ShownDesign[];
  readonly winner?: number;
  readonly recommendation: string;
  /** Each with its text, and the designs that finished. */
  readonly cases: readonly { readonly text: string; readonly designs: readonly number[] }[];
  readonly notes: readonly string[];
  readonly caveats: readonly string[];
  /** For each value of each axis, the winner among the designs that have it, or else those that tie. */
  readonly winners: readonly (readonly (readonly number[])[])[];
  readonly warnings: readonly Diagnostic[];
  readonly folder: string;
  /** The commands' paths, each with its spelling from `folder`. */
  readonly paths: Readonly<Record<string, string>>;
}

export function contentsOf(findings: Findings, { folder, out, shorten }: Place): Contents {
  const { plan, designs, winner, tied, recommendation, cases, notes, caveats, warnings } = findings;
  const { title, axes, total, deadline, budget } = plan;
  const ids = new Map(designs.map((design, id) => [design, id]));
  const front = new Set<JudgedDesign>(findings.front);
  const inTie = new Set<JudgedDesign>([...tied, ...cases.flatMap((each) => each.tied)]);
  const winners = new Set<JudgedDesign | undefined>([winner, ...cases.map((each) => each.winner)]);
  // The page writes a command when it is asked for one: one for every run would be most of the file.
  const paths: Record<string, string> = {};
  for (const { jobs } of designs) commandOf(jobs[0], (path) => (paths[path] ??= shorten(path)));
  const shown = designs.map((design, id): ShownDesign => {
    const { jobs, outcomes, ...figures } = design;
    const { time, range } = design;
    return {
      ...figures,
      id,
      job: jobs[0],
      runs: outcomes.map(({ status, simulatedTime, error, files }, i) => {
        return { seed: jobs[i].options.seed, status, simulatedTime, error, files: files && shorten(`${out}/${files}`) };
      }),
      criticalPath: design.time && outcomes[0].criticalPath,
      phases: design.time && outcomes[0].phases,
      isRecommended: winners.has(design),
      isOnFront: front.has(design),
      rangeTerms: range && outcomes[0].rangeTerms,
      isAlike: winner
        ? !!time && !design.isOutdone && design !== winner && !canTellApart({ time, range }, winner)
        : inTie.has(design),
    };
  });
  return {
    ...{ title, axes, total, deadline, budget, recommendation, notes, caveats, warnings, folder, paths },
    designs: shown,
    cases: cases.map(({ text, designs }) => ({ text, designs: designs.map((design) => ids.get(design) as number) })),
    winner: winner && ids.get(winner),
    winners: findings.winners.map(({ byValue }) =>
      byValue.map((each) => (each.winner ? [each.winner] : each.tied).map((design) => ids.get(design) as number)),
    ),
  };
}
