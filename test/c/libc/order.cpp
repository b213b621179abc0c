// Each part does something whose order in simulated time differs from that of the real processes.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

static int rank;

static void work(long steps) {
  for (volatile long i = 0; i < steps; i = i + 1) {
  }
}

// Rank 0 computes and then sets a flag in its window, for which rank 1 waits.
static void flag(bool is_shared, MPI_Aint bytes, MPI_Aint at) {
  int *own, seen = 0, unit;
  MPI_Aint size;
  MPI_Win window;
  (is_shared ? MPI_Win_allocate_shared : MPI_Win_allocate)(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &own, &window);
  own[at / sizeof *own] = 0;
  MPI_Win_lock_all(0, window);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    work(1000000);
    own[at / sizeof *own] = 1;
    MPI_Win_sync(window);
  } else if (is_shared) {
    MPI_Win_shared_query(window, 0, &size, &unit, &own);
    work(10000);
    do MPI_Win_sync(window);
    while (!own[at / sizeof *own]);
  }
  while (rank == 1 && !is_shared && !seen) {
    MPI_Fetch_and_op(NULL, &seen, MPI_INT, 0, at, MPI_NO_OP, window);
    MPI_Win_flush(0, window);
  }
  printf("%d %.9f\n", rank, MPI_Wtime());
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

static void free_memory_first() {
  enum { BYTES = 1 << 24 };
  void *memory[2] = {malloc(BYTES)};
  MPI_Win windows[2];
  MPI_Alloc_mem(BYTES, MPI_INFO_NULL, &memory[1]);
  for (int i = 0; i < 2; i++) MPI_Win_create(memory[i], BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &windows[i]);
  free(memory[0]);
  MPI_Free_mem(memory[1]);
  for (MPI_Win &window : windows) MPI_Win_free(&window);
}

static void raise_code(MPI_Comm *, int *code, ...) { throw *code; }

static void exception() {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(raise_code, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  try {
    MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
  } catch (int code) {
    MPI_Barrier(MPI_COMM_WORLD);
    printf("%d\n", code == MPI_ERR_RANK);
  }
}

static void streams() {
  puts("first");
  MPI_Barrier(MPI_COMM_WORLD);
  FILE *again = fopen("/dev/stdout", "w");
  fputs("second\n", again);
  fclose(again);
  MPI_File nowhere;
  puts(MPI_File_open(MPI_COMM_WORLD, "/dev/null", MPI_MODE_WRONLY, MPI_INFO_NULL, &nowhere) ? "refused" : "third");
  MPI_File_close(&nowhere);
}

int main(int argc, char **argv) {
  const char *part = argv[1];
  if (!strcmp(part, "early")) while (clock() < CLOCKS_PER_SEC / 10) work(1000);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strstr(part, "flag")) flag(!strcmp(part, "shared-flag"), atol(argv[2]), atol(argv[3]));
  if (!strcmp(part, "freed")) free_memory_first();
  if (!strcmp(part, "exception")) exception();
  if (!strcmp(part, "streams")) streams();
  if (!strcmp(part, "clocks")) {
    timeval now;
    gettimeofday(&now, NULL);
    printf("%ld.%06ld\n", (long)now.tv_sec, (long)now.tv_usec);
  }
  return MPI_Finalize();
}
