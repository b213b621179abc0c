/* The source of format-1.wasm, which must run for ever. It replaces libc, to keep that file small. */
#include <mpi.h>

static char message[984];

void *malloc(size_t size) { return size ? message : 0; }
void free(void *block) { (void)block; }

void exit(int status) {
  __attribute__((import_module("wasi_snapshot_preview1"), import_name("proc_exit"), noreturn)) void leave(int);
  leave(status);
}

int __main_void(void) {
  int rank;
  MPI_Init(0, 0);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  smpi_execute_flops(5e6);
  if (rank == 0) MPI_Ssend(message, sizeof message, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
  else MPI_Recv(message, sizeof message, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}

/* And the compiler's arithmetic on long doubles, which this program never uses. */
#define UNUSED(result, name) result name(long double a, long double b) { (void)a, (void)b, __builtin_trap(); }
UNUSED(long double, __addtf3)
UNUSED(long double, __subtf3)
UNUSED(long double, __multf3)
UNUSED(int, __letf2)
UNUSED(int, __lttf2)
UNUSED(int, __eqtf2)
UNUSED(int, __netf2)
UNUSED(int, __getf2)
UNUSED(int, __gttf2)
UNUSED(int, __unordtf2)
