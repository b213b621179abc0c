/* A thread that another has woken cannot be ahead of that one. So work that threads hand on is charged in sequence. */
#include "relay.h"

#include <pthread.h>
#include <semaphore.h>

enum { OBJECTS = 256 };

/* On some processors the plain names are those of an older kind of condition. */
#define NEXT_OF_CONDITIONS(name)                                                                                       \
  ({                                                                                                                   \
    static __typeof__(name) *newer;                                                                                    \
    if (!newer) newer = (__typeof__(name) *)dlvsym(RTLD_NEXT, #name, "GLIBC_2.3.2");                                   \
    newer ? newer : (newer = NEXT(name));                                                                              \
  })

/* The furthest position at which an object was signalled. A newer object takes the place of an older. */
static struct waking {
  const void *object;
  double position;
} wakings[OBJECTS];
/* A signal handler may post a semaphore. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static struct waking *waking_of(const void *object) {
  return &wakings[((uintptr_t)object * 0x9e3779b97f4a7c15u >> 40) % OBJECTS];
}

static bool is_metered(void) { return has_threads && is_connected && !meter_is_in_team(); }

static void note_signal(const void *object) {
  if (!is_metered()) return;
  double position = meter_pause();
  struct waking *waking = waking_of(object);
  pthread_mutex_lock(&lock);
  *waking = (struct waking){object, waking->object == object ? larger(waking->position, position) : position};
  pthread_mutex_unlock(&lock);
  meter_resume();
}

int note_waking(const void *object, int error) {
  if (error || !is_metered()) return error;
  meter_pause();
  pthread_mutex_lock(&lock);
  struct waking waking = *waking_of(object);
  pthread_mutex_unlock(&lock);
  if (waking.object == object) meter_wait_until(waking.position);
  meter_resume();
  return 0;
}

EXPORT int pthread_cond_signal(pthread_cond_t *condition) {
  note_signal(condition);
  return NEXT_OF_CONDITIONS(pthread_cond_signal)(condition);
}

EXPORT int pthread_cond_broadcast(pthread_cond_t *condition) {
  note_signal(condition);
  return NEXT_OF_CONDITIONS(pthread_cond_broadcast)(condition);
}

EXPORT int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
  return note_waking(condition, NEXT_OF_CONDITIONS(pthread_cond_wait)(condition, mutex));
}

EXPORT int sem_post(sem_t *semaphore) {
  note_signal(semaphore);
  return NEXT(sem_post)(semaphore);
}

EXPORT int sem_wait(sem_t *semaphore) { return note_waking(semaphore, NEXT(sem_wait)(semaphore)); }

EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier) {
  note_signal(barrier);
  NEXT(pthread_barrier_wait)(barrier);
  note_waking(barrier, 0);
  /* No thread may come to the barrier again before all have seen where it was. */
  return NEXT(pthread_barrier_wait)(barrier);
}
