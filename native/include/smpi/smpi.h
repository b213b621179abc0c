/* What SimGrid adds to MPI. mpi.h declares smpi_execute and smpi_execute_flops. */
#ifndef RANKSIM_SMPI_H
#define RANKSIM_SMPI_H
#include <mpi.h>
#endif
