// What an archive cannot tell. Each text follows a count.
export const CAVEATS = {
  unsized:
    "call(s) of collectives have no size or communicator in the archive, and are left out with the time spent in them",
  uneven: "call(s) of alltoallv or alltoallw have only totals in the archive, which are spread in proportion",
  inPlace:
    "collective(s) have byte counts that fit both with and without MPI_IN_PLACE, so a size may be off by one part in the number of ranks",
  choice:
    "test(s) or wait(s) for any of several requests complete the recorded ones, though another machine might choose otherwise",
  partial: "call(s) of collectives are left out, because the other members' calls are missing or differ",
  inter: "call(s) of collectives on intercommunicators are left out",
  creation: "call(s) that make communicators take no time, and synchronise nothing",
  oneSided: "call(s) for one-sided communication are left out with the time spent in them",
  io: "call(s) of MPI-IO are left out with the time spent in them",
  detach: "call(s) of MPI_Buffer_detach are left out with the time spent in them",
  poll: "test(s) or non-blocking probe(s) completed nothing: the time around them counts as computation, even if the rank only spun",
  silent: "send(s) or receive(s) have no message in the archive, as with MPI_PROC_NULL, and are left out",
  unmatched: "send(s) or receive(s) are left out, because the archive lacks their other side",
  uncompleted: "request(s) are never completed in the archive: a send is not waited for, and any other is left out",
  unstarted: "request(s) are completed but never started in the archive, and are left out",
  bare: "record(s) of communication lie outside any MPI call, so the time that they blocked counts as computation",
  gap: "gap(s) where recording was off count as computation, whatever was sent in them",
  flush: "flush(es) of the trace buffer held up a rank: their time is not replayed, but is part of the measured times",
  unfinished: "rank(s) have no MPI_Finalize in the archive, and end at their last event",
  unbalanced: "region(s) are not left in the order in which they were entered, and end with the region around them",
  threads: "further thread(s) or device stream(s) are left out: only the thread that stands for each rank is replayed",
} as const;

export type Caveat = keyof typeof CAVEATS;

export type Count = (caveat: Caveat, times?: number) => void;

const COLLECTIVE =
  "i?(neighbor_)?(barrier|bcast|allreduce|reduce(_scatter(_block)?)?|(all)?gatherv?|scatterv?|alltoall[vw]?|(ex)?scan)";
const CREATION =
  "comm_(i?dup|split|spawn|accept|connect|join).*|comm_create(_group|_from_group)?|cart_(create|sub)|(dist_)?graph_create.*|intercomm_.*";
const ONE_SIDED =
  "r?(put|get|(get_)?accumulate)|fetch_and_op|compare_and_swap|win_(?!get_|set_|.*(keyval|errhandler)).*";

/** The calls that may communicate, with what to say if one holds no record. All others count as computation. */
const CALLS: readonly (readonly [RegExp, Caveat | undefined])[] = (
  [
    [COLLECTIVE, "unsized"],
    [CREATION, "creation"],
    [ONE_SIDED, "oneSided"],
    ["file_(open|close|delete|sync|preallocate|seek_shared|set_(view|size|info|atomicity)|i?(read|write).*)", "io"],
    ["buffer_detach", "detach"],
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
