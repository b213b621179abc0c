// Records the MPI calls of an unmodified program as an .rtrace. See docs/recording.md.
//
//     mpicc -O2 -shared -fPIC recorder.c -o librecorder.so -ldl -lpthread
//
// The parts are one translation unit, so that the library exports MPI's names and no others.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mpi.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// Each part uses only those above it.
#include "tables.c"
#include "output.c"
#include "calls.c"
#include "datatypes.c"
#include "communicators.c"
#include "topologies.c"
#include "requests.c"
#include "messages.c"
#include "completion.c"
#include "collectives.c"
#include "files.c"
#include "unrecorded.c"
#include "regions.c"
#include "lifetime.c"
