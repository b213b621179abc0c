#include <mpi.h>

#define WORLD MPI_COMM_WORLD

/* Every way to send and to complete, round a ring. The message of step n has the tag n and holds n ints. */
int main(int argc, char **argv) {
  int out[32], in[2][32], rank, size, index, count, indices[2];
  MPI_Request requests[4];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  int to = (rank + 1) % size, from = (rank + size - 1) % size;

  MPI_Sendrecv(out, 1, MPI_INT, to, 1, in[0], 1, MPI_INT, from, 1, WORLD, MPI_STATUS_IGNORE);

  MPI_Send(out, 2, MPI_INT, to, 2, WORLD);
  MPI_Recv(in[0], 2, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);

  MPI_Irecv(in[0], 3, MPI_INT, MPI_ANY_SOURCE, 3, WORLD, &requests[0]);
  MPI_Ssend(out, 3, MPI_INT, to, 3, WORLD);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

  for (int i = 0; i < 2; i++) {
    MPI_Irecv(in[i], 4, MPI_INT, from, 4, WORLD, &requests[i]);
    MPI_Isend(out, 4, MPI_INT, to, 4, WORLD, &requests[2 + i]);
  }
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);

  MPI_Irecv(in[0], 5, MPI_INT, from, 5, WORLD, &requests[0]);
  MPI_Send(out, 5, MPI_INT, to, 5, WORLD);
  MPI_Waitany(1, requests, &index, MPI_STATUS_IGNORE);

  if (argc > 1) {
    MPI_Irecv(in[0], 6, MPI_INT, from, 6, WORLD, &requests[0]);
    MPI_Send(out, 6, MPI_INT, to, 6, WORLD);
    MPI_Waitsome(1, requests, &count, indices, MPI_STATUSES_IGNORE);

    MPI_Recv_init(in[0], 7, MPI_INT, from, 7, WORLD, &requests[0]);
    MPI_Send_init(out, 7, MPI_INT, to, 7, WORLD, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Start(&requests[0]);
    MPI_Start(&requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  MPI_Finalize();
  return 0;
}
