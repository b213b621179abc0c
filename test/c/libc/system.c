/* Uses libc as MPI programs do. The first argument names the part to run. */
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <pwd.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int rank;

static int is_near(double found, double wanted) { return found > wanted - 1e-4 && found < wanted + 1e-4; }

static void put(const char *path, const char *mode, const char *text) {
  FILE *file = fopen(path, mode);
  assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int holds(const char *path, const char *text) {
  char found[64] = "";
  FILE *file = fopen(path, "r");
  return file && fread(found, 1, sizeof found, file) == strlen(text) && fclose(file) == 0 && !strcmp(found, text);
}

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

static void files(const char *here) {
  char path[4096], text[16] = "", pattern[] = "tmpXXXXXX", names[64] = "";
  struct stat about;
  if (rank == 1) assert(mkdir("out", 0777) == 0 && mkdir("out", 0777) == -1 && errno == EEXIST);
  MPI_Barrier(MPI_COMM_WORLD);
  usleep(100000 * (2 - rank));
  put("out/log", "a", rank ? "one " : "zero");
  if (rank == 1) return;

  assert(!strcmp(getcwd(path, sizeof path), here) && !getcwd(text, 2) && errno == ERANGE);
  assert(holds(strcat(path, "/out/log"), "one zero"));
  assert(!fopen("missing", "r") && errno == ENOENT);
  assert(!fopen("../secret", "r") && errno == EACCES);
  assert(!fopen("link", "r") && !fopen("dangling", "w") && !fopen("../new", "w") && errno == EACCES);
  put("/dev/null", "w", "nothing");

  assert(chdir("out") == 0 && holds("log", "one zero") && holds("../input", "old"));
  int fd = open("data", O_RDWR | O_CREAT | O_EXCL, 0666);
  assert(write(fd, "abcdef", 6) == 6 && pwrite(fd, "X", 1, 1) == 1 && lseek(fd, 0, SEEK_CUR) == 6);
  assert(ftruncate(fd, 4) == 0 && lseek(fd, -3, SEEK_END) == 1 && read(fd, text, 9) == 3 && !strcmp(text, "Xcd"));
  assert(fsync(fd) == 0 && close(fd) == 0 && close(fd) == -1 && errno == EBADF);
  assert(rename("data", "moved") == 0 && stat("moved", &about) == 0 && about.st_size == 4 && S_ISREG(about.st_mode));
  DIR *folder = opendir(".");
  for (struct dirent *entry; (entry = readdir(folder));) strcat(strcat(names, entry->d_name), " ");
  assert(!strcmp(names, ". .. log moved ") && closedir(folder) == 0);
  assert(chdir("..") == 0 && rmdir("out") == -1 && errno == ENOTEMPTY);

  assert((fd = mkstemp(pattern)) > 2 && !strstr(pattern, "XXXXXX") && close(fd) == 0 && remove(pattern) == 0);
  FILE *nameless = tmpfile();
  assert(fputs("kept", nameless) >= 0 && fseek(nameless, 1, SEEK_SET) == 0 && !strcmp(fgets(text, 9, nameless), "ept"));

  put("input", "a", " and new");
  assert(holds("input", "old and new") && unlink("doomed") == 0 && rename("tree", "bush") == 0);
  assert(holds("bush/leaf", "green") && access("tree/leaf", F_OK) == -1);
  int saved = dup(1), number;
  assert(freopen("printed", "w", stdout) && puts("diverted") >= 0 && fflush(stdout) == 0 && dup2(saved, 1) == 1);
  assert(scanf("%d", &number) == 1);
  smpi_execute(number);
  puts("back");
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
}

static int caught;
static void catch_signal(int number) { caught = number; }

static void identity(int argc, char **argv) {
  char host[64], line[64];
  unsigned drawn;
  struct utsname system_name;
  struct rlimit stack;
  struct sigaction action = {.sa_handler = catch_signal};
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  jmp_buf place;
  assert(gethostname(host, sizeof host) == 0 && uname(&system_name) == 0 && !strcmp(host, system_name.nodename));
  assert(getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur == 8 << 20 && getpwuid(getuid()));
  assert(sigaction(SIGUSR1, &action, NULL) == 0 && kill(getpid(), SIGUSR1) == 0 && caught == SIGUSR1);
  assert(pthread_mutex_lock(&mutex) == 0 && omp_get_max_threads() == 1 && sched_yield() == 0);
  if (setjmp(place)) abort();
  assert(system("true") == -1 && getentropy(&drawn, sizeof drawn) == 0);
  assert(!getenv("UNSET") && setenv("UNSET", "x", 1) == 0 && !strcmp(getenv("UNSET"), "x"));
  usleep(1000 * rank);
  printf("%s %d %ld %d [%s] %s %08x", host, getpid(), sysconf(_SC_NPROCESSORS_ONLN), argc, argv[2], getenv("GREETING"), drawn);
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
  if (!strcmp(argv[1], "files")) files(argv[2]);
  if (!strcmp(argv[1], "clocks")) clocks();
  if (!strcmp(argv[1], "identity")) identity(argc, argv);
  if (!strcmp(argv[1], "sampling")) sampling();
  return MPI_Finalize();
}
