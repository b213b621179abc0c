/* Rank 0 prints how long each way of sharing work takes, as a multiple of one unit of work. */
#include <assert.h>
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int rank, done;

__attribute__((noinline)) static void work(int units) {
  for (volatile int i = 0; i < 100000 * units; i++) continue;
  __atomic_fetch_add(&done, units, __ATOMIC_RELAXED);
}

static void even(void) {
#pragma omp parallel for
  for (int i = 0; i < 8; i++) work(1);
}

static void uneven(void) {
#pragma omp parallel for
  for (int i = 0; i < 8; i++) work(i < 2 ? 3 : 1);
}

static void dynamic(void) {
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < 8; i++) work(i % 4 == 0 ? 3 : 1);
}

static void long_chunk(void) {
  double sum = 0;
#pragma omp parallel for schedule(guided) reduction(+ : sum)
  for (size_t i = rank; i < rank + 8u; i++) work(i == 7 ? 9 : 1), sum += i - rank;
  assert(sum == 28);
}

static void barriers(void) {
#pragma omp parallel
  for (int turn = 0; turn < 4; turn++) {
    if (turn == omp_get_thread_num()) work(1);
#pragma omp barrier
  }
}

static void critical(void) {
#pragma omp parallel
#pragma omp critical
  work(1);
}

static void ordered(void) {
#pragma omp parallel for ordered schedule(static, 1)
  for (int i = 0; i < 6; i++) {
#pragma omp ordered
    work(1);
  }
}

static void sections(void) {
#pragma omp parallel sections
  {
#pragma omp section
    work(2);
#pragma omp section
    work(3);
  }
}

static void tasks(void) {
#pragma omp parallel
#pragma omp single
  {
    for (int i = 0; i < 3; i++) {
#pragma omp task depend(inout : rank)
      work(1);
#pragma omp task
      work(1);
    }
#pragma omp taskwait
#pragma omp taskloop num_tasks(4)
    for (int i = 0; i < 4; i++) work(1);
  }
}

static void task_waits(void) {
#pragma omp parallel
#pragma omp single
  {
#pragma omp task depend(out : rank)
    work(2);
#pragma omp task if (0) depend(in : rank)
    work(1);
#pragma omp task depend(out : rank)
    work(2);
#pragma omp taskwait depend(in : rank)
    work(1);
  }
}

static void task_reduction(void) {
  int sum = 0;
#pragma omp parallel reduction(task, + : sum)
  work(1 + omp_get_thread_num()), sum++;
  assert(sum == omp_get_max_threads());
}

static void take_locks(int count) {
  omp_lock_t locks[8];
  for (int i = 0; i < count; i++) omp_init_lock(&locks[i]);
#pragma omp parallel for
  for (int i = 0; i < 8; i++) omp_set_lock(&locks[i % count]), work(1), omp_unset_lock(&locks[i % count]);
}

static void one_lock(void) { take_locks(1); }
static void own_locks(void) { take_locks(8); }

static void wavefront(void) {
#pragma omp parallel for ordered(2) schedule(static, 1)
  for (int i = 0; i < 4; i++) {
    for (int j = 0; j < 3; j++) {
#pragma omp ordered depend(sink : i - 1, j)
      work(1);
#pragma omp ordered depend(source)
    }
  }
}

static void calls(void) {
#pragma omp parallel
  {
    int size = 0;
    work(1);
#pragma omp barrier
#pragma omp single copyprivate(size)
    MPI_Allreduce(&(int){1}, &size, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF);
    work(size);
  }
}

static void overlap(void) {
#pragma omp parallel
  if (omp_get_thread_num() == 0) smpi_execute_flops(2e5);
  else work(3);
}

static void *run_thread(void *calls_mpi) {
  int is_main = 1;
  work(2);
  if (calls_mpi) assert(MPI_Is_thread_main(&is_main) == MPI_SUCCESS && !is_main);
  return NULL;
}

static void start_threads(int count, void *calls_mpi) {
  pthread_t threads[4];
  work(1);
  for (int i = 0; i < count; i++) pthread_create(&threads[i], NULL, run_thread, calls_mpi);
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
  work(1);
}

static void pthreads(void) { start_threads(4, NULL); }
static void second_caller(void) { start_threads(1, &rank); }

static sem_t order, answer;

