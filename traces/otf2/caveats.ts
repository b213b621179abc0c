// What an archive cannot tell. Each text follows a count.
export const CAVEATS = {
  uneven: "call(s) of alltoallv or alltoallw have only totals in the archive, which are spread in proportion",
  inPlace:
    "collective(s) have byte counts that fit both with and without MPI_IN_PLACE, so a size may be off by one part in the number of ranks",
  choice:
    "test(s) or wait(s) for any of several requests complete the recorded ones, though another machine might choose otherwise",
  creation: "call(s) that make communicators take no time, and synchronise nothing",
  poll: "test(s) or non-blocking probe(s) completed nothing: the time around them counts as computation, even if the rank only spun",
  silent: "send(s) or receive(s) have no message in the archive, as with MPI_PROC_NULL, and are left out",
  uncompleted: "request(s) are never completed in the archive: a send is not waited for, and any other is left out",
  bare: "record(s) of communication lie outside any MPI call, so the time that they blocked counts as computation",
  flush: "flush(es) of the trace buffer held up a rank: their time is not replayed, but is part of the measured times",
  unfinished: "rank(s) have no MPI_Finalize in the archive, and end at their last event",
  unbalanced: "region(s) are not left in the order in which they were entered, and end with the region around them",
  threads: "further thread(s) or device stream(s) are left out: only the thread that stands for each rank is replayed",
} as const;

/** The communication that the conversion leaves out. A call's own name stands for it where that is known. */
export const MISSING = {
  unsized: "collectives with no size or communicator in the archive",
  partial: "collectives whose other members' calls are absent or differ",
  inter: "collectives on intercommunicators",
  oneSided: "one-sided calls",
  io: "calls of MPI-IO",
  unsupported: "calls that a replay does not have",
  unmatched: "sends or receives whose other side is not in the archive",
  unstarted: "requests that are completed but never started in the archive",
  gap: "whatever was sent in a gap where recording was off",
  threadCalls: "messages and collectives of further threads",
} as const;

export type Caveat = keyof typeof CAVEATS | keyof typeof MISSING;

export type Count = (caveat: Caveat, times?: number, call?: string) => void;

/** The action and the text of the line that tells of a caveat. */
export function lineOf(caveat: Caveat, call?: string): [action: string, text: string] {
  if (caveat in CAVEATS) return ["caveat", CAVEATS[caveat as keyof typeof CAVEATS]];
  return ["missing", call ?? MISSING[caveat as keyof typeof MISSING]];
}

const COLLECTIVE =
  "i?(neighbor_)?(barrier|bcast|allreduce|reduce(_scatter(_block)?)?|(all)?gatherv?|scatterv?|alltoall[vw]?|(ex)?scan)";
const CREATION =
  "comm_(i?dup|split).*|comm_create(_group|_from_group)?|cart_(create|sub)|(dist_)?graph_create.*|intercomm_.*";
const ONE_SIDED =
  "r?(put|get|(get_)?accumulate)|fetch_and_op|compare_and_swap|win_(?!get_|set_|.*(keyval|errhandler)).*";

/** The calls that may communicate, with what to say if one holds no record. All others count as computation. */
const CALLS: readonly (readonly [RegExp, Caveat | undefined])[] = (
  [
    [COLLECTIVE, "unsized"],
    [CREATION, "creation"],
    [`${COLLECTIVE}_init|p(send|recv)_init|comm_(spawn.*|accept|connect|join)`, "unsupported"],
    [ONE_SIDED, "oneSided"],
    ["file_(open|close|delete|sync|preallocate|seek_shared|set_(view|size|info|atomicity)|i?(read|write).*)", "io"],
    ["i?[bsr]?send|i?m?recv|i?sendrecv(_replace)?|start(all)?", "silent"],
    ["test(all|any|some)?|im?probe|request_get_status", "poll"],
    ["wait(all|any|some)?|m?probe", undefined],
  ] as const
).map(([pattern, caveat]) => [new RegExp(`^(${pattern})(_c)?$`), caveat]);

/** `call` is such as "allreduce". Undefined for one that never communicates. */
export function kindOfCall(call: string): { readonly ifEmpty: Caveat | undefined } | undefined {
  const found = CALLS.find(([pattern]) => pattern.test(call));
  return found && { ifEmpty: found[1] };
}
