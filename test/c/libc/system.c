/* Uses libc as MPI programs do. The first argument names the part to run. */
#include <assert.h>
#include <errno.h>
#include <mpi.h>
#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static int rank;

static int is_near(double found, double wanted) { return found > wanted - 1e-4 && found < wanted + 1e-4; }

static void order(void) {
  fprintf(stderr, "rank %d ", rank);
  usleep(1000 * (2 - rank));
  fprintf(stderr, "woke\n");
  for (int turn = 0; turn < 2; turn++) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (turn == rank) fprintf(stderr, rank ? "second\n" : "first, ");
  }
  if (rank == 1) printf("no newline");
}

static void clocks(void) {
  struct timespec now, half = {0, 500000000}, until = {5, 0};
  struct timeval day, wait = {1, 0};
  struct rusage usage;
  struct tms ticks;
  sleep(2);
  nanosleep(&half, NULL);
  smpi_execute(0.255);
  assert(time(NULL) == 2 && gettimeofday(&day, NULL) == 0 && is_near(day.tv_sec + day.tv_usec / 1e6, 2.755));
  assert(clock_gettime(CLOCK_MONOTONIC_RAW, &now) == 0 && is_near(now.tv_sec + now.tv_nsec / 1e9, 2.755));
  assert(CLOCKS_PER_SEC == 1000000);
  assert(is_near(clock() / 1e6, 0.255) && is_near(omp_get_wtime(), 2.755));
  assert(getrusage(RUSAGE_SELF, &usage) == 0 && is_near(usage.ru_utime.tv_usec / 1e6, 0.255) && usage.ru_maxrss > 0);
  assert(sysconf(_SC_CLK_TCK) == 100 && times(&ticks) == 275 && ticks.tms_utime == 25);
  assert(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == 0 && is_near(MPI_Wtime(), 5));
  assert(select(0, NULL, NULL, NULL, &wait) == 0 && is_near(MPI_Wtime(), 6));
  assert(poll(NULL, 0, 1000) == 0 && is_near(MPI_Wtime(), 7));
}

static struct timespec *later(struct timespec *time) {
  time->tv_nsec += 10000000;
  time->tv_sec += time->tv_nsec / 1000000000;
  time->tv_nsec %= 1000000000;
  return time;
}

/* Each of these would take a day if its deadline were taken for a real one. */
static void deadlines(void) {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  sem_t semaphore;
  struct timespec deadline;
  sleep(86400);
  assert(timespec_get(&deadline, TIME_UTC) && sem_init(&semaphore, 0, 0) == 0 && pthread_mutex_lock(&mutex) == 0);
  double start = MPI_Wtime();
  assert(pthread_cond_timedwait(&condition, &mutex, later(&deadline)) == ETIMEDOUT && MPI_Wtime() - start > 0.009);
  assert(sem_timedwait(&semaphore, later(&deadline)) == -1 && errno == ETIMEDOUT && MPI_Wtime() - start > 0.019);
}

/* After failed polls, the simulator itself must hear of the first readings. */
static void spin(void) {
  int flag;
  for (int i = 0; i < 100; i++) MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
  while (MPI_Wtime() < 0.05) continue;
}

static void identity(int argc, char **argv) {
  char host[64], line[64];
  struct utsname system_name;
  assert(gethostname(host, sizeof host) == 0 && uname(&system_name) == 0 && !strcmp(host, system_name.nodename));
  assert(system("exit 3") == 3 << 8);
  usleep(1000 * rank);
  printf("%s %ld %d %d [%s] %s", host, sysconf(_SC_NPROCESSORS_ONLN), omp_get_max_threads(), argc, argv[2], getenv("GREETING"));
  while (scanf("%63s", line) == 1) printf(" <%s>", line);
  puts("");
}

static int runs;
static void work(void) {
  runs++;
  for (volatile int i = 0; i < 100000; i++) continue;
}

static void *shared(int *result) { return work(), result; }

/* Prints how often the work was run, and how often it was charged. */
#define REPORT(name, ...)                                                                                              \
  do {                                                                                                                 \
    runs = 0;                                                                                                          \
    double start = MPI_Wtime();                                                                                        \
    __VA_ARGS__;                                                                                                       \
    printf("%d %s: %d run, %.1f charged\n", rank, name, runs, (MPI_Wtime() - start) / once);                           \
  } while (0)

static void sampling(void) {
  size_t offsets[] = {0, 8};
  double once = -MPI_Wtime();
  work();
  once += MPI_Wtime();
  sleep(rank);
  REPORT("local", SMPI_SAMPLE_LOCAL(int i = 0, i < 50, i++, 3, -1) work());
  REPORT("steady", SMPI_SAMPLE_LOCAL(int i = 0, i < 50, i++, 9, 0.01) work());
  REPORT("uneven", SMPI_SAMPLE_LOCAL(int i = 0, i < 10, i++, 4, 0.01) for (int k = 0; k <= i; k++) work());
  REPORT("global", SMPI_SAMPLE_GLOBAL(int i = 0, i < 50, i++, 4, 0) { work(), sched_yield(); });
  REPORT("tagged", for (int j = 0; j < 4; j++) SMPI_SAMPLE_LOCAL_TAG(int i = 0, i < 5, i++, 2, 0, j % 2 ? "a" : "b") work());
  REPORT("delay", SMPI_SAMPLE_DELAY(7 * once) work());
  REPORT("flops", SMPI_SAMPLE_FLOPS(5e9 * once) work());
  REPORT("call", for (int j = 0; j < 3; j++) assert(SMPI_SHARED_CALL(shared, "key", &runs) == &runs));
  SMPI_SHARED_FREE(memset(SMPI_SHARED_MALLOC(100), 1, 100));
  SMPI_SHARED_FREE(SMPI_PARTIAL_SHARED_MALLOC(100, offsets, 1));
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (!strcmp(argv[1], "order")) order();
  if (!strcmp(argv[1], "deadlines")) deadlines();
  if (!strcmp(argv[1], "spin")) spin();
  if (!strcmp(argv[1], "clocks")) clocks();
  if (!strcmp(argv[1], "identity")) identity(argc, argv);
  if (!strcmp(argv[1], "sampling")) sampling();
  return MPI_Finalize();
}
