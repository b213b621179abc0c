/* Communication-bound: a 2-D halo exchange, and a reduction every tenth step. Argument: steps. */
#include <mpi.h>
#include <stdlib.h>

enum { FACE = 128 };
static double out[4][FACE], in[4][FACE];

int main(int argc, char **argv) {
  int rank, size, dims[2] = {0, 0};
  double residual = 1, total;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Dims_create(size, 2, dims);
  int width = dims[0], x = rank % width, row = rank - x;
  int peers[4] = {row + (x + 1) % width, row + (x + width - 1) % width, (rank + width) % size, (rank + size - width) % size};
  for (int step = 1; step <= atoi(argv[1]); step++) {
    MPI_Request requests[8];
    for (int i = 0; i < 4; i++) MPI_Irecv(in[i], FACE, MPI_DOUBLE, peers[i], i ^ 1, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < 4; i++) MPI_Isend(out[i], FACE, MPI_DOUBLE, peers[i], i, MPI_COMM_WORLD, &requests[4 + i]);
    MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
    if (step % 10 == 0) MPI_Allreduce(&residual, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
