// The calls that a trace cannot hold. Their time is kept out of the computation.

// MPI's arguments are all integers or pointers, and at most 13. Linux's calling conventions give each one word, and
// let a caller pass more than are used. So one signature passes on any call.
#define WORDS                                                                                                 \
  intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f, intptr_t g, intptr_t h, intptr_t i, \
      intptr_t j, intptr_t k, intptr_t l, intptr_t m
typedef int AnyCall(WORDS);

#define PASS_ON(function, is_poll, note)                                                 \
  AnyCall passed_##function __asm__(#function);                                          \
  AnyCall profiled_##function __asm__("P" #function) __attribute__((alias(#function)));  \
  int passed_##function(WORDS) {                                                         \
    bool is_entered = enter(#function, is_poll);                                         \
    int result = REAL_AS(AnyCall, "P" #function)(a, b, c, d, e, f, g, h, i, j, k, l, m); \
    if (!is_entered) return result;                                                      \
    if (resume(result)) note;                                                            \
    return leave(result);                                                                \
  }

// These communicate, or stand for work that a wait then waits for. A trace that lacks one is refused.
#define MISSING(function) PASS_ON(function, false, note_missing())

MISSING(MPI_Comm_spawn) MISSING(MPI_Comm_spawn_multiple) MISSING(MPI_Comm_accept) MISSING(MPI_Comm_connect)
MISSING(MPI_Comm_join) MISSING(MPI_Grequest_start)

#if HAS_MPI_4
MISSING(MPI_Psend_init) MISSING(MPI_Precv_init) MISSING(MPI_Pready) MISSING(MPI_Pready_range) MISSING(MPI_Pready_list)
MISSING(MPI_Parrived) MISSING(MPI_Intercomm_create_from_groups)
#endif

// The libraries' own extensions: fault tolerance, and MPICH's streams
#if MPICH_NUMVERSION >= 40000000 || OMPI_HAVE_MPI_EXT_FTMPI
MISSING(MPIX_Comm_agree) MISSING(MPIX_Comm_shrink)
#endif
#if OMPI_HAVE_MPI_EXT_FTMPI
MISSING(MPIX_Comm_iagree)
#endif
#if MPICH_NUMVERSION >= 40100000
#define MISSING_BOTH(function) MISSING(function) MISSING(function##_c)
MISSING_BOTH(MPIX_Stream_send) MISSING_BOTH(MPIX_Stream_isend) MISSING_BOTH(MPIX_Stream_recv)
MISSING_BOTH(MPIX_Stream_irecv) MISSING_BOTH(MPIX_Send_enqueue) MISSING_BOTH(MPIX_Isend_enqueue)
MISSING_BOTH(MPIX_Recv_enqueue) MISSING_BOTH(MPIX_Irecv_enqueue) MISSING_BOTH(MPIX_Allreduce_enqueue)
#endif

// These may wait, but carry none of the program's data.
#define LEFT_OUT(function) PASS_ON(function, false, caveat("of the calls were " #function ", which is left out"))

LEFT_OUT(MPI_File_get_position_shared) LEFT_OUT(MPI_Win_set_info)

#if HAS_MPI_4_1
LEFT_OUT(MPI_Buffer_iflush) LEFT_OUT(MPI_Comm_flush_buffer) LEFT_OUT(MPI_Comm_iflush_buffer)
LEFT_OUT(MPI_Comm_detach_buffer) LEFT_OUT(MPI_Comm_detach_buffer_c)

// These complete nothing, so they count as polls that failed. The wait that follows does the waiting.
#define POLL(function) PASS_ON(function, true, {})

POLL(MPI_Request_get_status_all) POLL(MPI_Request_get_status_any) POLL(MPI_Request_get_status_some)
#endif
