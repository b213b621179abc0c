// What makes a study's answer less sure than it sounds.
import { least } from "d3-array";
import { format } from "d3-format";
import { boundsOf, byPrice, type Choice, canTellApart, qualifying } from "./choice.ts";
import { byCase, type Finished, figuresOf, isFinished, type JudgedDesign } from "./judged.ts";
import { scalesWeakly } from "./scaling.ts";
import { nameSome, type Plan } from "./study.ts";

/** What makes the comparison itself unfair, whichever design wins. */
export function biasesOf({ axes, forEach }: Plan, designs: readonly Finished[]): string[] {
  const biases: string[] = [];
  const overpriced = designs.filter(({ spareHosts, pricing }) => spareHosts > 0 && pricing?.hosts);
  const sharesMachine = forEach.length > 0 || designs.some(({ isScheduled }) => isScheduled);
  if (overpriced.length > 0 && !sharesMachine) {
    biases.push(
      `The price of ${nameSome(overpriced)} includes hosts without a rank. To fill a machine, vary its nodes and leave np out.`,
    );
  }
  const underpriced = designs.filter(({ pricing }) => pricing?.lacksSwitches);
  if (underpriced.length > 0) {
    biases.push(
      `The price of ${nameSome(underpriced)} has no switch in it, since only those of a <cluster> are counted. Put any other in fixed.`,
    );
  }
  const cases = [...byCase(forEach, designs).values()];
  const varies = (of: (design: Finished) => unknown) => cases.some((some) => new Set(some.map(of)).size > 1);
  // The GPUs of one host have a network of their own, which such a study does compare.
  const isOnOneHost = ({ ranks, hardware, spareHosts }: Finished) =>
    ranks > 1 && !hardware.gpus && hardware.hosts - spareHosts === 1;
  if (varies(({ jobs }) => jobs[0].options.platform) && designs.every(isOnOneHost)) {
    biases.push(
      "In every design all ranks are on one host, so the networks are not compared. Use more ranks, or add map-by: node.",
    );
  }
  const isSizeOpen =
    axes.filter(({ isSearched }) => !isSearched).length > 1 &&
    axes.some(({ name }) => name === "np") &&
    !forEach.includes("np");
  if (isSizeOpen && sharesMachine)
    biases.push("The choice is among all values of np. For an answer at each, add for-each: np.");
  if (varies(({ timing }) => timing))
    biases.push("The designs differ in their timing, which is a way to simulate a machine, and no property of it.");
  else if (varies(({ range }) => range === undefined))
    biases.push("Only some designs are calibrated. The others have no range, but their times are no surer.");
  const paramsOf = ({ jobs }: Finished) => jobs[0].options.params ?? {};
  const names = new Set(
    designs.flatMap((design) => Object.keys(paramsOf(design)).filter((name) => !design.layoutNames?.includes(name))),
  );
  const varied = [...names].filter((name) => varies((design) => paramsOf(design)[name]));
  if (designs.some(({ jobs }) => scalesWeakly(jobs[0])) && varies(({ ranks }) => ranks))
    biases.push("Under weak scaling more ranks solve a larger problem, so the choice favours the smallest.");
  else if (varied.length > 0)
    biases.push(
      `The designs differ in ${varied.join(", ")}. If that changes the work, the choice favours the smallest problem.`,
    );
  return biases;
}

