// What surrounds every call: finding the real one, the lock, and the computation since the last.

// Fortran bindings call PMPI_ names, so those are taken over too, and the library's own are found with dlsym.
#define WRAP(name, ...)                                                          \
  extern __typeof__(MPI_##name) PMPI_##name __attribute__((alias("MPI_" #name))); \
  int MPI_##name(__VA_ARGS__)

#define REAL_AS(Function, name)                 \
  ({                                            \
    static Function *real;                      \
    if (!real) real = find_real("PMPI_" #name); \
    real;                                       \
  })

#define REAL(name) REAL_AS(__typeof__(PMPI_##name), name)

#define SPREAD(...) __VA_ARGS__

// The body of a wrapper. The last argument runs under the lock, once the call has succeeded.
#define RECORD(name, arguments, ...)         \
  if (!enter()) return REAL(name) arguments; \
  int result = REAL(name) arguments;         \
  if (resume(result)) __VA_ARGS__;           \
  return leave(result)

static void *find_real(const char *name) {
  void *function = dlsym(RTLD_NEXT, name);
  if (!function) die(dlerror());
  return function;
}

// Between two polls, less processor time than this is the loop that spins, and not work.
enum { SPIN_NANOSECONDS = 2000 };

typedef struct {
  int64_t processor, wall;
} Times;

static bool is_recording;
static double flops_per_second;
static int64_t origin, clock_cost;
static pthread_t first_thread;

// Guards all that threads share. It is never held while a call waits. What is asked of MPI under it may free a handle.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static struct {
  // Since the last call that was written, which returned at `start`.
  Times pending;
  int64_t start;
  // Of the time between calls, `absent` was spent off the processor. `polling` is the part of `total` between polls.
  int64_t total, polling, spun, absent;
  long long flops_written;
} computation;

static __thread struct {
  // What MPI calls of itself, in a file's collective write for one, is not the program's.
  bool is_inside;
  bool is_poll, is_written, follows_failed_poll;
  Times entered, left;
} thread;

static int64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * (int64_t)1000000000 + time.tv_nsec;
}

// The processor's clock is the slow one to read. In this order, its cost is measured as part of the call.
static void mark_entry(void) {
  thread.entered.wall = read_clock(CLOCK_MONOTONIC) - origin;
  thread.entered.processor = read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static void mark_exit(void) {
  thread.left.processor = read_clock(CLOCK_THREAD_CPUTIME_ID);
  thread.left.wall = read_clock(CLOCK_MONOTONIC) - origin;
}

static int compare_ints(const void *a, const void *b) {
  return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

// The median of what two calls in a row would seem to compute.
static void measure_clock_cost(void) {
  enum { SAMPLES = 501 };
  int costs[SAMPLES];
  for (int i = 0; i < SAMPLES; i++) {
    mark_exit();
    mark_entry();
    costs[i] = (int)(thread.entered.processor - thread.left.processor);
  }
  qsort(costs, SAMPLES, sizeof *costs, compare_ints);
  clock_cost = costs[SAMPLES / 2];
}

// Whether the call is one to record. If so, resume() and leave() follow it.
static bool enter(void) {
  if (!is_recording || thread.is_inside) return false;
  mark_entry();
  thread.is_inside = true;
  thread.is_poll = thread.is_written = false;
  return true;
}

static bool enter_poll(void) { return enter() && (thread.is_poll = true); }

static void add_computation(void) {
  // A further thread's first call has no earlier one to count from.
  if (!thread.left.processor) return;
  int64_t spent = thread.entered.processor - thread.left.processor - clock_cost;
  // The wall clock is far steadier to read, and no thread computes for longer than has passed.
  int64_t passed = thread.entered.wall - thread.left.wall;
  spent = spent < 0 ? 0 : spent > passed ? passed : spent;
  computation.absent += passed - spent;
  if (thread.is_poll && thread.follows_failed_poll) {
    if (spent < SPIN_NANOSECONDS) {
      computation.spun += spent;
      return;
    }
    computation.polling += spent;
  }
  computation.pending.processor += spent;
  computation.pending.wall += passed;
}

static bool resume(int result) {
  pthread_mutex_lock(&lock);
  add_computation();
  if (!pthread_equal(pthread_self(), first_thread)) {
    caveat("of the calls came from further threads, and are replayed by one thread in the order that they returned");
  }
  if (result != MPI_SUCCESS) caveat("of the calls returned an error, and are left out");
  return result == MPI_SUCCESS;
}

static int leave(int result) {
  thread.follows_failed_poll = thread.is_poll && !thread.is_written;
  thread.is_inside = false;
  mark_exit();
  if (thread.is_written) computation.start = thread.left.wall;
  pthread_mutex_unlock(&lock);
  return result;
}

// Once for each call that is written. The time of calls that were not written becomes part of this one's.
static void write_computation(void) {
  if (thread.is_written) return;
  thread.is_written = true;
  // The running total is what is rounded, so that roundings do not add up.
  computation.total += computation.pending.processor;
  long long flops = (long long)(computation.total * (flops_per_second / 1e9) + 0.5);
  // Only the calls of several threads can overlap.
  int64_t start = computation.start, end = start + computation.pending.wall;
  if (end > thread.entered.wall) end = thread.entered.wall > start ? thread.entered.wall : start;
  Line line;
  open_line(&line, "compute");
  put(&line, flops - computation.flops_written);
  put(&line, start);
  put(&line, end);
  close_line(&line);
  computation.flops_written = flops;
  computation.pending = (Times){0, 0};
}

static void open_call(Line *line, const char *action) {
  write_computation();
  open_line(line, action);
}

static void write_call(const char *action, int number) {
  write_computation();
  write_number(action, number);
}
