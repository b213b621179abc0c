/* What the simulator cannot do from outside the process. */
#include "relay.h"

#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined __x86_64__
typedef __float128 quad;
#else
typedef long double quad;
#endif

#define COMBINE_REALS(type)                                                                                            \
  for (word i = 0; i < count; i++) {                                                                                   \
    type a = ((const type *)lower)[i], *b = (type *)higher + i;                                                        \
    if (op == MPI_SUM) *b += a;                                                                                        \
    else if (op == MPI_PROD) *b *= a;                                                                                  \
    else if (op == MPI_MIN ? a < *b : a > *b) *b = a;                                                                  \
  }

#define COMBINE_COMPLEX(type)                                                                                          \
  for (word i = 0; i < count; i++) {                                                                                   \
    const type *a = (const type *)lower + 2 * i;                                                                       \
    type *b = (type *)higher + 2 * i, real = b[0];                                                                     \
    b[0] = op == MPI_SUM ? a[0] + real : a[0] * real - a[1] * b[1];                                                    \
    b[1] = op == MPI_SUM ? a[1] + b[1] : a[0] * b[1] + a[1] * real;                                                    \
  }

typedef struct {
  long double value;
  int index;
} located;

/* The predefined operators on the numbers that JavaScript lacks. */
static void combine(MPI_Op op, MPI_Datatype type, const void *lower, void *higher, word count) {
  if (type == MPI_LONG_DOUBLE_INT) {
    for (word i = 0; i < count; i++) {
      const located *a = (const located *)lower + i;
      located *b = (located *)higher + i;
      bool wins = op == MPI_MINLOC ? a->value < b->value : a->value > b->value;
      if (wins || (a->value == b->value && a->index < b->index)) *b = *a;
    }
  } else if (type == MPI_LONG_DOUBLE) {
    COMBINE_REALS(long double)
  } else if (type == MPI_REAL16) {
    COMBINE_REALS(quad)
  } else if (type == MPI_COMPLEX32) {
    COMBINE_COMPLEX(quad)
  } else {
    COMBINE_COMPLEX(long double)
  }
}

static void *map_segment(word number, word bytes) {
  char path[1200];
  channel_path(path, sizeof path, "segment", number);
  int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  /* Taking the room now turns a full disk into an error of this call, and not a later crash. */
  bool has_room = file >= 0 && posix_fallocate(file, 0, bytes) == 0;
  void *base = has_room ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  close(file);
  return base == MAP_FAILED ? NULL : base;
}

/* Closes the pages that lie wholly in a buffer, or opens them again. */
static int seal(word address, word bytes, bool closes) {
  word page = sysconf(_SC_PAGESIZE), start = (address + page - 1) / page * page, end = (address + bytes) / page * page;
  return start < end ? mprotect((void *)start, end - start, closes ? PROT_NONE : PROT_READ | PROT_WRITE) : 0;
}

word serve(word service, const word *args) {
  switch (service) {
  case SERVICE_ALLOCATE:
    return (word)malloc(args[0]);
  case SERVICE_FREE:
    free((void *)args[0]);
    twins_drop_unmapped();
    return 0;
  case SERVICE_MAP:
    watch_for_spinning();
    return (word)map_segment(args[0], args[1]);
  case SERVICE_UNMAP:
    return munmap((void *)args[0], args[1]);
  case SERVICE_EXPOSE:
    return twins_add((void *)args[0], args[1]);
  case SERVICE_WITHDRAW:
    twins_remove((void *)args[0]);
    return 0;
  case SERVICE_SHOW_STORES:
    twins_show_stores();
    return 0;
  case SERVICE_SEAL:
    return seal(args[0], args[1], args[2]);
  case SERVICE_FOLDER:
    return (word)getcwd(NULL, 0);
  default:
    combine((MPI_Op)args[0], (MPI_Datatype)args[1], (const void *)args[2], (void *)args[3], args[4]);
    return 0;
  }
}
