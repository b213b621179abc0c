/* Compute-bound: all pairs of particles attract each other. Argument: steps. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { OWN = 512 };

static void accelerate(const double (*all)[3], int count, double (*own)[3], double (*speed)[3]) {
  for (int i = 0; i < OWN; i++) {
    double pull[3] = {0, 0, 0};
    for (int j = 0; j < count; j++) {
      double d[3] = {all[j][0] - own[i][0], all[j][1] - own[i][1], all[j][2] - own[i][2]};
      double square = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01, force = 1 / (square * sqrt(square));
      for (int k = 0; k < 3; k++) pull[k] += force * d[k];
    }
    for (int k = 0; k < 3; k++) own[i][k] += 1e-3 * (speed[i][k] += 1e-3 * pull[k]);
  }
}

int main(int argc, char **argv) {
  static double own[OWN][3], speed[OWN][3];
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double(*all)[3] = malloc(size * sizeof own);
  for (int i = 0; i < OWN; i++)
    for (int k = 0; k < 3; k++) own[i][k] = ((rank * OWN + i) * (7919 + 100 * k)) % 1009 / 10.0;
  for (int step = 0; step < atoi(argv[1]); step++) {
    MPI_Allgather(own, 3 * OWN, MPI_DOUBLE, all, 3 * OWN, MPI_DOUBLE, MPI_COMM_WORLD);
    accelerate((const double(*)[3])all, size * OWN, own, speed);
  }
  if (rank == 0) printf("%.6f\n", own[0][0]);
  MPI_Finalize();
  return 0;
}
