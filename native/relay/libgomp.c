/* Stands in front of GCC's OpenMP runtime. */
#include "regions.h"

#include <stdarg.h>

enum { TASK_DEPENDS = 1 << 3, TASK_DEFERRED = 1 << 10, TASK_NO_GROUP = 1 << 11, TASK_DETACHED = 1 << 13 };

typedef unsigned long long ull;

static RuntimeKind kind = {"omp_get_level", "libgomp.so.1", NULL};
/* The runtime of the last region that this thread has started. */
static __thread void *last_runtime;

static void *runtime_for(const void *code) {
  if (part) return part->region->runtime;
  return last_runtime ? last_runtime : (last_runtime = runtime_of(&kind, code));
}

#define REAL_AS(type, name)                                                                                            \
  ({                                                                                                                   \
    void *runtime = runtime_for(__builtin_return_address(0));                                                          \
    FUNCTION_OF(runtime, type, name);                                                                                  \
  })
#define REAL(name) REAL_AS(__typeof__(name), #name)

/* Regions. `call` starts one with `body` and `data`. */

#define RUN_REGION(call, ...)                                                                                          \
  do {                                                                                                                 \
    Part *outer = part;                                                                                                \
    part = NULL;                                                                                                       \
    last_runtime = runtime_of(&kind, body);                                                                            \
    if ((threads ? (int)threads : REAL(omp_get_max_threads)()) == 1) {                                                 \
      call;                                                                                                            \
    } else {                                                                                                           \
      Region region = {.body = body, .data = data, .runtime = last_runtime, .kind = &kind, __VA_ARGS__};               \
      begin_region(&region);                                                                                           \
      body = run_part, data = &region;                                                                                 \
      call;                                                                                                            \
      end_region(&region);                                                                                             \
    }                                                                                                                  \
    part = outer;                                                                                                      \
  } while (0)

EXPORT void GOMP_parallel(Body *body, void *data, unsigned threads, unsigned flags) {
  RUN_REGION(REAL(GOMP_parallel)(body, data, threads, flags), .sections = 0);
}

EXPORT unsigned GOMP_parallel_reductions(Body *body, void *data, unsigned threads, unsigned flags) {
  void *reductions = *(void **)data;
  unsigned size;
  RUN_REGION(size = REAL(GOMP_parallel_reductions)(body, data, threads, flags), .reductions = reductions);
  return size;
}

/* Barriers. */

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

static bool begin_loop(bool is_static, bool has_chunk) {
  if (part) part->is_static = is_static;
  return note_chunk(has_chunk);
}

typedef bool LoopStart(long, long, long, long, long *, long *), UnsignedLoopStart(bool, ull, ull, ull, ull, ull *, ull *);
typedef void ParallelLoop(Body *, void *, unsigned, long, long, long, long, unsigned);
#define STATIC_START REAL_AS(LoopStart, "GOMP_loop_static_start")
#define UNSIGNED_STATIC_START REAL_AS(UnsignedLoopStart, "GOMP_loop_ull_static_start")
#define PARALLEL_STATIC REAL_AS(ParallelLoop, "GOMP_parallel_loop_static")

/* These two of libgomp's serve a loop of any schedule. */
bool GOMP_loop_runtime_next(long *from, long *to), GOMP_loop_ull_runtime_next(ull *from, ull *to);

#define NEXT_CHUNKS(name)                                                                                              \
  EXPORT bool GOMP_loop_##name##_next(long *from, long *to) { return note_chunk(REAL(GOMP_loop_runtime_next)(from, to)); } \
  EXPORT bool GOMP_loop_ull_##name##_next(ull *from, ull *to) {                                                        \
    return note_chunk(REAL(GOMP_loop_ull_runtime_next)(from, to));                                                     \
  }

