/* Sleeps, which are simulated, and waits with a deadline, which are real but have that deadline on a simulated clock. */
#undef _FORTIFY_SOURCE
#include "relay.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#define CALLER __builtin_return_address(0)

/* No machine has been up for so long, and no date is so early. */
static const double LONGEST_SECONDS = 1e9;

static bool is_valid(const struct timespec *span) {
  return span && span->tv_sec >= 0 && span->tv_nsec >= 0 && span->tv_nsec < 1000000000;
}

static struct timespec timespec_of(double seconds) {
  return (struct timespec){seconds, 1e9 * (seconds - (time_t)seconds)};
}

EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *span, struct timespec *left) {
  if (!is_valid(span) || !is_simulated()) return NEXT(clock_nanosleep)(clock, flags, span, left);
  bool is_deadline = flags & TIMER_ABSTIME;
  double seconds = is_deadline ? seconds_until(clock, *span) : seconds_of(*span);
  if (simulate_sleep(seconds, CALLER)) return 0;
  struct timespec rest = timespec_of(seconds < LONGEST_SECONDS ? seconds : LONGEST_SECONDS);
  return NEXT(clock_nanosleep)(clock, 0, &rest, is_deadline ? NULL : left);
}

EXPORT int nanosleep(const struct timespec *span, struct timespec *left) {
  return is_valid(span) && simulate_sleep(seconds_of(*span), CALLER) ? 0 : NEXT(nanosleep)(span, left);
}

EXPORT int thrd_sleep(const struct timespec *span, struct timespec *left) {
  return is_valid(span) && simulate_sleep(seconds_of(*span), CALLER) ? 0 : NEXT(thrd_sleep)(span, left);
}

EXPORT int usleep(useconds_t micros) { return simulate_sleep(1e-6 * micros, CALLER) ? 0 : NEXT(usleep)(micros); }

EXPORT unsigned sleep(unsigned seconds) { return simulate_sleep(seconds, CALLER) ? 0 : NEXT(sleep)(seconds); }

EXPORT int select(int count, fd_set *reading, fd_set *writing, fd_set *failing, struct timeval *span) {
  bool is_sleep = span && (count == 0 || (!reading && !writing && !failing));
  if (!is_sleep || !simulate_sleep(span->tv_sec + 1e-6 * span->tv_usec, CALLER))
    return NEXT(select)(count, reading, writing, failing, span);
  *span = (struct timeval){0, 0};
  return 0;
}

EXPORT int poll(struct pollfd *files, nfds_t count, int milliseconds) {
  bool is_sleep = count == 0 && milliseconds > 0;
  return is_sleep && simulate_sleep(1e-3 * milliseconds, CALLER) ? 0 : NEXT(poll)(files, count, milliseconds);
}

/* A deadline on the real clock, as far away as the given one is on the simulated clock. */
static struct timespec real_deadline(clockid_t clock, const struct timespec *deadline) {
  if (!is_valid(deadline) || !is_simulated()) return *deadline;
  struct timespec now;
  double seconds = larger(0, seconds_until(clock, *deadline));
  NEXT(clock_gettime)(clock, &now);
  return timespec_of(seconds_of(now) + (seconds < LONGEST_SECONDS ? seconds : LONGEST_SECONDS));
}

/* Callers look at the clock to tell a timeout from a spurious waking, so it must have passed the deadline. */
static void note_timeout(clockid_t clock, const struct timespec *deadline) {
  if (is_valid(deadline) && is_simulated()) clocks_note_timeout(larger(0, seconds_until(clock, *deadline)) + 1e-9, NULL);
}

/* `call` waits until `real`. */
#define WAIT(call, has_timed_out)                                                                                      \
  struct timespec real = real_deadline(clock, deadline);                                                               \
  long result = call;                                                                                                  \
  int saved_errno = errno;                                                                                             \
  if (has_timed_out) note_timeout(clock, deadline);                                                                    \
  errno = saved_errno;                                                                                                 \
  return result

EXPORT int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                                  const struct timespec *deadline) {
  WAIT(note_waking(condition, NEXT(pthread_cond_clockwait)(condition, mutex, clock, &real)), result == ETIMEDOUT);
}

/* A condition does not tell its clock. Where the deadline does not either, the two clocks read the same. */
EXPORT int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline) {
  return pthread_cond_clockwait(condition, mutex, deadline->tv_sec > LONGEST_SECONDS ? CLOCK_REALTIME : CLOCK_MONOTONIC, deadline);
}

EXPORT int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *deadline) {
  WAIT(NEXT(pthread_mutex_clocklock)(mutex, clock, &real), result == ETIMEDOUT);
}

EXPORT int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline) {
  return pthread_mutex_clocklock(mutex, CLOCK_REALTIME, deadline);
}

EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline) {
  WAIT(note_waking(semaphore, NEXT(sem_clockwait)(semaphore, clock, &real)), result < 0 && errno == ETIMEDOUT);
}

EXPORT int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
  return sem_clockwait(semaphore, CLOCK_REALTIME, deadline);
}

/* C++'s futures wait for their deadlines through this. */
EXPORT long syscall(long number, ...) {
  long a[6];
  va_list list;
  va_start(list, number);
  for (int i = 0; i < 6; i++) a[i] = va_arg(list, long);
  va_end(list);
  if (number != SYS_futex || ((int)a[1] & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET || !a[3])
    return NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
  clockid_t clock = a[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  const struct timespec *deadline = (const void *)a[3];
  WAIT(NEXT(syscall)(number, a[0], a[1], a[2], &real, a[4], a[5]), result < 0 && errno == ETIMEDOUT);
}
