/* Measures the computation between a rank's calls: by the count of a program that ranksim has built, or by CPU time. */
#include "relay.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#ifdef __x86_64__
#include <asm/prctl.h>
#include <sys/syscall.h>
#endif

enum { FLOOR_SAMPLES = 15 };

/* Counted code finds this at the base of the segment gs. */
typedef struct {
  volatile uint64_t instructions, is_built_by_ranksim;
} Counter;

static Counter first_counter, *counter = &first_counter;
static bool is_counted;
static uint64_t counted_before;
/* `floor_seconds` is what the meter reads for no computation at all. */
static double timed, resumed_at, floor_seconds;

static void use_counter(Counter *next) {
  *next = *counter;
  counter = next;
#ifdef __x86_64__
  syscall(SYS_arch_prctl, ARCH_SET_GS, counter);
#endif
}

__attribute__((constructor(101))) static void start_counting(void) { use_counter(&first_counter); }

bool is_built_by_ranksim(void) { return counter->is_built_by_ranksim; }

static double cpu_seconds(void) {
  struct timespec now;
  NEXT(clock_gettime)(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

static int by_value(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

static double measure_floor(void) {
  double samples[FLOOR_SAMPLES];
  for (int i = 0; i < FLOOR_SAMPLES; i++) {
    double start = cpu_seconds();
    samples[i] = cpu_seconds() - start;
  }
  NEXT(qsort)(samples, FLOOR_SAMPLES, sizeof *samples, by_value);
  return samples[FLOOR_SAMPLES / 2];
}

/* The simulator watches the count grow, so that it need not wait for the end of a long computation. */
static void share_counter(int rank) {
  char path[1200];
  channel_path(path, sizeof path, "counters", 0);
  off_t place = (off_t)rank * COUNTER_BYTES, page = place & -sysconf(_SC_PAGESIZE);
  int file = open(path, O_RDWR | O_CLOEXEC);
  char *base = mmap(NULL, place - page + COUNTER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, page);
  if (base != MAP_FAILED) use_counter((Counter *)(base + place - page));
  close(file);
}

bool meter_connect(int rank) {
  is_counted = is_built_by_ranksim() && !getenv("RANKSIM_TIMED");
  if (is_counted) share_counter(rank);
  else floor_seconds = measure_floor();
  return is_counted;
}

void meter_pause(void) {
  double seconds = is_counted ? 0 : cpu_seconds() - resumed_at - floor_seconds;
  if (seconds > 0) timed += seconds;
}

void meter_resume(void) {
  if (!is_counted) resumed_at = cpu_seconds();
}

Burst meter_read(void) {
  double length = is_counted ? counter->instructions - counted_before : timed;
  return (Burst){length, length};
}

void meter_reset(void) {
  counted_before = counter->instructions;
  timed = 0;
}
