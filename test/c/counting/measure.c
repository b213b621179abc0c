/* Prints the result and the instructions of each piece of work. Built by ranksim, it reads their count. Built with
 * STEPPING by the plain compiler, it has the processor trap after every instruction, and counts those of work.c. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>

extern long (*const works[])(long);

#ifdef STEPPING
enum { TRAP_FLAG = 0x100 };
extern const unsigned char work_start[], work_end[];
static volatile long steps;

static void step(int signal, siginfo_t *info, void *context) {
  const unsigned char *code = (void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  if (code < work_start || code >= work_end) return;
  while (*code == 0x66 || *code == 0x2e) code++;
  int is_padding = code[0] == 0x90 || (code[0] == 0x0f && code[1] == 0x1f);
  steps += !is_padding;
}

static long count(void) { return steps; }

static long run(long (*work)(long)) {
  sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = step, .sa_flags = SA_SIGINFO}, NULL);
  __asm__ volatile("pushfq; orq %0, (%%rsp); popfq" ::"i"(TRAP_FLAG) : "memory");
  long result = work(20);
  __asm__ volatile("pushfq; andq %0, (%%rsp); popfq" ::"i"(~TRAP_FLAG) : "memory");
  return result;
}
#else
static long count(void) {
  long value;
  __asm__ volatile("movq %%gs:0, %0" : "=r"(value)::"memory");
  return value;
}

static long run(long (*work)(long)) { return work(20); }
#endif

int main(void) {
  for (int i = 0; works[i]; i++) {
    long before = count(), result = run(works[i]);
    printf("%ld %ld\n", result, count() - before);
  }
}
