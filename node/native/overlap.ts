// Lets ranks compute at the same time on this machine's cores. The simulated run is the same as if they took turns.
import { LEAST_INSTRUCTIONS, type Process } from "../../smpi/c/objects/process.ts";
import { computeOpenly, mayComputeOpenly } from "../../smpi/calls/job.ts";
import type { Launch } from "./launch.ts";
import type { RankProcess } from "./rank-process.ts";

/** A shorter computation gains less from running beside others than watching it costs. */
export const LONG_INSTRUCTIONS = 1e6;
const [SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS] = [0.03, 2];
const NEVER_SET = new Int32Array(new SharedArrayBuffer(4));

/** The pauses grow, so that a long wait takes little from the ranks that compute. */
function pause(launch: Launch, since: number): void {
  Atomics.wait(NEVER_SET, 0, 0, Math.min(LONGEST_PAUSE_MS, SHORTEST_PAUSE_MS + (performance.now() - since) / 8));
  launch.receive(false);
}

/**
 * Starts the simulated computation of a process that is still running, once that is known to be long enough to be
 * charged. Returns whether it has. `reported` is the count of instructions that its records have told of.
 */
export function overlap(p: Process, process: RankProcess, reported: number): boolean {
  const { rank, owed, flopsPerUnit } = p;
  const { launch } = process.pipe;
  if (p.isExcused || flopsPerUnit === 0 || !mayComputeOpenly(rank)) return false;
  const progress = () => launch.instructionsOf(rank.id) - reported;
  let since = performance.now();
  while (progress() < LEAST_INSTRUCTIONS) {
    if (process.hasStopped) return false;
    pause(launch, since);
  }
  let flops = 0;
  rank.begin("compute", undefined);
  computeOpenly(rank, (noise) => ({
    get isOver() {
      return process.hasStopped;
    },
    look() {
      const before = flops;
      flops = (owed + (process.hasStopped ? (process.first?.length ?? 0) : progress())) * flopsPerUnit * noise;
      if (before === 0) since = performance.now();
      return flops;
    },
    pause: (untilAnyEnds) => (untilAnyEnds ? launch.receive(true) : pause(launch, since)),
  }));
  return true;
}
