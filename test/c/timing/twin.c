/* The same calls as the TypeScript program in timing.test.js. */
#include <mpi.h>

static double grid[64 * 64];
static long totals[3000];

int main(int argc, char **argv) {
  int rank, size;
  MPI_Comm half;
  MPI_Datatype column;
  MPI_Request requests[3];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Type_vector(64, 1, 64, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  MPI_Irecv(grid, 1, column, (rank + size - 1) % size, 3, MPI_COMM_WORLD, &requests[0]);
  MPI_Issend(grid + 1, 1, column, (rank + 1) % size, 3, MPI_COMM_WORLD, &requests[1]);
  MPI_Iallreduce(MPI_IN_PLACE, totals, 3000, MPI_LONG, MPI_SUM, half, &requests[2]);
  for (int done = 0; !done;) MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  MPI_Bcast(totals, 3000, MPI_LONG, size - 1, MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
