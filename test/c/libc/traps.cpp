/* Rank 1 fails in the way that the first argument names. Each way has a line of its own, by which the test finds it. */
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int zero;
static int *volatile nowhere;
static int *const unmapped = (int *)0x70000000;
static volatile int *flag;

static void wild() { zero = *unmapped; }
static void divide() { zero = 7 / zero; }
static void claim() { assert(zero == 1); }
static void null_write() { nowhere[3] = 1; }
static void null_call() { ((void (*)())nowhere)(); }
static void uncaught() { throw 7; }
static void endless() { endless(); }
static void bad_send() { MPI_Send(unmapped, 4, MPI_INT, 0, 0, MPI_COMM_WORLD); }
static void bad_receive() { MPI_Sendrecv((int *)&zero, 1, MPI_INT, 0, 0, unmapped, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE); }
static void *deep(void *) { return (char *)deep(NULL) + 1; }
static void leave() { exit(259); }
static void die() { raise(SIGKILL); }
static void await_flag() { while (!*flag) continue; }

static void in_thread() {
  pthread_t thread;
  pthread_create(&thread, NULL, deep, NULL);
  pthread_join(thread, NULL);
}

/* It prints the ids of itself, of a child, and of a grandchild that has left its session. */
static void loop() {
  int ids[2];
  if (pipe(ids) != 0) abort();
  pid_t child = fork(), grandchild;
  if (child == 0 && fork() == 0 && (grandchild = setsid()) > 0 && write(ids[1], &grandchild, sizeof grandchild) < 0) abort();
  while (child == 0) pause();
  if (read(ids[0], &grandchild, sizeof grandchild) < 0) abort();
  printf("%d %d %d\n", getpid(), child, grandchild);
  MPI_Barrier(MPI_COMM_SELF);
  while (!zero) continue;
}

#define PART(name) {#name, name}
static const struct {
  const char *name;
  void (*run)();
} parts[] = {PART(wild),     PART(divide),  PART(claim),       PART(null_write), PART(null_call),
             PART(uncaught), PART(endless), PART(bad_send), PART(bad_receive), PART(leave),      PART(die),
             PART(loop),     PART(in_thread), PART(await_flag)};

int main(int argc, char **argv) {
  int rank, values[4];
  MPI_Win window;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (!strcmp(argv[1], "await_flag")) {
    MPI_Win_allocate_shared(sizeof *flag, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &flag, &window);
    *flag = 0;
  }
  if (rank == 0 && !strcmp(argv[1], "bad_send")) MPI_Recv(values, 4, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (const auto &part : parts)
    if (rank == 1 && !strcmp(argv[1], part.name)) part.run();
  return MPI_Finalize();
}