/** Says if the deadline lies within what the time of the choice may be, or that of a design which would be preferred. */
function deadlineCaveats(plan: Plan, finished: readonly Finished[], { winner, tied }: Choice<Finished>): string[] {
  const { deadline } = plan;
  if (deadline === undefined) return [];
  const caveats: string[] = [];
  const firstBy = (end: 0 | 1) =>
    least(
      qualifying(plan, finished, (design) => boundsOf(design)[end]),
      byPrice,
    );
  const unsure = (winner ? [winner] : tied).filter((design) => boundsOf(design)[1] > deadline);
  if (unsure.length > 0) {
    const sure = firstBy(1);
    const safely = unsure[0].range ? "meets it over its whole range" : "surely meets it";
    const instead = sure
      ? `The first that ${safely} is ${sure.name}, which takes ${figuresOf(sure)}.`
      : `No design ${safely}.`;
    const span = unsure[0].range ? "likely range" : "interval";
    const whose = winner ? `Its ${span}` : `The ${span} of ${nameSome(unsure)}`;
    caveats.push(`${whose} reaches past the deadline, so meeting that is uncertain. ${instead}`);
  }
  const hopeful = firstBy(0);
  if (hopeful && hopeful.time.mean > deadline) {
    const doubt =
      hopeful.range && hopeful.range[0] <= deadline
        ? "may yet meet the deadline, which lies inside its range."
        : "misses the deadline by less than its interval. More seeds would settle it.";
    caveats.push(`${hopeful.name}, which takes ${figuresOf(hopeful)}, ${doubt}`);
  }
  return caveats;
}

export function choiceCaveats(plan: Plan, finished: readonly Finished[], choice: Choice<Finished>): string[] {
  const { winner } = choice;
  const caveats = deadlineCaveats(plan, finished, choice);
  const alike = winner ? finished.filter((each) => each !== winner && !canTellApart(each, winner)).sort(byPrice) : [];
  // The text of a case has told of its tie.
  if (alike.length > 0 && (plan.forEach.length === 0 || choice.tied.length === 0))
    caveats.push(`Its time cannot be told apart from that of ${nameSome(alike)}.`);
  const leader = winner ?? choice.tied[0];
  const beyond = leader?.outcomes[0].rangeTerms?.slice(1) ?? [];
  if (beyond.length > 0) {
    const reasons = beyond.map(({ reason }) => reason).join("; ");
    caveats.push(
      `${winner ? "Its range" : `The range of ${leader.name}`} is wider than the calibration's own: ${reasons}.`,
    );
  }
  return caveats;
}

export function runCaveats(designs: readonly JudgedDesign[]): string[] {
  const caveats: string[] = [];
  const finished = designs.filter(isFinished);
  const unfinished = designs.filter((design) => !isFinished(design) && !design.refusal);
  if (unfinished.length > 0 && finished.length > 0)
    caveats.push(`Left out, because a run did not finish: ${nameSome(unfinished)}.`);
  const noises = designs.flatMap(({ jobs }) =>
    Object.entries(jobs[0].options.cfg).filter(([key]) => key.startsWith("noise/")),
  );
  const isNoisy = noises.some(([, value]) => Number(value) > 0);
  const [key, huge] = noises.find(([, value]) => Number(value) >= 1) ?? [];
  if (key)
    caveats.push(`${key} is ${format("~%")(Number(huge))}. For ${huge}%, write ${format("~g")(Number(huge) / 100)}.`);
  const seeds = designs[0].jobs.length;
  if (finished.some(({ outcomes }) => outcomes.some(({ isTimed }) => isTimed))) {
    const spread = seeds === 1 ? " With one seed, the spread is unknown. Add seeds: 5." : "";
    caveats.push(`Computation is the CPU time that it took in the study, so it varies from run to run.${spread}`);
  } else if (seeds === 1 && isNoisy)
    caveats.push("There is noise but only one seed, so the spread is unknown. Add seeds: 10.");
  else if (seeds === 1 && designs.some(({ isDrawn }) => isDrawn))
    caveats.push(
      "The hosts, the routes or the other jobs differ with the seed, and there is only one, so the spread is unknown. Add seeds: 10.",
    );
  if (seeds > 1 && finished.length > 0 && finished.every(({ time }) => time.error === 0)) {
    caveats.push("All seeds gave the same times. For a spread, set noise/computation and noise/network under cfg.");
  }
  return caveats;
}
