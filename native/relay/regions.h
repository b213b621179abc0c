/* What the threads of a parallel region do, whichever runtime they use. libgomp.c and libomp.c stand in front of the two.
 *
 * What OpenMP hands to whichever thread comes first is dealt out in a fixed order here. On this machine's few cores one
 * thread would take it all, and another in the next run. */
#ifndef RANKSIM_REGIONS_H
#define RANKSIM_REGIONS_H
#include "teams.h"

enum { MOST_HELD = 16 };

typedef void Body(void *);

/* A kind of runtime: a function that only it has, the file to load if no module brings one, and the copy that all see. */
typedef struct {
  const char *symbol, *file;
  void *global;
} RuntimeKind;

typedef struct {
  /* libgomp looks for the task reductions of a region at the start of its data. */
  void *reductions;
  Team team;
  Body *body;
  void *data, *runtime;
  const RuntimeKind *kind;
  /* What a single construct hands to the other threads. */
  void *copied;
  int size;
  /* How many sections it consists of, if it does, and whether it consists of a loop with a fixed schedule. */
  unsigned sections;
  bool is_static;
  /* The thread that has started it goes back to this position and share. */
  double origin, *share, unused;
} Region;

/* What a thread does in its innermost region. */
typedef struct {
  Member member;
  Region *region;
  int level;
  unsigned singles, section, sections;
  bool is_static;
  /* The locks that it holds, and where it took them. */
  struct held {
    const void *lock;
    double since;
  } held[MOST_HELD];
  int held_count;
  /* How many numbers name an iteration of its doacross loop. */
  int dimensions;
} Part;

/* It is NULL where a thread is alone. */
extern __thread Part *part;

/* The copy of a runtime that `code` uses. Python's modules may each bring one, which only they can see. */
void *runtime_of(RuntimeKind *kind, const void *code);

/* A function of that copy. */
#define FUNCTION_OF(runtime, type, name)                                                                               \
  ({                                                                                                                   \
    static __thread void *owner, *function;                                                                            \
    if (owner != (runtime)) function = dlsym(owner = (runtime), name);                                                 \
    (type *)function;                                                                                                  \
  })

int omp_get_thread_num(void), omp_get_num_threads(void), omp_get_max_threads(void), omp_get_level(void);

/* Between these two, the runtime must have each thread call `run_part` with the region. Starting a team is free. */
void begin_region(Region *region);
void end_region(Region *region);
void run_part(void *region);

/* These go before and after a barrier. */
void arrive(void);
void depart(void);

/* The thread has asked for a chunk of a loop, or for a section. Returns `has_another`. */
bool note_chunk(bool has_another);
/* The chunk size of the schedule that is chosen at run time, or 0 if that is a fixed one. */
long runtime_chunk(void *runtime);
/* Whether the next single construct is this thread's. */
bool takes_single(void);

/* What threads do one at a time. These two stand for the locks of constructs without a name. */
#define UNNAMED_LOCK ((void *)1)
#define ORDERED_LOCK ((void *)2)
void note_locked(const void *lock);
void note_unlocked(const void *lock);

/* An iteration of a doacross loop lets others go on. A wait for one is between the second and the third. */
void note_posted(const int64_t *iteration);
void begin_awaiting(void);
void end_awaiting(const int64_t *iteration);

/* A task runs at once, on the thread that makes it. `dependences` is a list as libgomp has them, or NULL. */
void run_task(Body *body, void *data, void **dependences, bool is_deferred);
void await_children(void);
void await_tasks(void **dependences);

#endif
