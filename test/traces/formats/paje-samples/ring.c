#include <mpi.h>
#include <unistd.h>

/* Rank 0 is late, so rank 1 waits for it; then every rank passes data round a ring and joins a sum. */
int main(int argc, char **argv) {
  static char out[100000], in[100000];
  int rank, size, sum;
  MPI_Request requests[2];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == 0) {
    smpi_execute_flops(1e7);
    MPI_Send(out, 100000, MPI_CHAR, 1, 7, MPI_COMM_WORLD);
  } else if (rank == 1) {
    MPI_Recv(in, 100000, MPI_CHAR, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else {
    usleep(2000);
  }
  MPI_Irecv(in, 1000, MPI_CHAR, (rank + size - 1) % size, 8, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(out, 1000, MPI_CHAR, (rank + 1) % size, 8, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  smpi_execute_flops(1e6 * (rank + 1));
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
