/* The processor's time. wasi-libc's versions guess it from the wall clock. */
#include "runtime.h"
#include <stdint.h>
#include <sys/resource.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#define BILLION 1000000000

static int64_t nanoseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * BILLION + now.tv_nsec;
}

WEAK clock_t clock(void) { return nanoseconds(CLOCK_PROCESS_CPUTIME_ID) / (BILLION / CLOCKS_PER_SEC); }

WEAK clock_t times(struct tms *used) {
  int64_t tick = BILLION / sysconf(_SC_CLK_TCK);
  if (used) *used = (struct tms){.tms_utime = nanoseconds(CLOCK_PROCESS_CPUTIME_ID) / tick};
  return nanoseconds(CLOCK_MONOTONIC) / tick;
}

WEAK int getrusage(int who, struct rusage *usage) {
  if (who < RUSAGE_CHILDREN || who > RUSAGE_THREAD) return outcome(EINVAL);
  *usage = (struct rusage){0};
  if (who == RUSAGE_CHILDREN) return 0;
  int64_t used = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
  usage->ru_utime = (struct timeval){used / BILLION, used % BILLION / 1000};
  usage->ru_maxrss = ((uintptr_t)sbrk(0) - (uintptr_t)&__global_base) / 1024;
  return 0;
}

WEAK double omp_get_wtime(void) { return nanoseconds(CLOCK_MONOTONIC) / 1e9; }

/* The time zone is always UTC. */
WEAK void tzset(void) {}
