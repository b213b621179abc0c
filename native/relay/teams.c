/* A phase of a team lasts as long as its longest chain of work, or as the even share of all its work if that is more. */
#include "teams.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TURN_NANOSECONDS = 50000000 };

/* Counted threads take turns, so that they reach atomics and critical sections in the same order in each run. A turn is
 * not awaited for long, since the thread that has it may in turn be waiting for this one. */
static void await_turn(const Member *member) {
  if (meter_is_timed() || !is_connected || member->number == 0 || member->number >= MOST_IN_TURN) return;
  int *before = &member->team->phases[member->number - 1];
  syscall(SYS_futex, before, FUTEX_WAIT_PRIVATE, member->phase, &(struct timespec){0, TURN_NANOSECONDS}, NULL, 0);
}

void pass_turn(const Member *member) {
  if (member->number >= MOST_IN_TURN) return;
  int *own = &member->team->phases[member->number];
  if (*own > member->phase) return;
  __atomic_store_n(own, member->phase + 1, __ATOMIC_RELEASE);
  if (!meter_is_timed()) syscall(SYS_futex, own, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void begin_phase(Member *member) {
  member->end = member->children_end = member->team->start;
  member->work = 0;
  member->has_chunk = false;
  meter_move(member->team->start, &member->work);
  await_turn(member);
}

void close_phase(Team *team, int size) {
  double end = larger(team->end, team->start + team->work / size);
  for (int i = 0; i < LOCKS; i++) team->exclusive[i].work = 0;
  meter_add_phase(team->start, end, team->work);
  team->start = team->end = end;
  team->arrived = team->work = 0;
}

void end_phase(Member *member, double position) {
  Team *team = member->team;
  pthread_mutex_lock(&team->lock);
  team->end = larger(team->end, larger(member->end, position));
  team->work += member->work;
  if (++team->arrived == member->size) close_phase(team, member->size);
  pthread_mutex_unlock(&team->lock);
  pass_turn(member);
  member->phase++;
}

/* Locks that share a place wear each other's work down, so a busy one stays, and thousands of idle ones add up to nothing. */
void add_exclusive_work(Team *team, const void *lock, double work) {
  struct exclusive *known = &team->exclusive[(uintptr_t)lock % LOCKS];
  pthread_mutex_lock(&team->lock);
  if (known->lock == lock) known->work += work;
  else if (known->work > work) known->work -= work;
  else *known = (struct exclusive){lock, work};
  team->end = larger(team->end, team->start + known->work);
  pthread_mutex_unlock(&team->lock);
}

void end_piece(Member *member, double start, double position) {
  member->end = larger(member->end, position);
  meter_move(start, &member->work);
}

/* Where the last tasks that wrote and read an address have ended. A newer address takes the place of an older. */
static struct dependence {
  const void *address;
  double written, read;
} dependences[DEPENDENCES];

/* A list has its length and its number of outputs, and then the addresses, outputs first. Its newer form starts with a 0,
 * and has the numbers of outputs, of mutually exclusive ones and of inputs. */
static double visit(void **list, double position, bool is_over) {
  if (!list) return position;
  const uintptr_t *numbers = (const uintptr_t *)list;
  size_t outputs = numbers[0] ? numbers[1] : numbers[2] + numbers[3], count = numbers[0] ? numbers[0] : outputs + numbers[4];
  void **addresses = list + (numbers[0] ? 2 : 5);
  for (size_t i = 0; i < count; i++) {
    struct dependence *known = &dependences[((uintptr_t)addresses[i] * 0x9e3779b97f4a7c15u >> 40) % DEPENDENCES];
    if (!is_over && known->address == addresses[i]) position = larger(position, larger(known->written, i < outputs ? known->read : 0));
    if (!is_over) continue;
    if (known->address != addresses[i]) *known = (struct dependence){addresses[i], 0, 0};
    if (i < outputs) known->written = position;
    else known->read = larger(known->read, position);
  }
  return position;
}

double await_dependences(void **list, double position) { return visit(list, position, false); }

void fulfil_dependences(void **list, double position) { visit(list, position, true); }
