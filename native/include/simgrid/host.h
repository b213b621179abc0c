/* SimGrid's calls on a rank's own host. mpi.h declares them. */
#include <mpi.h>
