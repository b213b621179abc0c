/* Stands in front of libgomp, to tell teams.c what each thread does.
 *
 * What OpenMP hands to whichever thread comes first is dealt out in a fixed order here. On this machine's few cores one
 * thread would take it all, and another in the next run. */
#include "teams.h"

#include <stdio.h>
#include <stdlib.h>

enum { TASK_DEPENDS = 1 << 3, TASK_DEFERRED = 1 << 10, TASK_NO_GROUP = 1 << 11, TASK_DETACHED = 1 << 13 };
enum { SCHEDULE_KIND = 0xff, SCHEDULE_DYNAMIC = 2, SCHEDULE_GUIDED = 3 };

typedef unsigned long long ull;
typedef void Body(void *);

typedef struct {
  Team team;
  Body *body;
  void *data, *runtime, *copied;
  int size;
  /* How many sections it consists of, if it does, and whether it consists of a loop with a fixed schedule. */
  unsigned sections;
  bool is_static;
} Region;

/* What a thread does in its innermost region. */
typedef struct {
  Member member;
  Region *region;
  unsigned singles, section, sections;
  bool is_static;
  double locked_at[LOCKS];
} Part;

/* It is NULL where a thread is alone. */
static __thread Part *part;
static __thread void *runtime;

/* Python's modules may each bring a copy of libgomp, which only they can see. */
static void *runtime_of(const void *code) {
  static __thread const void *last_code;
  static __thread void *last;
  static void *global;
  if (global || code == last_code) return global ? global : last;
  Dl_info found;
  void *known = dlsym(RTLD_DEFAULT, "omp_get_level"), *symbol = known;
  void *module = !symbol && dladdr(code, &found) ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (module) symbol = dlsym(module, "omp_get_level");
  /* The linker drops libgomp from a program that finds all it needs in the relay. */
  last = dlopen(symbol && dladdr(symbol, &found) ? found.dli_fname : "libgomp.so.1", RTLD_LAZY);
  if (!last) {
    fprintf(stderr, "ranksim: the program uses OpenMP, and libgomp.so.1 cannot be loaded\n");
    exit(EXIT_FAILURE);
  }
  if (known) global = last;
  last_code = code;
  return last;
}

#define REAL_AS(type, name)                                                                                            \
  ({                                                                                                                   \
    static __thread void *owner, *function;                                                                            \
    if (!runtime) runtime = runtime_of(__builtin_return_address(0));                                                   \
    if (owner != runtime) function = dlsym(owner = runtime, name);                                                     \
    (type *)function;                                                                                                  \
  })
#define REAL(name) REAL_AS(__typeof__(name), #name)

int omp_get_thread_num(void), omp_get_num_threads(void), omp_get_max_threads(void);
void omp_get_schedule(int *kind, int *chunk);

/* Regions. */

static void run_part(void *argument) {
  /* A worker stays in a team for good: between regions it only waits. */
  static __thread double idle_work;
  Region *region = argument;
  runtime = region->runtime;
  Part own = {.region = region, .sections = region->sections, .is_static = region->is_static};
  own.member = (Member){.team = &region->team, .number = REAL(omp_get_thread_num)(), .size = REAL(omp_get_num_threads)()};
  own.section = own.member.number + 1;
  if (own.member.number == 0) region->size = own.member.size;
  meter_pause();
  part = &own;
  begin_phase(&own.member);
  meter_resume();
  region->body(region->data);
  double position = meter_pause();
  end_phase(&own.member, position);
  meter_move(position, &idle_work);
  part = NULL;
}

/* `call` starts the region with `body` and `data`. Starting and ending a team is free. */
#define RUN_REGION(call, ...)                                                                                          \
  do {                                                                                                                 \
    Part *outer = part;                                                                                                \
    part = NULL;                                                                                                       \
    runtime = runtime_of(body);                                                                                        \
    if ((threads ? (int)threads : REAL(omp_get_max_threads)()) == 1) {                                                 \
      call;                                                                                                            \
    } else {                                                                                                           \
      expect_threads();                                                                                                \
      double origin = meter_pause(), unused = 0, *share = meter_move(origin, &unused);                                 \
      Region region = {{PTHREAD_MUTEX_INITIALIZER, .start = origin}, body, data, runtime, __VA_ARGS__};                \
      body = run_part, data = &region;                                                                                 \
      call;                                                                                                            \
      end_region(&region, origin, share);                                                                              \
    }                                                                                                                  \
    part = outer;                                                                                                      \
  } while (0)

