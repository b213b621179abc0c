// The entry "ranksim", which runs anywhere. Whatever it exports is a promise to users.
export { type Diagnostic, type Location, RanksimError } from "./base/errors.ts";
export type { RankResult, Result } from "./simulation/result.ts";
export { type ProgramOptions, replay, simulate } from "./simulation/simulate.ts";
export type { Progress, RunOptions } from "./simulation/simulation.ts";
export { bytes } from "./smpi/api/arguments.ts";
export { type Program, program } from "./smpi/api/program.ts";
export type { Call, Communicator, Data, Mpi, Operator, Request, Status, Steps } from "./smpi/api/types.ts";
