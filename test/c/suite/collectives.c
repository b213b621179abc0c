/* Each collective: blocking and not, in place, on ints, longs and a type with gaps, and on intercommunicators. */
#include "check.h"

enum { CELLS = 96 };
/* The buffers hold longs if `is_long`, else ints. */
static long out[CELLS], in[CELLS];
static int is_long, is_blocking;
static MPI_Request request;

static void fill(void) {
  for (int i = 0; i < CELLS; i++) {
    if (is_long) out[i] = 100 * rank + i - 150, in[i] = -10 * rank - i;
    else ((int *)out)[i] = 100 * rank + i - 150, ((int *)in)[i] = -10 * rank - i;
  }
}

static void report(const char *name, int cells) {
  int values[CELLS];
  for (int i = 0; i < cells; i++) values[i] = is_long ? (int)in[i] : ((int *)in)[i];
  say_ints(name, values, cells);
}

/* Makes the call on fresh buffers, and says the first `cells` of the result. */
#define RUN(cells, Name, name, ...)                     \
  do {                                                  \
    fill();                                             \
    if (is_blocking) MPI_##Name(__VA_ARGS__);           \
    else MPI_I##name(__VA_ARGS__, &request);            \
    MPI_Wait(&request, MPI_STATUS_IGNORE);              \
    report(#Name "(" #__VA_ARGS__ ")", cells);          \
  } while (0)

static const int counts[] = {2, 0, 3, 1}, places[] = {7, 1, 2, 0};

static void moving(MPI_Comm comm, MPI_Datatype type, int n) {
  int me, both[RANKS], starts[RANKS], bytes[RANKS], own = 0;
  MPI_Datatype types[RANKS] = {type, type, type, type};
  MPI_Aint lb, extent;
  MPI_Comm_rank(comm, &me);
  MPI_Comm_size(comm, &own);
  MPI_Type_get_extent(type, &lb, &extent);
  int root = own - 1;
  for (int i = 0; i < RANKS; i++) both[i] = (me + i) % 3, starts[i] = 9 - 3 * i, bytes[i] = starts[i] * extent;
  RUN(8, Bcast, bcast, in, n, type, root, comm);
  RUN(26, Gather, gather, out, n, type, me == root ? in : NULL, n, me == root ? type : MPI_DATATYPE_NULL, root, comm);
  RUN(26, Gather, gather, me == root ? MPI_IN_PLACE : out, n, type, in, n, type, root, comm);
  RUN(28, Gatherv, gatherv, out, counts[me], type, in, me ? NULL : counts, me ? NULL : places, type, 0, comm);
  RUN(28, Gatherv, gatherv, me ? out : MPI_IN_PLACE, counts[me], type, in, counts, places, type, 0, comm);
  RUN(8, Scatter, scatter, me == root ? out : NULL, n, type, in, n, type, root, comm);
  RUN(8, Scatter, scatter, out, n, type, me == root ? MPI_IN_PLACE : in, n, type, root, comm);
  RUN(10, Scatterv, scatterv, out, counts, places, type, in, counts[me], type, root, comm);
  RUN(10, Scatterv, scatterv, out, counts, places, type, me ? in : MPI_IN_PLACE, counts[me], type, 0, comm);
  RUN(26, Allgather, allgather, out, n, type, in, n, type, comm);
  RUN(26, Allgather, allgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, n, type, comm);
  /* On a lone rank, MPICH ignores the displacement. */
  RUN(28, Allgatherv, allgatherv, out, counts[me], type, in, counts, places + (own == 1 ? 3 : 0), type, comm);
  RUN(28, Allgatherv, allgatherv, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, places, type, comm);
  RUN(26, Alltoall, alltoall, out, n, type, in, n, type, comm);
  RUN(26, Alltoall, alltoall, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, n, type, comm);
  RUN(36, Alltoallv, alltoallv, out, both, starts, type, in, both, starts, type, comm);
  RUN(36, Alltoallv, alltoallv, MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, in, both, starts, type, comm);
  RUN(36, Alltoallw, alltoallw, out, both, bytes, types, in, both, bytes, types, comm);
  RUN(36, Alltoallw, alltoallw, MPI_IN_PLACE, NULL, NULL, NULL, in, both, bytes, types, comm);
}

static void reducing(MPI_Comm comm, MPI_Datatype type, int n) {
  int me;
  MPI_Comm_rank(comm, &me);
  RUN(4, Reduce, reduce, out, me ? NULL : in, n, type, MPI_SUM, 0, comm);
  RUN(4, Reduce, reduce, me ? out : MPI_IN_PLACE, in, n, type, MPI_SUM, 0, comm);
  RUN(4, Allreduce, allreduce, out, in, n, type, MPI_SUM, comm);
  RUN(4, Allreduce, allreduce, MPI_IN_PLACE, in, n, type, MPI_MIN, comm);
  RUN(4, Scan, scan, out, in, n, type, MPI_SUM, comm);
  RUN(4, Scan, scan, MPI_IN_PLACE, in, n, type, MPI_SUM, comm);
  RUN(me ? 4 : 0, Exscan, exscan, out, in, n, type, MPI_SUM, comm);
  RUN(4, Exscan, exscan, MPI_IN_PLACE, in, n, type, MPI_SUM, comm);
  RUN(4, Reduce_scatter, reduce_scatter, out, in, counts, type, MPI_SUM, comm);
  RUN(counts[me], Reduce_scatter, reduce_scatter, MPI_IN_PLACE, in, counts, type, MPI_SUM, comm);
  RUN(4, Reduce_scatter_block, reduce_scatter_block, out, in, n, type, MPI_SUM, comm);
  RUN(n, Reduce_scatter_block, reduce_scatter_block, MPI_IN_PLACE, in, n, type, MPI_MAX, comm);
}

/* The groups are rank 0 and the other three. Rank 2 is the root. */
static void between_groups(MPI_Comm comm, MPI_Datatype type) {
  int me, twos[] = {2, 2, 2}, starts[] = {4, 0, 2}, six[] = {6}, uneven[] = {1, 3, 2};
  MPI_Comm_rank(comm, &me);
  int root = rank == 0 ? 1 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL, lone = rank ? 0 : MPI_ROOT;
  RUN(3, Bcast, bcast, in, 2, type, root, comm);
  RUN(3, Bcast, bcast, in, 2, type, lone, comm);
  RUN(7, Gather, gather, out, 2, type, in, 2, type, root, comm);
  RUN(7, Gather, gather, rank ? out : NULL, 2, type, rank ? NULL : in, 2, type, lone, comm);
  RUN(10, Gatherv, gatherv, out, counts[me], type, in, counts, places, type, lone, comm);
  RUN(3, Scatter, scatter, out, 2, type, in, 2, type, root, comm);
  RUN(4, Scatterv, scatterv, out, counts, places, type, in, counts[me], type, lone, comm);
  RUN(7, Allgather, allgather, out, rank ? 1 : 2, type, in, rank ? 2 : 1, type, comm);
  RUN(7, Allgather, allgather, out, rank ? 0 : 2, type, in, rank ? 2 : 0, type, comm);
  RUN(10, Allgatherv, allgatherv, out, counts[me], type, in, counts, places, type, comm);
  RUN(7, Alltoall, alltoall, out, rank ? 1 : 2, type, in, rank ? 2 : 1, type, comm);
  RUN(7, Alltoallv, alltoallv, out, twos, starts, type, in, twos, starts, type, comm);
  RUN(3, Reduce, reduce, out, in, 2, type, MPI_SUM, root, comm);
  RUN(3, Reduce, reduce, out, rank ? NULL : in, 2, type, MPI_SUM, lone, comm);
  RUN(3, Allreduce, allreduce, out, in, 2, type, MPI_SUM, comm);
  RUN(7, Reduce_scatter, reduce_scatter, out, in, rank ? uneven : six, type, MPI_SUM, comm);
  RUN(7, Reduce_scatter_block, reduce_scatter_block, out, in, rank ? 2 : 6, type, MPI_SUM, comm);
  MPI_Barrier(comm);
}

static void overlapping(void) {
  MPI_Request requests[4];
  int sum, all[RANKS], value = rank, passed;
  MPI_Ibarrier(MPI_COMM_WORLD, &requests[0]);
  MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[1]);
  MPI_Ibcast(&value, 1, MPI_INT, 2, MPI_COMM_WORLD, &requests[2]);
  MPI_Sendrecv(&rank, 1, MPI_INT, rank ^ 1, 0, &passed, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Iallgather(&passed, 1, MPI_INT, all, 1, MPI_INT, MPI_COMM_WORLD, &requests[3]);
  MPI_Barrier(MPI_COMM_WORLD);
  for (int i = 0; i < 4; i++)
    for (int flag = 0; !flag;) MPI_Test(&requests[(i + rank) % 4], &flag, MPI_STATUS_IGNORE);
  say("overlapping: %d %d", sum, value);
  say_ints("overlapping", all, RANKS);
}

/* Large enough for the algorithms that cut a buffer up, and for sends that wait. */
static void large(void) {
  enum { EACH = 30001 };
  long *values = malloc(RANKS * EACH * sizeof *values);
  for (int call = 0; call < 5; call++) {
    long long digest = 0;
    for (int i = 0; i < RANKS * EACH; i++) values[i] = i % 1013 * (rank - 2);
    if (call == 0) MPI_Bcast(values, RANKS * EACH, MPI_LONG, 1, MPI_COMM_WORLD);
    if (call == 1) MPI_Allreduce(MPI_IN_PLACE, values, RANKS * EACH, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (call == 2) MPI_Alltoall(MPI_IN_PLACE, 0, MPI_LONG, values, EACH, MPI_LONG, MPI_COMM_WORLD);
    if (call == 3) MPI_Allgather(MPI_IN_PLACE, 0, MPI_LONG, values, EACH, MPI_LONG, MPI_COMM_WORLD);
    if (call == 4) MPI_Alltoall(MPI_IN_PLACE, 0, MPI_BYTE, values, EACH * sizeof(long), MPI_BYTE, MPI_COMM_WORLD);
    for (int i = 0; i < RANKS * EACH; i++) digest += (long long)values[i] * (i % 11);
    SHOW(digest);
  }
  free(values);
}

#if defined MPICH || defined RANKSIM_MPI_H
static void persistent(void) {
  int given, sum;
  MPI_Request request;
  MPI_Allreduce_init(&given, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  for (int round = 1; round <= 2; round++) {
    given = round * rank;
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(sum == round * size * (size - 1) / 2);
  }
  MPI_Request_free(&request);
}
#else
static void persistent(void) {}
#endif

int main(void) {
  MPI_Comm part, inter;
  MPI_Datatype gaps, long_gaps;
  start();
  request = MPI_REQUEST_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank > 0, rank, &part);
  MPI_Intercomm_create(part, 0, MPI_COMM_WORLD, rank ? 0 : 1, 1, &inter);
  MPI_Type_vector(2, 1, 2, MPI_INT, &gaps);
  MPI_Type_vector(2, 1, 2, MPI_LONG, &long_gaps);
  MPI_Type_commit(&gaps);
  MPI_Type_commit(&long_gaps);
  for (is_blocking = 0; is_blocking < 2; is_blocking++) {
    is_long = is_blocking;
    moving(MPI_COMM_WORLD, is_long ? MPI_LONG : MPI_INT, 2);
    reducing(MPI_COMM_WORLD, is_long ? MPI_LONG : MPI_INT, 3);
    between_groups(inter, is_long ? MPI_LONG : MPI_INT);
    is_long = !is_blocking;
    moving(part, is_long ? long_gaps : gaps, 2);
    reducing(part, is_long ? MPI_LONG : MPI_INT, 3);
    moving(MPI_COMM_SELF, is_long ? MPI_LONG : MPI_INT, 1);
  }
  moving(part, MPI_INT, 0);
  reducing(part, MPI_INT, 0);
  overlapping();
  large();
  MPI_Type_free(&gaps);
  MPI_Type_free(&long_gaps);
  MPI_Comm_free(&inter);
  MPI_Comm_free(&part);
  persistent();
  return finish();
}
