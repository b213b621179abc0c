/* Rank r runs a loop (r + 1) times as long as its argument says, and then waits for ever if there is a second one. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned state;

__attribute__((noinline)) static void wait_for(int peer) {
  MPI_Recv(&state, 1, MPI_UNSIGNED, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int steps = (rank + 1) * atoi(argv[1]);
#pragma GCC unroll 1
  for (int i = 0; i < steps; i++) state = (state * state) ^ 77;
  if (argc > 2) wait_for(1 - rank);
  MPI_Finalize();
  return state == 2;
}