static void *serve(void *unused) {
  for (int i = 0; i < 2; i++) sem_wait(&order), work(1), sem_post(&answer);
  return unused;
}

static void handed_on(void) {
  pthread_t thread;
  sem_init(&order, 0, 0), sem_init(&answer, 0, 0);
  pthread_create(&thread, NULL, serve, NULL);
  for (int i = 0; i < 2; i++) work(1), sem_post(&order), sem_wait(&answer);
  pthread_join(thread, NULL);
}

static void *send_later(void *unused) {
  usleep(200000);
  MPI_Send(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD);
  return unused;
}

static int fibonacci(int n) {
  int a, b;
  if (n < 2) return n;
#pragma omp task untied shared(a)
  a = fibonacci(n - 1);
#pragma omp task untied shared(b)
  {
#pragma omp taskyield
    b = fibonacci(n - 2);
  }
#pragma omp taskwait
  return a + b;
}

/* Dealing the work out in a fixed order must change no result. */
static void results(void) {
  int singles = 0, sum = 0, last = 0, next = 0, tasked = 0, looped = 0, late = 0, seen = 0, size = 0;
  long long wide = 0;
#pragma omp parallel num_threads(6)
  {
#pragma omp parallel if (rank > 0)
#pragma omp single
#pragma omp atomic
    singles++;
#pragma omp for schedule(dynamic, 3) reduction(+ : sum) lastprivate(last)
    for (int i = 100; i > 0; i -= 3) sum += last = i;
    assert(sum == 1717 && last == 1);
#pragma omp for schedule(runtime) reduction(+ : wide) nowait
    for (long long i = 1LL << 40; i < (1LL << 40) + 10; i++) wide += i;
#pragma omp for ordered schedule(guided)
    for (int i = 0; i < 20; i++) {
      if (i % 2) continue;
#pragma omp ordered
      assert(i == next), next += 2;
    }
#pragma omp single
    {
      omp_event_handle_t event;
      size = omp_get_num_threads();
      tasked = fibonacci(12);
#pragma omp taskloop grainsize(2) reduction(+ : looped)
      for (int i = 0; i < 1000; i++) looped += i;
#pragma omp task detach(event) depend(out : late)
      late = 7;
      omp_fulfill_event(event);
#pragma omp task depend(in : late)
      seen = late;
#pragma omp taskwait
    }
  }
  assert(size == 6 && singles == 6 && wide == (10LL << 40) + 45 && next == 20);
  assert(tasked == 144 && looped == 499500 && seen == 7);
}

#define REPORT(part)                                                                                                   \
  do {                                                                                                                 \
    double start = MPI_Wtime();                                                                                        \
    done = 0;                                                                                                          \
    part();                                                                                                            \
    if (rank == 0) printf(#part " %d %.1f\n", done, (MPI_Wtime() - start) / unit);                                     \
  } while (0)

int main(int argc, char **argv) {
  int level;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double unit = -MPI_Wtime();
  work(1);
  unit += MPI_Wtime();
  if (!strcmp(argv[1], "all")) {
    REPORT(even);
    REPORT(uneven);
    REPORT(dynamic);
    REPORT(long_chunk);
    REPORT(barriers);
    REPORT(critical);
    REPORT(ordered);
    REPORT(sections);
    REPORT(tasks);
    REPORT(task_waits);
    REPORT(task_reduction);
    REPORT(one_lock);
    REPORT(own_locks);
    REPORT(wavefront);
    REPORT(calls);
    REPORT(overlap);
    REPORT(pthreads);
    REPORT(second_caller);
    REPORT(handed_on);
  } else if (!strcmp(argv[1], "results")) {
    omp_set_schedule(omp_sched_dynamic, 2);
    results();
  } else if (!strcmp(argv[1], "even")) {
    MPI_Barrier(MPI_COMM_WORLD);
    REPORT(even);
  } else if (!strcmp(argv[1], "late")) {
    /* The first threads start in a computation that would run beside those of other ranks. */
    for (volatile int step = 0; step < 4; step++) {
      MPI_Barrier(MPI_COMM_WORLD);
      work(4 + rank);
      if (step >= 2) dynamic();
    }
  } else {
    pthread_t thread;
    pthread_create(&thread, NULL, send_later, NULL);
    MPI_Recv(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return MPI_Finalize();
}
