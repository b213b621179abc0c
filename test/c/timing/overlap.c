/* Workers compute for uneven times, and rank 0 writes the order in which their results came into a file. */
#include <mpi.h>
#include <stdio.h>

enum { TASKS = 10 };

static unsigned work(unsigned value, long steps) {
  for (long i = 0; i < steps; i++) value = (value * 1664525) ^ 12345;
  return value;
}

int main(int argc, char **argv) {
  int rank, size;
  unsigned value = 1, ignored;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == 0) {
    FILE *order = fopen(argv[1], "w");
    for (int i = 0; i < TASKS * (size - 1); i++) {
      MPI_Status status;
      MPI_Recv(&value, 1, MPI_UNSIGNED, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
      fprintf(order, "%d", status.MPI_SOURCE);
      value = work(value, 100000);
      MPI_Send(&value, 1, MPI_UNSIGNED, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
    }
    fclose(order);
  }
  for (int task = 0; rank > 0 && task < TASKS; task++) {
    MPI_Request request;
    MPI_Irecv(&ignored, 1, MPI_UNSIGNED, 0, 0, MPI_COMM_WORLD, &request);
    /* Some lengths are equal, so that ties must be broken alike, and some are too short to be charged at once. */
    value = work(value, task % 4 == 3 ? 10 : 500000L * (1 + (rank * task) % 3));
    MPI_Send(&value, 1, MPI_UNSIGNED, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  return MPI_Finalize();
}
