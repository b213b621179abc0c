import type { Program } from "../../smpi/api/program.ts";

export interface BuiltinWorkload {
  readonly description: string;
  /** Only the workload that is run is loaded. */
  load(): Promise<Program>;
}

/** By the name that `ranksim run` and a study take in the place of a file. */
export const WORKLOADS: Readonly<Record<string, BuiltinWorkload>> = {};
