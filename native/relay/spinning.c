/* Finds a rank that waits for a shared window in a loop without calls. The rank that it waits for would never get to run. */
#include "relay.h"

#include <ucontext.h>

#ifdef __x86_64__
/* A loop that does any work is hardly ever found twice with the same registers. */
enum { SAMPLE_MICROSECONDS = 10000, SAMPLES = 100, MOST_STATES = 8 };

/* The count of instructions, which is in r11, goes on even so. */
static uint64_t hash_of(const mcontext_t *registers) {
  uint64_t hash = 0;
  for (int i = 0; i < REG_RIP; i++) hash = 1000003 * hash + (i == REG_R11 ? 0 : registers->gregs[i]);
  for (int i = 0; registers->fpregs && i < 16 * 4; i++) hash = 1000003 * hash + registers->fpregs->_xmm[i / 4].element[i % 4];
  return hash;
}

static void sample(int signal, siginfo_t *info, void *context) {
  static uint64_t states[MOST_STATES];
  static int state_count, samples;
  static word messages;
  /* It may be another of its own threads that it waits for. */
  if (has_threads) return;
  uint64_t state = hash_of(&((ucontext_t *)context)->uc_mcontext);
  int found = 0;
  while (found < state_count && states[found] != state) found++;
  if (messages != messages_sent || found == MOST_STATES) found = state_count = samples = 0;
  messages = messages_sent;
  if (found == state_count) states[state_count++] = state;
  if (++samples == SAMPLES) report_crash(signal, info, context);
}

void watch_for_spinning(void) {
  struct sigaction ours = {.sa_sigaction = sample, .sa_flags = SA_SIGINFO | SA_RESTART}, theirs;
  if (sigaction(SIGVTALRM, NULL, &theirs) != 0 || theirs.sa_handler != SIG_DFL) return;
  sigaction(SIGVTALRM, &ours, NULL);
  /* Unlike that of setitimer, this timer ends with an exec. */
  timer_t timer;
  struct timespec period = {0, 1000 * SAMPLE_MICROSECONDS};
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGVTALRM};
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0) timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
}
#else
void watch_for_spinning(void) {}
#endif
