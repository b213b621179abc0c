import { memoryFiles } from "../../../src/base/files.ts";
import { programSetup } from "../../../src/simulation/simulate.ts";
import { Simulation } from "../../../src/simulation/simulation.ts";
import { program } from "../../../src/smpi/api/program.ts";

/** Runs a rank function on the XML `platform`, and returns the result with the timeline. */
export function record(main, { platform, ...options }) {
  const files = memoryFiles({ "p.xml": platform });
  const simulation = new Simulation(
    programSetup(program(main), { platform: "p.xml", explain: true, ...options }, files),
  );
  return { result: simulation.advance(Number.POSITIVE_INFINITY), timeline: simulation.timeline() };
}
