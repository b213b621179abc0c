// Calls that communicate, or wait for what does, and that a trace cannot hold. Each is counted, and its time is kept
// out of the computation.

// MPI's arguments are all integers or pointers, and at most 13. Linux's calling conventions give each one word, and
// let a caller pass more than are used. So one signature passes on any call.
#define WORDS                                                                                                 \
  intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f, intptr_t g, intptr_t h, intptr_t i, \
      intptr_t j, intptr_t k, intptr_t l, intptr_t m
typedef int AnyCall(WORDS);

static int pass_on(AnyCall *real, const char *text, WORDS) {
  bool is_counted = enter();
  int result = real(a, b, c, d, e, f, g, h, i, j, k, l, m);
  if (!is_counted) return result;
  if (resume(result)) caveat(text);
  return leave(result);
}

#define COUNT(name)                                                                            \
  AnyCall counted_##name __asm__("MPI_" #name);                                                \
  AnyCall profiled_##name __asm__("PMPI_" #name) __attribute__((alias("MPI_" #name)));         \
  int counted_##name(WORDS) {                                                                  \
    const char *text = "of the calls were MPI_" #name ", which is left out";                   \
    return pass_on(REAL_AS(AnyCall, name), text, a, b, c, d, e, f, g, h, i, j, k, l, m);       \
  }

// With its large-count form, where there is one.
#if MPI_VERSION >= 4
#define COUNT_BOTH(name) COUNT(name) COUNT(name##_c)
#else
#define COUNT_BOTH(name) COUNT(name)
#endif

// One-sided communication
COUNT_BOTH(Put) COUNT_BOTH(Get) COUNT_BOTH(Accumulate) COUNT_BOTH(Get_accumulate) COUNT_BOTH(Rput) COUNT_BOTH(Rget)
COUNT_BOTH(Raccumulate) COUNT_BOTH(Rget_accumulate) COUNT_BOTH(Win_create) COUNT_BOTH(Win_allocate)
COUNT_BOTH(Win_allocate_shared)
COUNT(Fetch_and_op) COUNT(Compare_and_swap) COUNT(Win_create_dynamic) COUNT(Win_free) COUNT(Win_fence) COUNT(Win_start)
COUNT(Win_complete) COUNT(Win_post) COUNT(Win_wait) COUNT(Win_test) COUNT(Win_lock) COUNT(Win_lock_all)
COUNT(Win_unlock) COUNT(Win_unlock_all) COUNT(Win_flush) COUNT(Win_flush_all) COUNT(Win_flush_local)
COUNT(Win_flush_local_all) COUNT(Win_set_info)

// Files: the large-count forms, and a look at the shared pointer, which takes a lock
#if MPI_VERSION >= 4
#define COUNT_ACCESSES(verb)                                                                                     \
  COUNT(File_##verb##_c) COUNT(File_##verb##_all_c) COUNT(File_##verb##_at_c) COUNT(File_##verb##_at_all_c)      \
  COUNT(File_##verb##_shared_c) COUNT(File_##verb##_ordered_c) COUNT(File_##verb##_all_begin_c)                  \
  COUNT(File_##verb##_at_all_begin_c) COUNT(File_##verb##_ordered_begin_c) COUNT(File_i##verb##_c)               \
  COUNT(File_i##verb##_all_c) COUNT(File_i##verb##_at_c) COUNT(File_i##verb##_at_all_c) COUNT(File_i##verb##_shared_c)
COUNT_ACCESSES(read) COUNT_ACCESSES(write)
#endif
COUNT(File_get_position_shared)

// It waits until the buffered sends have left, and libraries spin while they wait.
COUNT_BOTH(Buffer_detach)

// Other jobs, and requests that the program completes itself
COUNT(Comm_spawn) COUNT(Comm_spawn_multiple) COUNT(Comm_accept) COUNT(Comm_connect) COUNT(Comm_join)
COUNT(Grequest_start)

#if MPI_VERSION >= 4
#define COUNT_SENDS(blocking, immediate) COUNT(blocking##_c) COUNT(immediate##_c) COUNT(blocking##_init_c)
#define COUNT_COLLECTIVE(blocking, immediate) COUNT_SENDS(blocking, immediate) COUNT(blocking##_init)

COUNT_SENDS(Send, Isend) COUNT_SENDS(Ssend, Issend) COUNT_SENDS(Bsend, Ibsend) COUNT_SENDS(Rsend, Irsend)
COUNT_SENDS(Recv, Irecv)
COUNT_BOTH(Isendrecv) COUNT_BOTH(Isendrecv_replace)
COUNT(Sendrecv_c) COUNT(Sendrecv_replace_c) COUNT(Mrecv_c) COUNT(Imrecv_c) COUNT(Psend_init) COUNT(Precv_init)
COUNT(Pready) COUNT(Pready_range) COUNT(Pready_list) COUNT(Parrived) COUNT(Comm_create_from_group)
COUNT(Intercomm_create_from_groups) COUNT(Barrier_init)
COUNT_COLLECTIVE(Bcast, Ibcast)
COUNT_COLLECTIVE(Reduce, Ireduce)
COUNT_COLLECTIVE(Allreduce, Iallreduce)
COUNT_COLLECTIVE(Scan, Iscan)
COUNT_COLLECTIVE(Exscan, Iexscan)
COUNT_COLLECTIVE(Reduce_scatter, Ireduce_scatter)
COUNT_COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block)
COUNT_COLLECTIVE(Gather, Igather)
COUNT_COLLECTIVE(Gatherv, Igatherv)
COUNT_COLLECTIVE(Scatter, Iscatter)
COUNT_COLLECTIVE(Scatterv, Iscatterv)
COUNT_COLLECTIVE(Allgather, Iallgather)
COUNT_COLLECTIVE(Allgatherv, Iallgatherv)
COUNT_COLLECTIVE(Alltoall, Ialltoall)
COUNT_COLLECTIVE(Alltoallv, Ialltoallv)
COUNT_COLLECTIVE(Alltoallw, Ialltoallw)
COUNT_COLLECTIVE(Neighbor_allgather, Ineighbor_allgather)
COUNT_COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv)
COUNT_COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall)
COUNT_COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv)
COUNT_COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw)
#endif
