import type { Diagnostic } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { Flag } from "../common/flags.ts";
import { nameCall, placeOf } from "../messages/call-names.ts";
import { gives, needs, type Step } from "../messages/history.ts";
import type { Request } from "../messages/request.ts";
import type { Strand } from "../ranks/strand.ts";

const MOST_LINES = 6;

/** Plays the steps again with the same matches, but with no send buffered. Returns where each strand then sticks. */
function stuckSteps(history: readonly Step[]): Map<Strand, Step> {
  // Each strand's steps, last first.
  const left = new Map<Strand, Step[]>(history.map(({ strand }) => [strand, []]));
  for (const step of history.toReversed()) left.get(step.strand)?.push(step);
  const done = new Set<object>();
  const waitingFor = new Map<object, Strand[]>();
  const runnable = [...left.keys()];
  for (const strand of runnable) {
    const steps = left.get(strand) ?? [];
    for (let step = steps.at(-1); step; step = steps.at(-1)) {
      const needed = needs(step);
      if (needed && !done.has(needed)) {
        waitingFor.set(needed, [...(waitingFor.get(needed) ?? []), strand]);
        break;
      }
      steps.pop();
      const given = gives(step);
      if (!given) continue;
      done.add(given);
      runnable.push(...(waitingFor.get(given) ?? []));
    }
  }
  return new Map([...left].flatMap(([strand, steps]) => steps.slice(-1).map((step): [Strand, Step] => [strand, step])));
}

/** The requests at which a cycle of strands sticks, from a buffered send on. */
function cycleOf(stuck: ReadonlyMap<Strand, Step>, giverOf: ReadonlyMap<object | undefined, Strand>): Request[] {
  const path = new Set<Step>();
  let [step] = stuck.values();
  for (; !path.has(step); step = stuck.get(giverOf.get(needs(step)) as Strand) as Step) path.add(step);
  const steps = [...path];
  const cycle = steps.slice(steps.indexOf(step)).flatMap((each) => (each.kind === "wait" ? [each.request] : []));
  const first = Math.max(
    0,
    cycle.findIndex((request) => request.has(Flag.detached)),
  );
  return [...cycle.slice(first), ...cycle.slice(0, first)];
}

/** The failure of a program that ended only because the library buffered its small sends. */
export function findUnsafeSends(history: readonly Step[]): Diagnostic | undefined {
  const stuck = stuckSteps(history);
  if (stuck.size === 0) return undefined;
  const cycle = cycleOf(stuck, new Map(history.map((step) => [gives(step), step.strand])));
  const lines = cycle
    .slice(0, MOST_LINES)
    .map((request) => `${nameCall(request)} would wait for ${nameCall(request.match as Request)}`);
  if (cycle.length > MOST_LINES) lines.push(`and so on, round a cycle of ${plural(cycle.length, "rank")}`);
  return {
    code: "unsafe-send",
    message: ["the program ends only because small sends are buffered; without that it deadlocks:", ...lines].join(
      "\n  ",
    ),
    at: placeOf(cycle[0]),
    hint: "MPI does not promise to buffer; post the receive first, or use sendrecv or isend",
  };
}
