/* Tells teams.c what each thread of a parallel region does. */
#include "regions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SCHEDULE_KIND = 0xff, SCHEDULE_DYNAMIC = 2, SCHEDULE_GUIDED = 3 };

#define CALL(runtime, name) FUNCTION_OF(runtime, __typeof__(name), #name)

void omp_get_schedule(int *kind, int *chunk);

__thread Part *part;

void *runtime_of(RuntimeKind *kind, const void *code) {
  static __thread const void *last_code;
  static __thread void *last;
  if (kind->global || code == last_code) return kind->global ? kind->global : last;
  Dl_info found;
  void *known = dlsym(RTLD_DEFAULT, kind->symbol), *symbol = known;
  void *module = !symbol && dladdr(code, &found) ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (module) symbol = dlsym(module, kind->symbol);
  /* The linker drops the runtime from a program that finds all it needs in the relay. */
  last = dlopen(symbol && dladdr(symbol, &found) ? found.dli_fname : kind->file, RTLD_LAZY);
  if (!last) {
    fprintf(stderr, "ranksim: the program uses OpenMP, and %s cannot be loaded\n", kind->file);
    exit(EXIT_FAILURE);
  }
  if (known) kind->global = last;
  last_code = code;
  return last;
}

void begin_region(Region *region) {
  expect_threads();
  region->origin = meter_pause();
  region->share = meter_move(region->origin, &region->unused);
  region->team = (Team){PTHREAD_MUTEX_INITIALIZER, .start = region->origin};
}

void end_region(Region *region) {
  meter_pause();
  /* Threads that a cancellation has let skip a barrier leave a phase open. */
  close_phase(&region->team, region->size);
  meter_move(region->origin, region->share);
  meter_add_work(region->team.start - region->origin);
  meter_resume();
}

void run_part(void *argument) {
  /* A worker stays in a team for good: between regions it only waits. */
  static __thread double idle_work;
  Region *region = argument;
  void *runtime = region->runtime;
  Part own = {.region = region, .sections = region->sections, .is_static = region->is_static};
  own.level = CALL(runtime, omp_get_level)();
  own.member.team = &region->team;
  own.member.number = CALL(runtime, omp_get_thread_num)();
  own.member.size = CALL(runtime, omp_get_num_threads)();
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

void arrive(void) {
  if (part) end_phase(&part->member, meter_pause());
}

void depart(void) {
  if (!part) return;
  part->singles = 0;
  begin_phase(&part->member);
  meter_resume();
}

bool note_chunk(bool has_another) {
  if (!part || part->is_static) return has_another;
  Member *member = &part->member;
  double position = meter_pause();
  if (member->has_chunk) end_piece(member, member->chunk_start, position);
  else member->chunk_start = position;
  member->has_chunk = has_another;
  meter_resume();
  return has_another;
}

long runtime_chunk(void *runtime) {
  int kind, chunk;
  CALL(runtime, omp_get_schedule)(&kind, &chunk);
  kind &= SCHEDULE_KIND;
  return kind == SCHEDULE_DYNAMIC || kind == SCHEDULE_GUIDED ? (chunk > 0 ? chunk : 1) : 0;
}

bool takes_single(void) { return (int)(part->singles++ % part->member.size) == part->member.number; }

void note_locked(const void *lock) {
  if (!part || part->held_count == MOST_HELD) return;
  part->held[part->held_count++] = (struct held){lock, meter_pause()};
  meter_resume();
}

/* A lock that the thread has taken several times counts once. */
void note_unlocked(const void *lock) {
  int last = part ? part->held_count - 1 : -1, holds = 0;
  for (int i = last; i >= 0; i--) holds += part->held[i].lock == lock;
  if (holds == 0) return;
  while (part->held[last].lock != lock) last--;
  if (holds == 1) add_exclusive_work(part->member.team, lock, meter_pause() - part->held[last].since), meter_resume();
  memmove(&part->held[last], &part->held[last + 1], (--part->held_count - last) * sizeof *part->held);
}

/* An iteration is taken for an address that a task writes. */
static void *address_of(const int64_t *iteration) {
  uint64_t hash = (uintptr_t)part->region;
  for (int i = 0; i < part->dimensions; i++) hash = 1000003 * hash + iteration[i];
  return (void *)hash;
}

void note_posted(const int64_t *iteration) {
  if (!part) return;
  fulfil_dependences((void *[]){(void *)1, (void *)1, address_of(iteration)}, meter_pause());
  meter_resume();
}

void begin_awaiting(void) {
  if (part) meter_pause(), pass_turn(&part->member);
}

void end_awaiting(const int64_t *iteration) {
  if (!part) return;
  meter_resume();
  await_tasks((void *[]){(void *)1, NULL, address_of(iteration)});
}

void run_task(Body *body, void *data, void **dependences, bool is_deferred) {
  Member *member = &part->member;
  double made_at = meter_pause(), siblings_end = member->children_end;
  member->children_end = await_dependences(dependences, made_at);
  meter_move(member->children_end, &member->work);
  meter_resume();
  body(data);
  double end = meter_pause();
  fulfil_dependences(dependences, end);
  member->children_end = larger(siblings_end, larger(member->children_end, end));
  if (is_deferred) end_piece(member, made_at, end);
  meter_resume();
}

void await_tasks(void **dependences) {
  if (!part) return;
  meter_move(await_dependences(dependences, meter_pause()), &part->member.work);
  meter_resume();
}

void await_children(void) {
  if (!part) return;
  meter_move(larger(meter_pause(), part->member.children_end), &part->member.work);
  meter_resume();
}
