/* Simulated clocks. Between two calls the relay works the time out itself, from the computation so far. */
#include "relay.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

enum { CLOCK_KINDS = 12 };

static double time_at_call, seconds_per_unit, reading_cost;
static bool asks;
static word readings;
/* What each clock read at the start. A counted program gets zeros, so that its runs are all alike. */
static struct timespec origins[CLOCK_KINDS];
/* What this thread has last read, and how long it has slept. */
static __thread double latest, slept;

/* Timed ranks take turns, and the first does not get its turn before all have connected. So no clock goes back. */
void clocks_share_origins(void) {
  char path[1200];
  channel_path(path, sizeof path, "origins", 0);
  int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (read(file, origins, sizeof origins) != sizeof origins) {
    for (int clock = 0; clock < CLOCK_KINDS; clock++) NEXT(clock_gettime)(clock, &origins[clock]);
    if (write(file, origins, sizeof origins) < 0) perror(path);
  }
  origins[CLOCK_PROCESS_CPUTIME_ID] = origins[CLOCK_THREAD_CPUTIME_ID] = (struct timespec){0, 0};
  close(file);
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
bool is_simulated(void) { return is_connected || (is_built_by_ranksim() && relay_connect()); }

double simulated_time(const void *caller) {
  if (!is_connected) relay_connect();
  bool is_alone = is_main_thread && !meter_is_in_team();
  /* Only the simulator knows whether threads have found free cores. */
  if (is_alone && (asks || meter_needs_more_cores()) && relay_is_free())
    return latest = larger(latest, double_of(relay(CALL_ranksim_clock, 0, NULL, caller)));
  double now = time_at_call + meter_elapsed() * seconds_per_unit + readings * reading_cost;
  if (is_alone) {
    readings++;
  } else if (meter_is_in_team() && seconds_per_unit > 0) {
    meter_add_work(reading_cost / seconds_per_unit);
  } else {
    /* This thread's readings are free, and must still move on. */
    latest += reading_cost;
  }
  return latest = larger(latest, now);
}

/* An MPI library polls while it waits, so only sleeps take no CPU time. */
static double seconds_on(clockid_t clock, const void *caller) {
  double seconds = simulated_time(caller);
  if (clock == CLOCK_PROCESS_CPUTIME_ID) return seconds - slept + meter_work_beside() * seconds_per_unit;
  return clock == CLOCK_THREAD_CPUTIME_ID ? seconds - slept : seconds;
}

static struct timespec read_clock(clockid_t clock, const void *caller) {
  double seconds = seconds_on(clock, caller);
  long nanoseconds = origins[clock].tv_nsec + (long)(1e9 * (seconds - (long)seconds) + 0.5);
  return (struct timespec){origins[clock].tv_sec + (long)seconds + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

double seconds_until(clockid_t clock, struct timespec deadline) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)deadline.tv_sec - now.tv_sec + 1e-9 * (deadline.tv_nsec - now.tv_nsec);
}

bool simulate_sleep(double seconds, const void *caller) {
  if (!is_simulated()) return false;
  if (seconds <= 0) return true;
  slept += seconds;
  if (meter_is_in_team() && seconds_per_unit > 0) {
    meter_add_work(seconds / seconds_per_unit);
    return true;
  }
  if (is_main_thread && relay_is_free()) {
    relay(CALL_ranksim_sleep, 1, (word[]){word_of(seconds)}, caller);
    return true;
  }
  /* A thread in the background would hold the rank up if its sleeps were charged, and would spin if they were skipped. */
  latest = simulated_time(caller) + seconds;
  return false;
}

void clocks_note_timeout(double seconds, const void *caller) {
  if (!has_threads || !is_main_thread || seconds_per_unit == 0) {
    simulate_sleep(seconds, caller);
    return;
  }
  /* Other threads have been working meanwhile, as when one holds Python's lock. */
  meter_wait_until(meter_pause() + seconds / seconds_per_unit);
  meter_resume();
}

EXPORT int clock_gettime(clockid_t clock, struct timespec *now) {
  if (clock < 0 || clock >= CLOCK_KINDS || !is_simulated()) return NEXT(clock_gettime)(clock, now);
  *now = read_clock(clock, __builtin_return_address(0));
  return 0;
}

static struct timeval timeval_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (struct timeval){now.tv_sec, now.tv_nsec / 1000};
}

EXPORT int gettimeofday(struct timeval *restrict now, void *restrict zone) {
  if (zone) NEXT(gettimeofday)(now, zone);
  /* libc declares that this is never NULL, and yet allows it. */
  struct timeval *volatile wanted = now;
  if (wanted) *wanted = timeval_on(CLOCK_REALTIME);
  return 0;
}

EXPORT time_t time(time_t *copy) {
  time_t now = timeval_on(CLOCK_REALTIME).tv_sec;
  return copy ? *copy = now : now;
}

EXPORT int timespec_get(struct timespec *now, int base) {
  return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, now) == 0 ? base : 0;
}

static clock_t ticks_on(clockid_t clock, long per_second) {
  struct timeval now = timeval_on(clock);
  return now.tv_sec * per_second + now.tv_usec * per_second / 1000000;
}

EXPORT clock_t clock(void) { return ticks_on(CLOCK_PROCESS_CPUTIME_ID, CLOCKS_PER_SEC); }

EXPORT clock_t times(struct tms *used) {
  if (!is_simulated()) return NEXT(times)(used);
  struct tms *volatile wanted = used;
  if (wanted) *wanted = (struct tms){.tms_utime = ticks_on(CLOCK_PROCESS_CPUTIME_ID, sysconf(_SC_CLK_TCK))};
  return ticks_on(CLOCK_MONOTONIC, sysconf(_SC_CLK_TCK));
}

EXPORT int getrusage(__rusage_who_t who, struct rusage *usage) {
  int result = NEXT(getrusage)(who, usage);
  if (result != 0 || who == RUSAGE_CHILDREN || !is_simulated()) return result;
  usage->ru_utime = timeval_on(who == RUSAGE_SELF ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_THREAD_CPUTIME_ID);
  usage->ru_stime = (struct timeval){0, 0};
  return 0;
}
