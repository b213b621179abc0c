/* Rank 1 fails in the way that the first argument names. */
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile int zero;
static int *volatile nowhere;

static void wild(void) { zero = *(int *)0x70000000; }
static void divide(void) { zero = 7 / zero; }
static void give_up(void) { abort(); }
static void claim(void) { assert(zero == 1); }
static void null_write(void) { nowhere[3] = 1; }
static void null_call(void) { ((void (*)(void))nowhere)(); }
static void leave(void) { exit(259); }
static void jump(void) { longjmp(NULL, 1); }
static void thread(void) { pthread_create(NULL, NULL, NULL, NULL); }
static void endless(void) { endless(); }

static void big_array(void) {
  char array[9 << 20];
  memset(array, 1, sizeof array);
  puts(array);
}

static void fat_recursion(void) {
  volatile char array[1 << 16];
  array[0] = 1;
  fat_recursion();
}

static void exhaust(void) {
  void *volatile block;
  do block = malloc(1 << 28);
  while (block);
  memset(block, 1, 9 << 20);
}

static void spin(void) {
  puts("spinning");
  while (!zero) continue;
}

static int descend(int depth) { return depth ? depth + descend(depth - 1) : MPI_Barrier(MPI_COMM_WORLD); }

#define PART(name) {#name, name}
static const struct {
  const char *name;
  void (*run)(void);
} parts[] = {PART(wild),  PART(divide), PART(give_up), PART(claim),     PART(null_write),    PART(null_call), PART(leave),
             PART(jump),  PART(thread), PART(endless), PART(big_array), PART(fat_recursion), PART(exhaust),   PART(spin)};

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (!strcmp(argv[1], "deep")) assert(descend(3000) == 3000 * 3001 / 2);
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
    assert((void *)parts[i].run != (void *)MPI_DUP_FN);
    if (rank == 1 && !strcmp(argv[1], parts[i].name)) parts[i].run();
  }
  return MPI_Finalize();
}
