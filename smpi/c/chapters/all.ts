import { withLargeCounts } from "../abi/large-counts.ts";
import type { Binding } from "../binding.ts";
import { COLLECTIVE_CALLS } from "./collectives.ts";
import { COMMUNICATOR_CALLS } from "./communicators.ts";
import { COMPLETION_CALLS } from "./completion.ts";
import { DATATYPE_CALLS } from "./datatypes.ts";
import { ENVIRONMENT_CALLS } from "./environment.ts";
import { ERROR_CALLS } from "./error-handling.ts";
import { FILE_CALLS } from "./files.ts";
import { GROUP_CALLS } from "./groups.ts";
import { INFO_CALLS } from "./info.ts";
import { ONE_SIDED_CALLS } from "./one-sided.ts";
import { POINT_TO_POINT_CALLS } from "./point-to-point.ts";
import { MACRO_CALLS, SIMGRID_CALLS } from "./simgrid.ts";
import { SYSTEM_CALLS } from "./system.ts";
import { TOPOLOGY_CALLS } from "./topologies.ts";
import { UNSUPPORTED_CALLS } from "./unsupported.ts";

/** The one list of the calls. mpi.h, the relay's entry points and the manual's table are made from it. */
export const CHAPTERS: Readonly<Record<string, readonly Binding[]>> = {
  "Point-to-point": POINT_TO_POINT_CALLS,
  Requests: COMPLETION_CALLS,
  Datatypes: DATATYPE_CALLS,
  Collectives: COLLECTIVE_CALLS,
  Groups: GROUP_CALLS,
  Communicators: COMMUNICATOR_CALLS,
  Topologies: TOPOLOGY_CALLS,
  "One-sided": ONE_SIDED_CALLS,
  Files: FILE_CALLS,
  Environment: ENVIRONMENT_CALLS,
  Errors: ERROR_CALLS,
  Info: INFO_CALLS,
  SimGrid: SIMGRID_CALLS,
  "Declared, but refused when called": UNSUPPORTED_CALLS,
};

export const BINDINGS: readonly Binding[] = [
  ...Object.values(CHAPTERS).flat(),
  ...MACRO_CALLS,
  ...SYSTEM_CALLS,
].flatMap(withLargeCounts);
