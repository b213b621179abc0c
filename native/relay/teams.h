/* How long an OpenMP team takes if each of its threads has a core. regions.c tells teams.c what the threads do. */
#ifndef RANKSIM_TEAMS_H
#define RANKSIM_TEAMS_H
#include "relay.h"

#include <pthread.h>

enum { MOST_IN_TURN = 256, DEPENDENCES = 1 << 16, LOCKS = 61 };

/* A phase lasts from one barrier to the next. */
typedef struct {
  pthread_mutex_t lock;
  int arrived;
  /* Of this phase: its start, its furthest position, and all its work. */
  double start, end, work;
  /* The work of this phase under its busiest locks. */
  struct exclusive {
    const void *lock;
    double work;
  } exclusive[LOCKS];
  /* By thread, how many phases it is through with. */
  int phases[MOST_IN_TURN];
} Team;

/* A thread's part in a team. */
typedef struct {
  Team *team;
  int number, size, phase;
  /* As in the team. */
  double end, work;
  /* The furthest end of the tasks that its current task has made. */
  double children_end;
  /* Where it stood when it took its chunk of a loop, or its section, if it `has_chunk`. */
  double chunk_start;
  bool has_chunk;
} Member;

/* The meter must be paused for all of these, and `position` be what that gave. */
void begin_phase(Member *member);
void end_phase(Member *member, double position);
/* Lets the next thread run, since this one is through or may have to wait for it. */
void pass_turn(const Member *member);
void close_phase(Team *team, int size);
/* No other thread can do its work under this lock meanwhile. */
void add_exclusive_work(Team *team, const void *lock, double work);
/* Any thread could have done what this one has done since `start`. It goes back there. */
void end_piece(Member *member, double start, double position);
/* Both take a task's list of dependences as libgomp does. The first gives the position at which the task can start. */
double await_dependences(void **list, double position);
void fulfil_dependences(void **list, double position);

#endif
