/* Measures the computation between a rank's calls: by the count of a program that ranksim has built, or by CPU time.
 *
 * Each thread has a position: how far it would have come if every thread had a core. A call's burst reaches from the
 * last call to the furthest position. */
#include "relay.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#ifdef __x86_64__
#include <asm/prctl.h>
#include <sys/syscall.h>
#endif

enum { FLOOR_SAMPLES = 15 };
/* For so long the wall clock stands in for a CPU clock, which takes thirty times as long to read. */
static const double GLANCE_SECONDS = 2e-5;

/* Counted code finds this at the base of the segment gs. */
typedef struct {
  volatile uint64_t instructions, is_built_by_ranksim;
} Counter;

typedef struct Thread {
  Counter own_counter, *counter;
  clockid_t clock;
  /* `seen` is what its counter or its CPU clock read when `position` was brought up to date. */
  double position, seen;
  /* The wall clock and the CPU clock at its last glance. */
  double glanced_at, glanced;
  /* Where its work is added up while it is in an OpenMP team. Only it may then read its counter, so that runs repeat. */
  double *share;
  struct Thread *next;
} Thread;

static __thread Thread self;
/* `program_counter` is that of the first thread, where `main` leaves its mark. */
static Counter first_counter, *program_counter = &first_counter;
static Thread *threads, *first;
/* A signal handler may make a call while its thread holds this. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static bool is_timed;
/* What a CPU clock reads for no computation at all. */
static double floor_seconds;
/* The positions of the last call, and of the furthest thread that has ended. */
static double charged, furthest_ended;
/* Of this burst: the work beyond its length, and the part of its length that teams have spent. */
static double beside, in_teams;
/* Whether further threads have worked outside any team, at times that are not known. */
static bool has_loose_work;
/* The sum of `beside` over all earlier bursts. */
static double beside_before;

static void use_counter(Counter *counter) {
  if (self.counter) *counter = *self.counter;
  self.counter = counter;
#ifdef __x86_64__
  syscall(SYS_arch_prctl, ARCH_SET_GS, counter);
#endif
}

static double seconds_on(clockid_t clock) {
  struct timespec now = {0, 0};
  NEXT(clock_gettime)(clock, &now);
  return seconds_of(now);
}

static double reading_of(const Thread *thread) {
  return is_timed ? seconds_on(thread->clock) : thread->counter->instructions;
}

static void enlist(Counter *counter, double position) {
  if (self.counter) return;
  use_counter(counter);
  pthread_getcpuclockid(pthread_self(), &self.clock);
  pthread_mutex_lock(&lock);
  self.position = position;
  self.seen = reading_of(&self);
  self.next = threads;
  threads = &self;
  pthread_mutex_unlock(&lock);
}

static void forget_other_threads(void) {
  lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  threads = first = self.counter ? &self : NULL;
  self.next = NULL;
}

__attribute__((constructor(101))) static void start_counting(void) {
  if (self.counter) program_counter = self.counter;
  enlist(&first_counter, 0);
  first = &self;
  pthread_atfork(NULL, NULL, forget_other_threads);
}

bool is_built_by_ranksim(void) { return program_counter->is_built_by_ranksim; }