#define LOOPS(name)                                                                                                    \
  NEXT_CHUNKS(name)                                                                                                    \
  EXPORT bool GOMP_loop_##name##_start(long start, long end, long step, long chunk, long *from, long *to) {            \
    return begin_loop(false, STATIC_START(start, end, step, chunk, from, to));                                         \
  }                                                                                                                    \
  EXPORT bool GOMP_loop_ull_##name##_start(bool up, ull start, ull end, ull step, ull chunk, ull *from, ull *to) {     \
    return begin_loop(false, UNSIGNED_STATIC_START(up, start, end, step, chunk, from, to));                            \
  }                                                                                                                    \
  EXPORT void GOMP_parallel_loop_##name(Body *body, void *data, unsigned threads, long start, long end, long step,     \
                                        long chunk, unsigned flags) {                                                  \
    RUN_REGION(PARALLEL_STATIC(body, data, threads, start, end, step, chunk, flags), .is_static = false);              \
  }

#define RUNTIME_LOOPS(name)                                                                                            \
  NEXT_CHUNKS(name)                                                                                                    \
  EXPORT bool GOMP_loop_##name##_start(long start, long end, long step, long *from, long *to) {                        \
    long chunk = runtime_chunk(runtime_for(__builtin_return_address(0)));                                              \
    return chunk ? GOMP_loop_dynamic_start(start, end, step, chunk, from, to)                                          \
                 : begin_loop(true, REAL(GOMP_loop_##name##_start)(start, end, step, from, to));                       \
  }                                                                                                                    \
  EXPORT bool GOMP_loop_ull_##name##_start(bool up, ull start, ull end, ull step, ull *from, ull *to) {                \
    long chunk = runtime_chunk(runtime_for(__builtin_return_address(0)));                                              \
    return chunk ? GOMP_loop_ull_dynamic_start(up, start, end, step, chunk, from, to)                                  \
                 : begin_loop(true, REAL(GOMP_loop_ull_##name##_start)(up, start, end, step, from, to));               \
  }                                                                                                                    \
  EXPORT void GOMP_parallel_loop_##name(Body *body, void *data, unsigned threads, long start, long end, long step,     \
                                        unsigned flags) {                                                              \
    long chunk = runtime_chunk(runtime_of(&kind, body));                                                               \
    if (chunk) GOMP_parallel_loop_dynamic(body, data, threads, start, end, step, chunk, flags);                        \
    else RUN_REGION(REAL(GOMP_parallel_loop_##name)(body, data, threads, start, end, step, flags), .is_static = true); \
  }

LOOPS(dynamic)
LOOPS(nonmonotonic_dynamic)
LOOPS(guided)
LOOPS(nonmonotonic_guided)
RUNTIME_LOOPS(runtime)
RUNTIME_LOOPS(nonmonotonic_runtime)
RUNTIME_LOOPS(maybe_nonmonotonic_runtime)

/* Doacross loops, whose iterations wait for given earlier ones. Their chunks stay with the threads that take them. */

/* A wait does not say how many numbers it has, so this many are passed on. Linux's calling conventions allow that. */
enum { MOST_DIMENSIONS = 8 };

/* Each of these starts with the number of dimensions, and has at most eight more arguments. */
#define DOACROSS_START(name)                                                                                           \
  EXPORT bool name(unsigned dimensions, word a, word b, word c, word d, word e, word f, word g, word h) {              \
    if (part) part->dimensions = dimensions < MOST_DIMENSIONS ? dimensions : MOST_DIMENSIONS, part->is_static = true;  \
    return REAL(name)(dimensions, a, b, c, d, e, f, g, h);                                                             \
  }

#define DOACROSS(infix)                                                                                                \
  DOACROSS_START(GOMP_loop##infix##doacross_start)                                                                     \
  DOACROSS_START(GOMP_loop##infix##doacross_static_start)                                                              \
  DOACROSS_START(GOMP_loop##infix##doacross_dynamic_start)                                                             \
  DOACROSS_START(GOMP_loop##infix##doacross_guided_start)                                                              \
  DOACROSS_START(GOMP_loop##infix##doacross_runtime_start)                                                             \
  EXPORT void GOMP_doacross##infix##post(int64_t *iteration) {                                                         \
    note_posted(iteration), REAL(GOMP_doacross##infix##post)(iteration);                                               \
  }                                                                                                                    \
  EXPORT void GOMP_doacross##infix##wait(int64_t first, ...) {                                                         \
    int64_t at[MOST_DIMENSIONS] = {first};                                                                             \
    va_list others;                                                                                                    \
    va_start(others, first);                                                                                           \
    for (int i = 1; i < MOST_DIMENSIONS; i++) at[i] = va_arg(others, int64_t);                                         \
    va_end(others);                                                                                                    \
    begin_awaiting();                                                                                                  \
    REAL(GOMP_doacross##infix##wait)(at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7]);                          \
    end_awaiting(at);                                                                                                  \
  }

DOACROSS(_)
DOACROSS(_ull_)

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
  return part ? takes_single() : REAL(GOMP_single_start)();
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

/* What threads do one at a time. */

EXPORT void GOMP_critical_start(void) { REAL(GOMP_critical_start)(), note_locked(UNNAMED_LOCK); }
EXPORT void GOMP_critical_end(void) { note_unlocked(UNNAMED_LOCK), REAL(GOMP_critical_end)(); }
EXPORT void GOMP_critical_name_start(void **name) { REAL(GOMP_critical_name_start)(name), note_locked(name); }
EXPORT void GOMP_critical_name_end(void **name) { note_unlocked(name), REAL(GOMP_critical_name_end)(name); }

EXPORT void GOMP_ordered_start(void) {
  if (part) pass_turn(&part->member);
  REAL(GOMP_ordered_start)();
  note_locked(ORDERED_LOCK);
}

EXPORT void GOMP_ordered_end(void) { note_unlocked(ORDERED_LOCK), REAL(GOMP_ordered_end)(); }

/* OpenMP's own locks are the same functions in any runtime. Fortran's have an underscore. */
#define LOCK_CALLS(lock_name)                                                                                          \
  EXPORT void omp_set_##lock_name(void *lock) { REAL(omp_set_##lock_name)(lock), note_locked(lock); }                  \
  EXPORT void omp_unset_##lock_name(void *lock) { note_unlocked(lock), REAL(omp_unset_##lock_name)(lock); }            \
  EXPORT int omp_test_##lock_name(void *lock) {                                                                        \
    int holds = REAL(omp_test_##lock_name)(lock);                                                                      \
    if (holds) note_locked(lock);                                                                                      \
    return holds;                                                                                                      \
  }

LOCK_CALLS(lock)
LOCK_CALLS(lock_)
LOCK_CALLS(nest_lock)
LOCK_CALLS(nest_lock_)

/* Tasks. */

typedef struct {
  Body *body;
  void **dependences;
  bool is_deferred;
} Task;

static __thread const Task *next_task;

static void run_next_task(void *data) {
  const Task *task = next_task;
  run_task(task->body, data, task->dependences, task->is_deferred);
  next_task = task;
}

EXPORT void GOMP_task(Body *body, void *data, void *copy, long size, long alignment, bool is_deferred, unsigned flags,
                      void **dependences, int priority, void *event) {
  Task task = {body, flags & TASK_DEPENDS ? dependences : NULL, is_deferred};
  /* A detached task is over only after something that may come later. */
  if (part && !(flags & TASK_DETACHED)) next_task = &task, body = run_next_task, is_deferred = false;
  REAL(GOMP_task)(body, data, copy, size, alignment, is_deferred, flags, dependences, priority, event);
}

#define TASK_LOOP(name, type)                                                                                          \
  EXPORT void name(Body *body, void *data, void *copy, long size, long alignment, unsigned flags, unsigned long tasks, \
                   int priority, type start, type end, type step) {                                                    \
    Task task = {body, NULL, flags & TASK_DEFERRED};                                                                   \
    if (part) next_task = &task, body = run_next_task, flags &= ~TASK_DEFERRED;                                        \
    REAL(name)(body, data, copy, size, alignment, flags, tasks, priority, start, end, step);                           \
    if (!(flags & TASK_NO_GROUP)) await_children();                                                                    \
  }

TASK_LOOP(GOMP_taskloop, long)
TASK_LOOP(GOMP_taskloop_ull, ull)

EXPORT void GOMP_taskwait(void) { REAL(GOMP_taskwait)(), await_children(); }

EXPORT void GOMP_taskwait_depend(void **dependences) { REAL(GOMP_taskwait_depend)(dependences), await_tasks(dependences); }

EXPORT void GOMP_taskgroup_end(void) { REAL(GOMP_taskgroup_end)(), await_children(); }