static void end_region(Region *region, double start, double *share) {
  meter_pause();
  /* Threads that a cancellation has let skip a barrier leave a phase open. */
  close_phase(&region->team, region->size);
  meter_move(start, share);
  meter_add_work(region->team.start - start);
  meter_resume();
}

EXPORT void GOMP_parallel(Body *body, void *data, unsigned threads, unsigned flags) {
  RUN_REGION(REAL(GOMP_parallel)(body, data, threads, flags), .sections = 0);
}

/* Barriers. */

static void arrive(void) {
  if (part) end_phase(&part->member, meter_pause());
}

static void depart(void) {
  if (!part) return;
  part->singles = 0;
  begin_phase(&part->member);
  meter_resume();
}

#define BARRIERS(name)                                                                                                 \
  EXPORT void name(void) { arrive(), REAL(name)(), depart(); }                                                         \
  EXPORT bool name##_cancel(void) {                                                                                    \
    arrive();                                                                                                          \
    bool is_cancelled = REAL(name##_cancel)();                                                                         \
    depart();                                                                                                          \
    return is_cancelled;                                                                                               \
  }

BARRIERS(GOMP_barrier)
BARRIERS(GOMP_loop_end)
BARRIERS(GOMP_sections_end)

/* Loops. A dynamic or guided one is run as a static one, chunk by chunk. */

static bool note_chunk(bool has_another) {
  if (!part || part->is_static) return has_another;
  Member *member = &part->member;
  double position = meter_pause();
  if (member->has_chunk) end_piece(member, member->chunk_start, position);
  else member->chunk_start = position;
  member->has_chunk = has_another;
  meter_resume();
  return has_another;
}

static bool begin_loop(bool is_static, bool has_chunk) {
  if (part) part->is_static = is_static;
  return note_chunk(has_chunk);
}

/* Returns 0 if the schedule that is chosen at run time is a fixed one. */
static long runtime_chunk(void) {
  int kind, chunk;
  REAL(omp_get_schedule)(&kind, &chunk);
  kind &= SCHEDULE_KIND;
  return kind == SCHEDULE_DYNAMIC || kind == SCHEDULE_GUIDED ? (chunk > 0 ? chunk : 1) : 0;
}

typedef bool LoopStart(long, long, long, long, long *, long *), UnsignedLoopStart(bool, ull, ull, ull, ull, ull *, ull *);
typedef void ParallelLoop(Body *, void *, unsigned, long, long, long, long, unsigned);
#define STATIC_START REAL_AS(LoopStart, "GOMP_loop_static_start")
#define UNSIGNED_STATIC_START REAL_AS(UnsignedLoopStart, "GOMP_loop_ull_static_start")
#define PARALLEL_STATIC REAL_AS(ParallelLoop, "GOMP_parallel_loop_static")

/* These two of libgomp's serve a loop of any schedule. */
bool GOMP_loop_runtime_next(long *from, long *to), GOMP_loop_ull_runtime_next(ull *from, ull *to);

#define NEXT_CHUNKS(kind)                                                                                              \
  EXPORT bool GOMP_loop_##kind##_next(long *from, long *to) { return note_chunk(REAL(GOMP_loop_runtime_next)(from, to)); } \
  EXPORT bool GOMP_loop_ull_##kind##_next(ull *from, ull *to) {                                                        \
    return note_chunk(REAL(GOMP_loop_ull_runtime_next)(from, to));                                                     \
  }

