/* Simulated clocks and sleeps. Between two calls the relay works the time out itself, from the computation so far. */
#include "relay.h"

#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { CLOCK_KINDS = 12 };

static double time_at_call, seconds_per_unit, reading_cost, latest, slept;
static bool asks;
static word readings;
/* What each clock read at the start. A counted program gets zeros, so that its runs are all alike. */
static struct timespec origins[CLOCK_KINDS];
static __thread bool is_main_thread;

void clocks_connect(bool is_counted) {
  is_main_thread = true;
  for (int clock = 0; !is_counted && clock < CLOCK_KINDS; clock++) NEXT(clock_gettime)(clock, &origins[clock]);
}

void clocks_set(double now, double pace, double cost, bool must_ask) {
  time_at_call = now;
  seconds_per_unit = pace;
  reading_cost = cost;
  asks = must_ask;
}

void clocks_doubt(void) { asks = true; }

word clocks_take_readings(void) {
  word count = readings;
  readings = 0;
  return count;
}

/* Until a packaged program calls MPI, it may be any tool that a script starts, and keeps its real clocks. */
static bool is_simulated(void) { return is_connected || (is_built_by_ranksim() && relay_connect()); }

double simulated_time(const void *caller) {
  relay_connect();
  if (!is_main_thread || !relay_is_free()) return latest;
  double now;
  if (asks) {
    now = double_of(relay(CALL_ranksim_clock, 0, NULL, caller));
  } else {
    meter_pause();
    now = time_at_call + meter_read().length * seconds_per_unit + readings++ * reading_cost;
    meter_resume();
  }
  return latest = now > latest ? now : latest;
}

static struct timespec read_clock(clockid_t clock, const void *caller) {
  bool is_cpu_time = clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
  /* An MPI library polls while it waits, so only sleeps take no CPU time. */
  double seconds = simulated_time(caller) - (is_cpu_time ? slept : 0);
  long nanoseconds = origins[clock].tv_nsec + (long)(1e9 * (seconds - (long)seconds) + 0.5);
  return (struct timespec){origins[clock].tv_sec + (long)seconds + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

EXPORT int clock_gettime(clockid_t clock, struct timespec *now) {
  if (clock < 0 || clock >= CLOCK_KINDS || !is_simulated()) return NEXT(clock_gettime)(clock, now);
  *now = read_clock(clock, __builtin_return_address(0));
  return 0;
}

EXPORT int gettimeofday(struct timeval *restrict now, void *restrict zone) {
  struct timespec exact;
  (void)zone;
  clock_gettime(CLOCK_REALTIME, &exact);
  *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
  return 0;
}

EXPORT time_t time(time_t *copy) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return copy ? *copy = now.tv_sec : now.tv_sec;
}

/* Returns false if the sleep has to be a real one. */
static bool simulate_sleep(double seconds, const void *caller) {
  if (!is_simulated() || !is_main_thread || !relay_is_free()) return false;
  if (seconds > 0) relay(CALL_ranksim_sleep, 1, (word[]){word_of(seconds)}, caller);
  slept += seconds > 0 ? seconds : 0;
  return true;
}

static double seconds_of(struct timespec span) { return span.tv_sec + 1e-9 * span.tv_nsec; }

EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *span, struct timespec *left) {
  struct timespec from = {0, 0};
  if (flags & TIMER_ABSTIME) clock_gettime(clock, &from);
  struct timespec rest = {span->tv_sec - from.tv_sec, span->tv_nsec - from.tv_nsec};
  if (simulate_sleep(seconds_of(rest), __builtin_return_address(0))) return 0;
  return NEXT(clock_nanosleep)(clock, flags, span, left);
}

EXPORT int nanosleep(const struct timespec *span, struct timespec *left) {
  return simulate_sleep(seconds_of(*span), __builtin_return_address(0)) ? 0 : NEXT(nanosleep)(span, left);
}

EXPORT int usleep(useconds_t micros) {
  return simulate_sleep(1e-6 * micros, __builtin_return_address(0)) ? 0 : NEXT(usleep)(micros);
}

EXPORT unsigned sleep(unsigned seconds) {
  return simulate_sleep(seconds, __builtin_return_address(0)) ? 0 : NEXT(sleep)(seconds);
}