static int by_value(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

static double measure_floor(void) {
  double samples[FLOOR_SAMPLES];
  for (int i = 0; i < FLOOR_SAMPLES; i++) {
    double start = reading_of(&self);
    samples[i] = reading_of(&self) - start;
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
  if (base != MAP_FAILED) use_counter(program_counter = (Counter *)(base + place - page));
  close(file);
}

static double loaded_at;

/* Loading the program is not part of the run. */
__attribute__((constructor)) static void note_start(void) {
  struct timespec now;
  NEXT(clock_gettime)(CLOCK_THREAD_CPUTIME_ID, &now);
  loaded_at = seconds_of(now);
}

bool meter_connect(int rank) {
  enlist(&self.own_counter, 0);
  if (is_built_by_ranksim() && !getenv("RANKSIM_TIMED")) {
    if (&self == first) share_counter(rank);
    return true;
  }
  pthread_mutex_lock(&lock);
  is_timed = true;
  floor_seconds = measure_floor();
  for (Thread *thread = threads; thread; thread = thread->next) thread->position = 0, thread->seen = reading_of(thread);
  /* What the program has done before its first call counts too. */
  if (&self == first) self.seen = loaded_at;
  pthread_mutex_unlock(&lock);
  return false;
}

static void add_work(Thread *thread, double work) {
  thread->position += work;
  if (thread->share) *thread->share += work;
  else if (thread != first && work > 0) beside += work, has_loose_work = true;
}

static void update(Thread *thread) {
  double reading = reading_of(thread);
  add_work(thread, larger(0, reading - thread->seen - floor_seconds));
  thread->seen = reading;
}

/* Returns the furthest position of the other threads that are in no team. */
static double update_others(void) {
  double furthest = furthest_ended;
  for (Thread *thread = threads; thread; thread = thread->next) {
    if (thread == &self || thread->share) continue;
    update(thread);
    furthest = larger(furthest, thread->position);
  }
  return furthest;
}

/* While the first thread waits, another has the rank's own core. */
static void wait_until(Thread *thread, double position) {
  if (position <= thread->position) return;
  if (thread == first && !thread->share) beside -= position - thread->position;
  thread->position = position;
}

double meter_pause(void) {
  /* A thread that libc has started for itself is first heard of here. */
  enlist(&self.own_counter, charged);
  pthread_mutex_lock(&lock);
  update(&self);
  pthread_mutex_unlock(&lock);
  return self.position;
}

void meter_resume(void) {
  if (is_timed) self.seen = reading_of(&self);
}

Burst meter_take(void) {
  pthread_mutex_lock(&lock);
  double end = larger(larger(charged, self.position), update_others());
  /* A team's threads stay where they are, or those that each make calls would seem to compute one after another. */
  for (Thread *thread = threads; thread; thread = thread->next)
    if (!thread->share) wait_until(thread, end);
  double length = end - charged;
  Burst burst = {length, length + larger(0, beside), has_loose_work || in_teams > length ? length : in_teams};
  beside_before += burst.work - length;
  charged = end;
  beside = in_teams = 0;
  has_loose_work = false;
  pthread_mutex_unlock(&lock);
  return burst;
}

void meter_note_wait(double length) {
  if (!self.share) return;
  pthread_mutex_lock(&lock);
  add_work(&self, length);
  charged += length;
  pthread_mutex_unlock(&lock);
}

static double glance(void) {
  if (!is_timed) return self.counter->instructions;
  double now = seconds_on(CLOCK_MONOTONIC);
  if (now - self.glanced_at < GLANCE_SECONDS && self.glanced >= self.seen) return self.glanced + now - self.glanced_at;
  self.glanced = reading_of(&self);
  self.glanced_at = seconds_on(CLOCK_MONOTONIC);
  /* A reading is not charged for the system call that it makes. */
  self.seen += floor_seconds;
  return self.glanced = larger(self.glanced, self.seen);
}

double meter_elapsed(void) {
  if (!self.counter) return 0;
  double reading = glance();
  return self.position + (reading - self.seen) - charged;
}

bool meter_needs_more_cores(void) {
  static double looked_at;
  double now = has_threads && is_timed ? seconds_on(CLOCK_MONOTONIC) : 0;
  if (has_threads && (!is_timed || now - looked_at > GLANCE_SECONDS)) {
    pthread_mutex_lock(&lock);
    update_others();
    pthread_mutex_unlock(&lock);
    looked_at = now;
  }
  return beside > 0 || has_loose_work;
}

double meter_work_beside(void) { return beside_before + larger(0, beside); }

void meter_add_thread(double position) { enlist(&self.own_counter, position); }

double meter_remove_thread(void) {
  meter_pause();
  pthread_mutex_lock(&lock);
  Thread **link = &threads;
  while (*link && *link != &self) link = &(*link)->next;
  if (*link) *link = self.next;
  if (!self.share) furthest_ended = larger(furthest_ended, self.position);
  pthread_mutex_unlock(&lock);
  return self.position;
}

void meter_wait_until(double position) {
  pthread_mutex_lock(&lock);
  wait_until(&self, position);
  pthread_mutex_unlock(&lock);
}

double *meter_move(double position, double *share) {
  double *before = self.share;
  pthread_mutex_lock(&lock);
  self.position = position;
  self.share = share;
  pthread_mutex_unlock(&lock);
  return before;
}

bool meter_is_in_team(void) { return self.share; }

bool meter_is_timed(void) { return is_timed; }

void meter_add_work(double work) {
  pthread_mutex_lock(&lock);
  add_work(&self, work);
  pthread_mutex_unlock(&lock);
}

void meter_add_phase(double start, double end, double work) {
  pthread_mutex_lock(&lock);
  /* A call that was made during the phase has paid for a part of it. */
  double unpaid = end - larger(start, charged);
  if (unpaid > 0) {
    in_teams += unpaid;
    beside += larger(0, work - (end - start)) * (unpaid / (end - start));
  }
  pthread_mutex_unlock(&lock);
}
