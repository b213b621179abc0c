/* Stands in front of LLVM's OpenMP runtime, which clang uses. */
#include "regions.h"

#include <stdarg.h>

/* Most calls start with a place in the source and the thread's number in the runtime. */
#define HEAD void *place, int thread

static RuntimeKind kind = {"__kmpc_global_thread_num", "libomp.so.5", NULL};
static __thread void *runtime;

#define REAL(name)                                                                                                     \
  ({                                                                                                                   \
    if (!runtime) runtime = runtime_of(&kind, __builtin_return_address(0));                                            \
    FUNCTION_OF(runtime, __typeof__(name), #name);                                                                     \
  })

/* Whether a call is one of this thread's team. The runtime makes these calls itself for GCC's code, and a nested region
 * whose `if` is false starts without a fork. */
static bool is_of_team(void) { return part && part->region->kind == &kind && part->level == REAL(omp_get_level)(); }

/* Regions. */

typedef struct {
  void *runtime, *body, **arguments;
  int count;
} Fork;

int __kmpc_global_thread_num(void *place);
int __kmp_invoke_microtask(void *body, int thread, int number, int count, void **arguments, void **exit_frame);

/* The number of threads that the next region asks for, or 0. */
static __thread int wanted;

static void invoke(void *argument) {
  const Fork *fork = argument;
  void *exit_frame;
  runtime = fork->runtime;
  int thread = REAL(__kmpc_global_thread_num)(NULL), number = REAL(omp_get_thread_num)();
  REAL(__kmp_invoke_microtask)(fork->body, thread, number, fork->count, fork->arguments, &exit_frame);
}

static void start_thread(int *thread, int *number, Body *body, void *data) {
  (void)thread, (void)number;
  body(data);
}

EXPORT void __kmpc_push_num_threads(HEAD, int count) { REAL(__kmpc_push_num_threads)(place, thread, wanted = count); }

EXPORT void __kmpc_serialized_parallel(HEAD) { wanted = 0, REAL(__kmpc_serialized_parallel)(place, thread); }

EXPORT void __kmpc_fork_call(void *place, int count, void *body, ...) {
  void *arguments[count + 1];
  va_list given;
  va_start(given, body);
  for (int i = 0; i < count; i++) arguments[i] = va_arg(given, void *);
  va_end(given);
  Fork fork = {runtime = runtime_of(&kind, body), body, arguments, count};
  Part *outer = part;
  part = NULL;
  int threads = wanted ? wanted : REAL(omp_get_max_threads)();
  wanted = 0;
  if (threads == 1) {
    REAL(__kmpc_fork_call)(place, 2, start_thread, invoke, &fork);
  } else {
    Region region = {.body = invoke, .data = &fork, .runtime = runtime, .kind = &kind};
    begin_region(&region);
    REAL(__kmpc_fork_call)(place, 2, start_thread, run_part, &region);
    end_region(&region);
  }
  part = outer;
}

/* Barriers. */

#define AS_BARRIER(call)                                                                                               \
  do {                                                                                                                 \
    bool is_metered = is_of_team();                                                                                    \
    if (is_metered) arrive();                                                                                          \
    call;                                                                                                              \
    if (is_metered) depart();                                                                                          \
  } while (0)

EXPORT void __kmpc_barrier(HEAD) { AS_BARRIER(REAL(__kmpc_barrier)(place, thread)); }

EXPORT void __kmpc_copyprivate(HEAD, size_t bytes, void *data, void *copy, int has_data) {
  AS_BARRIER(REAL(__kmpc_copyprivate)(place, thread, bytes, data, copy, has_data));
}

/* Loops. A dynamic or guided one is run as a static one, chunk by chunk. Sections and other static loops need nothing. */

enum { STATIC_CHUNKS = 33, DYNAMIC = 35, GUIDED = 36, AT_RUN_TIME = 37, AUTOMATIC = 38, GUIDED_SIMD = 46 };
/* An ordered loop's schedule is greater by so much, and modifiers lie above that. */
enum { ORDERED = 32, SCHEDULE_BITS = 0x7f };

/* Returns the schedule to ask the runtime for, and may change the size of a chunk. */
static int begin_loop(int schedule, int64_t *chunk) {
  int ordered = (schedule & SCHEDULE_BITS) > 2 * ORDERED ? ORDERED : 0, plain = (schedule & SCHEDULE_BITS) - ordered;
  bool is_dynamic = plain == DYNAMIC || plain == GUIDED || plain == AUTOMATIC || plain == GUIDED_SIMD;
  long size = plain == AT_RUN_TIME ? runtime_chunk(runtime) : !is_dynamic ? 0 : *chunk > 0 ? *chunk : 1;
  part->is_static = size == 0;
  if (part->is_static) return schedule;
  *chunk = size;
  return STATIC_CHUNKS + ordered;
}

#define LOOPS(suffix, type)                                                                                            \
  EXPORT void __kmpc_dispatch_init_##suffix(HEAD, int schedule, type first, type last, type step, type chunk) {        \
    int64_t size = chunk;                                                                                              \
    if (is_of_team()) schedule = begin_loop(schedule, &size);                                                          \
    REAL(__kmpc_dispatch_init_##suffix)(place, thread, schedule, first, last, step, size);                             \
  }                                                                                                                    \
  EXPORT int __kmpc_dispatch_next_##suffix(HEAD, int *is_last, type *from, type *to, type *step) {                     \
    int has_another = REAL(__kmpc_dispatch_next_##suffix)(place, thread, is_last, from, to, step);                     \
    return is_of_team() ? note_chunk(has_another) : has_another;                                                       \
  }                                                                                                                    \
  /* An iteration that has skipped its ordered construct waits here for those before it. */                            \
  EXPORT void __kmpc_dispatch_fini_##suffix(HEAD) {                                                                    \
    if (is_of_team()) pass_turn(&part->member);                                                                        \
    REAL(__kmpc_dispatch_fini_##suffix)(place, thread);                                                                \
  }

LOOPS(4, int32_t)
LOOPS(4u, int32_t)
LOOPS(8, int64_t)
LOOPS(8u, int64_t)

/* Doacross loops, whose iterations wait for given earlier ones. */

EXPORT void __kmpc_doacross_init(HEAD, int dimensions, void *bounds) {
  if (is_of_team()) part->dimensions = dimensions;
  REAL(__kmpc_doacross_init)(place, thread, dimensions, bounds);
}

EXPORT void __kmpc_doacross_post(HEAD, const int64_t *iteration) {
  if (is_of_team()) note_posted(iteration);
  REAL(__kmpc_doacross_post)(place, thread, iteration);
}

EXPORT void __kmpc_doacross_wait(HEAD, const int64_t *iteration) {
  if (is_of_team()) begin_awaiting();
  REAL(__kmpc_doacross_wait)(place, thread, iteration);
  if (is_of_team()) end_awaiting(iteration);
}

/* What one thread does for all. */

EXPORT int __kmpc_single(HEAD) { return is_of_team() ? takes_single() : REAL(__kmpc_single)(place, thread); }

EXPORT void __kmpc_end_single(HEAD) {
  if (!is_of_team()) REAL(__kmpc_end_single)(place, thread);
}

/* What threads do one at a time. */

EXPORT void __kmpc_critical_with_hint(HEAD, void *name, unsigned hint) {
  REAL(__kmpc_critical_with_hint)(place, thread, name, hint);
  if (is_of_team()) note_locked(name);
}

EXPORT void __kmpc_critical(HEAD, void *name) {
  REAL(__kmpc_critical)(place, thread, name);
  if (is_of_team()) note_locked(name);
}

EXPORT void __kmpc_end_critical(HEAD, void *name) {
  if (is_of_team()) note_unlocked(name);
  REAL(__kmpc_end_critical)(place, thread, name);
}

EXPORT void __kmpc_ordered(HEAD) {
  if (is_of_team()) pass_turn(&part->member);
  REAL(__kmpc_ordered)(place, thread);
  if (is_of_team()) note_locked(ORDERED_LOCK);
}

EXPORT void __kmpc_end_ordered(HEAD) {
  if (is_of_team()) note_unlocked(ORDERED_LOCK);
  REAL(__kmpc_end_ordered)(place, thread);
}

/* The runtime may combine the threads' values up a tree, in which they wait for each other out of turn. So each is told
 * to add its own value, under a lock. */

enum { ADDS_OWN_VALUE = 1 };

#define REDUCTIONS(ending, has_barrier)                                                                                \
  EXPORT int __kmpc_reduce##ending(HEAD, int count, size_t bytes, void *data, void *combine, void *name) {             \
    if (!is_of_team()) return REAL(__kmpc_reduce##ending)(place, thread, count, bytes, data, combine, name);           \
    REAL(__kmpc_critical)(place, thread, name);                                                                        \
    return ADDS_OWN_VALUE;                                                                                             \
  }                                                                                                                    \
  EXPORT void __kmpc_end_reduce##ending(HEAD, void *name) {                                                            \
    if (!is_of_team()) return REAL(__kmpc_end_reduce##ending)(place, thread, name);                                    \
    REAL(__kmpc_end_critical)(place, thread, name);                                                                    \
    if (has_barrier) __kmpc_barrier(place, thread);                                                                    \
  }

REDUCTIONS(, true)
REDUCTIONS(_nowait, false)

/* Tasks. */

enum { TASK_DETACHED = 1 << 6, DEPENDENCE_WRITES = 1 << 1 | 1 << 2 };

typedef struct Task {
  void *shared;
  int (*body)(int thread, struct Task *task);
} Task;

typedef struct {
  void *address;
  size_t bytes;
  uint8_t flags;
} Dependence;

typedef struct {
  int (*body)(int thread, Task *task);
  int thread;
  Task *task;
  /* An untied task hands itself to the runtime wherever it may be suspended, and returns. */
  bool goes_on;
} TaskRun;

void __kmpc_omp_task_begin_if0(HEAD, Task *task), __kmpc_omp_task_complete_if0(HEAD, Task *task);

static __thread TaskRun *running;
/* A detached task is over only after something that may come later, so it is left to the runtime. */
static __thread const Task *detached;

static void run_body(void *argument) {
  TaskRun *run = argument, *outer = running;
  do {
    running = run;
    run->goes_on = false;
    run->body(run->thread, run->task);
  } while (run->goes_on);
  running = outer;
}

static int run_at_once(HEAD, Task *task, void **dependences) {
  REAL(__kmpc_omp_task_begin_if0)(place, thread, task);
  run_task(run_body, &(TaskRun){task->body, thread, task, false}, dependences, true);
  REAL(__kmpc_omp_task_complete_if0)(place, thread, task);
  return 0;
}

EXPORT Task *__kmpc_omp_task_alloc(HEAD, int flags, size_t bytes, size_t shared_bytes, void *body) {
  Task *task = REAL(__kmpc_omp_task_alloc)(place, thread, flags, bytes, shared_bytes, body);
  detached = flags & TASK_DETACHED ? task : NULL;
  return task;
}

EXPORT int __kmpc_omp_task(HEAD, Task *task) {
  if (running && running->task == task) return running->goes_on = true, 0;
  return is_of_team() && task != detached ? run_at_once(place, thread, task, NULL) : REAL(__kmpc_omp_task)(place, thread, task);
}

/* Fills in a list as libgomp has them, which has room for two more entries than `count`. */
static void **convert(const Dependence *list, int count, void **addresses) {
  uintptr_t outputs = 0, inputs = 0;
  for (int i = 0; i < count; i++)
    addresses[2 + (list[i].flags & DEPENDENCE_WRITES ? outputs++ : count - ++inputs)] = list[i].address;
  addresses[0] = (void *)(outputs + inputs), addresses[1] = (void *)outputs;
  return count > 0 ? addresses : NULL;
}

#define DEPENDENCE_LISTS int count, Dependence *list, int other_count, Dependence *others

/* Newer runtimes make the second of the calls below for the first, and the maker of a deferred task does not wait. */
static __thread bool is_making_task;

/* A taskwait with dependences calls one of these two, and so does a task whose `if` is false. */
EXPORT void __kmpc_omp_wait_deps(HEAD, DEPENDENCE_LISTS) {
  void *addresses[2 + count];
  REAL(__kmpc_omp_wait_deps)(place, thread, count, list, other_count, others);
  await_tasks(convert(list, count, addresses));
}

EXPORT void __kmpc_omp_taskwait_deps_51(HEAD, DEPENDENCE_LISTS, int has_no_wait) {
  void *addresses[2 + count];
  REAL(__kmpc_omp_taskwait_deps_51)(place, thread, count, list, other_count, others, has_no_wait);
  if (!has_no_wait && !is_making_task) await_tasks(convert(list, count, addresses));
}

EXPORT int __kmpc_omp_task_with_deps(HEAD, Task *task, DEPENDENCE_LISTS) {
  if (!is_of_team() || task == detached)
    return REAL(__kmpc_omp_task_with_deps)(place, thread, task, count, list, other_count, others);
  void *addresses[2 + count];
  /* It may depend on a detached task. */
  is_making_task = true;
  REAL(__kmpc_omp_wait_deps)(place, thread, count, list, other_count, others);
  is_making_task = false;
  return run_at_once(place, thread, task, convert(list, count, addresses));
}

/* The loop whose tasks this thread is making. The runtime makes them as copies of one. */
static __thread struct TaskLoop {
  int (*body)(int thread, Task *task);
  bool is_deferred;
} task_loop;

static int run_loop_task(int thread, Task *task) {
  struct TaskLoop own = task_loop;
  run_task(run_body, &(TaskRun){own.body, thread, task, false}, NULL, own.is_deferred);
  task_loop = own;
  return 0;
}

/* Returns whether the runtime may defer the loop's tasks. */
static int begin_task_loop(Task *task, int is_deferred) {
  if (!is_of_team()) return is_deferred;
  task_loop = (struct TaskLoop){task->body, is_deferred};
  task->body = run_loop_task;
  return false;
}

#define TASK_LOOP Task *task, int is_deferred, void *first, void *last, int64_t step, int no_group, int schedule, uint64_t grain

EXPORT void __kmpc_taskloop(HEAD, TASK_LOOP, void *copy) {
  is_deferred = begin_task_loop(task, is_deferred);
  REAL(__kmpc_taskloop)(place, thread, task, is_deferred, first, last, step, no_group, schedule, grain, copy);
}

EXPORT void __kmpc_taskloop_5(HEAD, TASK_LOOP, int modifier, void *copy) {
  is_deferred = begin_task_loop(task, is_deferred);
  REAL(__kmpc_taskloop_5)(place, thread, task, is_deferred, first, last, step, no_group, schedule, grain, modifier, copy);
}

EXPORT int __kmpc_omp_taskwait(HEAD) {
  int result = REAL(__kmpc_omp_taskwait)(place, thread);
  await_children();
  return result;
}

EXPORT void __kmpc_end_taskgroup(HEAD) { REAL(__kmpc_end_taskgroup)(place, thread), await_children(); }