#define LOOPS(kind)                                                                                                    \
  NEXT_CHUNKS(kind)                                                                                                    \
  EXPORT bool GOMP_loop_##kind##_start(long start, long end, long step, long chunk, long *from, long *to) {            \
    return begin_loop(false, STATIC_START(start, end, step, chunk, from, to));                                         \
  }                                                                                                                    \
  EXPORT bool GOMP_loop_ull_##kind##_start(bool up, ull start, ull end, ull step, ull chunk, ull *from, ull *to) {     \
    return begin_loop(false, UNSIGNED_STATIC_START(up, start, end, step, chunk, from, to));                            \
  }                                                                                                                    \
  EXPORT void GOMP_parallel_loop_##kind(Body *body, void *data, unsigned threads, long start, long end, long step,     \
                                        long chunk, unsigned flags) {                                                  \
    RUN_REGION(PARALLEL_STATIC(body, data, threads, start, end, step, chunk, flags), .is_static = false);              \
  }

#define RUNTIME_LOOPS(kind)                                                                                            \
  NEXT_CHUNKS(kind)                                                                                                    \
  EXPORT bool GOMP_loop_##kind##_start(long start, long end, long step, long *from, long *to) {                        \
    long chunk = runtime_chunk();                                                                                      \
    return chunk ? GOMP_loop_dynamic_start(start, end, step, chunk, from, to)                                          \
                 : begin_loop(true, REAL(GOMP_loop_##kind##_start)(start, end, step, from, to));                       \
  }                                                                                                                    \
  EXPORT bool GOMP_loop_ull_##kind##_start(bool up, ull start, ull end, ull step, ull *from, ull *to) {                \
    long chunk = runtime_chunk();                                                                                      \
    return chunk ? GOMP_loop_ull_dynamic_start(up, start, end, step, chunk, from, to)                                  \
                 : begin_loop(true, REAL(GOMP_loop_ull_##kind##_start)(up, start, end, step, from, to));               \
  }                                                                                                                    \
  EXPORT void GOMP_parallel_loop_##kind(Body *body, void *data, unsigned threads, long start, long end, long step,     \
                                        unsigned flags) {                                                              \
    runtime = runtime_of(body);                                                                                        \
    long chunk = runtime_chunk();                                                                                      \
    if (chunk) GOMP_parallel_loop_dynamic(body, data, threads, start, end, step, chunk, flags);                        \
    else RUN_REGION(REAL(GOMP_parallel_loop_##kind)(body, data, threads, start, end, step, flags), .is_static = true); \
  }

LOOPS(dynamic)
LOOPS(nonmonotonic_dynamic)
LOOPS(guided)
LOOPS(nonmonotonic_guided)
RUNTIME_LOOPS(runtime)
RUNTIME_LOOPS(nonmonotonic_runtime)
RUNTIME_LOOPS(maybe_nonmonotonic_runtime)

/* Sections, and what one thread does for all. */

EXPORT unsigned GOMP_sections_next(void) {
  if (!part || part->sections == 0) return REAL(GOMP_sections_next)();
  unsigned section = part->section;
  part->section += part->member.size;
  if (note_chunk(section <= part->sections)) return section;
  /* The runtime expects its own sections to be taken. */
  while (REAL(GOMP_sections_next)()) continue;
  return part->sections = 0;
}

EXPORT unsigned GOMP_sections_start(unsigned count) {
  unsigned section = REAL(GOMP_sections_start)(count);
  if (!part) return section;
  part->section = part->member.number + 1;
  part->sections = count;
  part->is_static = false;
  return GOMP_sections_next();
}

EXPORT void GOMP_parallel_sections(Body *body, void *data, unsigned threads, unsigned count, unsigned flags) {
  RUN_REGION(REAL(GOMP_parallel_sections)(body, data, threads, count, flags), .sections = count);
}

EXPORT bool GOMP_single_start(void) {
  return part ? (int)(part->singles++ % part->member.size) == part->member.number : REAL(GOMP_single_start)();
}

EXPORT void *GOMP_single_copy_start(void) {
  if (!part) return REAL(GOMP_single_copy_start)();
  if (part->member.number == 0) return NULL;
  GOMP_barrier();
  return part->region->copied;
}

EXPORT void GOMP_single_copy_end(void *data) {
  if (part) part->region->copied = data, GOMP_barrier();
  else REAL(GOMP_single_copy_end)(data);
}

/* What threads do one at a time. Names share the locks that follow the first two. */

enum { UNNAMED_LOCK, ORDERED_LOCK, NAMED_LOCKS };

static int lock_of(void **name) { return NAMED_LOCKS + (uintptr_t)name / sizeof *name % (LOCKS - NAMED_LOCKS); }

static void note_locked(int lock) {
  if (part) part->locked_at[lock] = meter_pause(), meter_resume();
}

static void note_unlocked(int lock) {
  if (part) part->member.exclusive[lock] += meter_pause() - part->locked_at[lock], meter_resume();
}

EXPORT void GOMP_critical_start(void) { REAL(GOMP_critical_start)(), note_locked(UNNAMED_LOCK); }
EXPORT void GOMP_critical_end(void) { note_unlocked(UNNAMED_LOCK), REAL(GOMP_critical_end)(); }
EXPORT void GOMP_critical_name_start(void **name) { REAL(GOMP_critical_name_start)(name), note_locked(lock_of(name)); }
EXPORT void GOMP_critical_name_end(void **name) { note_unlocked(lock_of(name)), REAL(GOMP_critical_name_end)(name); }

EXPORT void GOMP_ordered_start(void) {
  if (part) pass_turn(&part->member);
  REAL(GOMP_ordered_start)();
  note_locked(ORDERED_LOCK);
}

EXPORT void GOMP_ordered_end(void) { note_unlocked(ORDERED_LOCK), REAL(GOMP_ordered_end)(); }

/* Tasks. Each runs at once, on the thread that makes it. */

typedef struct {
  Body *body;
  void **dependences;
  bool is_deferred;
} Task;

static __thread const Task *next_task;

static void run_task(void *data) {
  const Task *task = next_task;
  Member *member = &part->member;
  double made_at = meter_pause(), siblings_end = member->children_end;
  member->children_end = await_dependences(task->dependences, made_at);
  meter_move(member->children_end, &member->work);
  meter_resume();
  task->body(data);
  double end = meter_pause();
  fulfil_dependences(task->dependences, end);
  member->children_end = larger(siblings_end, larger(member->children_end, end));
  if (task->is_deferred) end_piece(member, made_at, end);
  meter_resume();
  next_task = task;
}

static void await_children(void) {
  if (!part) return;
  meter_move(larger(meter_pause(), part->member.children_end), &part->member.work);
  meter_resume();
}

EXPORT void GOMP_task(Body *body, void *data, void *copy, long size, long alignment, bool is_deferred, unsigned flags,
                      void **dependences, int priority, void *event) {
  Task task = {body, flags & TASK_DEPENDS ? dependences : NULL, is_deferred};
  /* A detached task is over only after something that may come later. */
  if (part && !(flags & TASK_DETACHED)) next_task = &task, body = run_task, is_deferred = false;
  REAL(GOMP_task)(body, data, copy, size, alignment, is_deferred, flags, dependences, priority, event);
}

#define TASK_LOOP(name, type)                                                                                          \
  EXPORT void name(Body *body, void *data, void *copy, long size, long alignment, unsigned flags, unsigned long tasks, \
                   int priority, type start, type end, type step) {                                                    \
    Task task = {body, NULL, flags & TASK_DEFERRED};                                                                   \
    if (part) next_task = &task, body = run_task, flags &= ~TASK_DEFERRED;                                             \
    REAL(name)(body, data, copy, size, alignment, flags, tasks, priority, start, end, step);                           \
    if (!(flags & TASK_NO_GROUP)) await_children();                                                                    \
  }

TASK_LOOP(GOMP_taskloop, long)
TASK_LOOP(GOMP_taskloop_ull, ull)

EXPORT void GOMP_taskwait(void) { REAL(GOMP_taskwait)(), await_children(); }

EXPORT void GOMP_taskgroup_end(void) { REAL(GOMP_taskgroup_end)(), await_children(); }
