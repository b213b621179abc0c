/* Tells the meter of each thread's start and end. */
#include "relay.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <threads.h>

enum { REMEMBERED = 256 };

typedef struct {
  void *(*run)(void *);
  void *argument, *spare_stack;
  double position;
} Start;

bool has_threads;
static pthread_key_t ending;
/* Where the latest threads have ended, for those that join them. */
static struct {
  pthread_t thread;
  double position;
} ended[REMEMBERED];
static unsigned ended_count;

/* The simulator takes the growth of one counter for a burst's length, so it must hear of threads before they run. */
void expect_threads(void) {
  if (has_threads) return;
  bool can_tell = is_simulated() && relay_is_free();
  has_threads = true;
  if (can_tell) relay(CALL_ranksim_sleep, 1, (word[]){word_of(0)}, NULL);
}

static void end_thread(void *start) {
  unsigned place = __atomic_fetch_add(&ended_count, 1, __ATOMIC_RELAXED) % REMEMBERED;
  ended[place].position = meter_remove_thread();
  ended[place].thread = pthread_self();
  sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
  free(((Start *)start)->spare_stack);
  free(start);
}

static void *run_thread(void *argument) {
  Start *start = argument;
  /* Until now it has the counter of the thread that started it. */
  meter_add_thread(start->position);
  start->spare_stack = add_spare_stack();
  pthread_setspecific(ending, start);
  meter_resume();
  return start->run(start->argument);
}

static void create_key(void) { pthread_key_create(&ending, end_thread); }

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_key);
  expect_threads();
  Start *start = malloc(sizeof *start);
  if (!start) return EAGAIN;
  *start = (Start){run, argument, NULL, meter_pause()};
  int error = NEXT(pthread_create)(thread, attributes, run_thread, start);
  if (error) free(start);
  meter_resume();
  return error;
}

EXPORT int pthread_join(pthread_t thread, void **result) {
  int error = NEXT(pthread_join)(thread, result);
  meter_pause();
  for (unsigned newest = ended_count, age = 1; !error && age <= REMEMBERED; age++) {
    if (!pthread_equal(ended[(newest - age) % REMEMBERED].thread, thread)) continue;
    meter_wait_until(ended[(newest - age) % REMEMBERED].position);
    break;
  }
  meter_resume();
  return error;
}

/* libc's own versions of these two would pass by those above. */
EXPORT int thrd_create(thrd_t *thread, thrd_start_t run, void *argument) {
  return pthread_create(thread, NULL, (void *(*)(void *))(void (*)(void))run, argument) ? thrd_error : thrd_success;
}

EXPORT int thrd_join(thrd_t thread, int *result) {
  void *value;
  if (pthread_join(thread, &value) != 0) return thrd_error;
  if (result) *result = (intptr_t)value;
  return thrd_success;
}
