// What the writer and the readers of .rtrace agree on. docs/rtrace.md describes the format.
import { type CollectiveName, THIS_ROOT } from "../../smpi/calls/collectives.ts";
import { ANY, NO_PEER, SendMode } from "../../smpi/calls/messages.ts";
import { type Access, EVERY_RANK } from "../../smpi/calls/windows.ts";

export const FORMAT_VERSION = 4;

/** The core's constants that a field's -1, -2 and -3 stand for. The numbers are the format's, and never change. */
export type Constants = readonly number[];

export const PEERS: Constants = [ANY, NO_PEER];
export const TAGS: Constants = [ANY];
export const ROOTS: Constants = [ANY, NO_PEER, THIS_ROOT];
export const TARGETS: Constants = [EVERY_RANK, NO_PEER];

export const encode = (constants: Constants, value: number) => (value < 0 ? -1 - constants.indexOf(value) : value);
export const decode = (constants: Constants, field: number) => (field < 0 ? constants[-1 - field] : field);

/** The fields that name a message's peer and tag. */
export const envelope = (peer: number, tag: number) => [encode(PEERS, peer), encode(TAGS, tag)];

/** No buffer, no communicator, no colour, or a list of mixed types. */
export const NONE = -1;

/** A send mode, and how a type lists its parts, are written as their places in these lists. */
export const MODES = [SendMode.standard, SendMode.synchronous, SendMode.buffered, SendMode.ready] as const;
export const LISTINGS = [undefined, "indexed", "struct"] as const;

type Buffers = "BUFFER" | "LIST";

export interface CollectiveLayout {
  readonly hasRoot?: boolean;
  readonly reduces?: boolean;
  readonly sent?: Buffers;
  readonly received?: Buffers;
}

const TWO = { sent: "BUFFER", received: "BUFFER" } as const;
const GATHERING = { sent: "BUFFER", received: "LIST" } as const;
const LISTS = { sent: "LIST", received: "LIST" } as const;

export const COLLECTIVES: Readonly<Record<CollectiveName, CollectiveLayout>> = {
  barrier: {},
  bcast: { hasRoot: true, sent: "BUFFER" },
  reduce: { hasRoot: true, reduces: true, ...TWO },
  allreduce: { reduces: true, ...TWO },
  scan: { reduces: true, ...TWO },
  exscan: { reduces: true, ...TWO },
  reduce_scatter: { reduces: true, ...TWO },
  gather: { hasRoot: true, ...TWO },
  scatter: { hasRoot: true, ...TWO },
  gatherv: { hasRoot: true, ...GATHERING },
  scatterv: { hasRoot: true, sent: "LIST", received: "BUFFER" },
  allgather: TWO,
  alltoall: TWO,
  allgatherv: GATHERING,
  alltoallv: LISTS,
  neighbor_allgather: GATHERING,
  neighbor_allgatherv: GATHERING,
  neighbor_alltoall: LISTS,
  neighbor_alltoallv: LISTS,
};

interface AccessLayout {
  readonly sends: boolean;
  readonly fetches: boolean;
  readonly isAtomic: boolean;
  readonly compares: boolean;
}

export const ACCESSES = {
  put: { sends: true, fetches: false, isAtomic: false, compares: false },
  get: { sends: false, fetches: true, isAtomic: false, compares: false },
  accumulate: { sends: true, fetches: false, isAtomic: true, compares: false },
  get_accumulate: { sends: true, fetches: true, isAtomic: true, compares: false },
  fetch: { sends: false, fetches: true, isAtomic: true, compares: false },
  compare_and_swap: { sends: true, fetches: true, isAtomic: true, compares: true },
} satisfies Record<string, AccessLayout>;

export function nameOfAccess({ sent, result, isAtomic, expected }: Access): keyof typeof ACCESSES {
  if (!isAtomic) return sent ? "put" : "get";
  if (!sent) return "fetch";
  return expected ? "compare_and_swap" : result ? "get_accumulate" : "accumulate";
}

/** `first count step` for each run of evenly spaced numbers. */
export function toRuns(numbers: readonly number[]): number[] {
  const runs: number[] = [];
  for (let first = 0, end = 1; first < numbers.length; first = end++) {
    const step = end < numbers.length ? numbers[end] - numbers[first] : 1;
    while (numbers[end] - numbers[end - 1] === step) end++;
    runs.push(numbers[first], end - first, step);
  }
  return runs;
}

/** Each flag is one bit, from the lowest. That a file had to be new is not kept: only calls that succeeded are. */
export const FILE_FLAGS = ["reads", "writes", "creates", "appends", "deletesOnClose"] as const;

/** What `file_seek` counts from. */
export const ORIGINS = ["start", "pointer", "end"] as const;
