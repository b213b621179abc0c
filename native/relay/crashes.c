/* Tells the simulator where a rank has crashed. */
#include "relay.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

enum { MOST_FRAMES = 24 };

static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
/* An overflow leaves no room on the program's own stack. */
static char spare_stack[1 << 16];
/* A line for each frame, with the address of its instruction and the path of its module. */
static char trace[1 << 13];
static int frames;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *unused) {
  (void)unused;
  int is_exact;
  uintptr_t base, address = _Unwind_GetIPInfo(context, &is_exact);
  const char *path = module_of((void *)address, &base);
  size_t used = strlen(trace);
  if (path) snprintf(trace + used, sizeof trace - used, "%ld %s\n", (long)(address - base - !is_exact), path);
  return ++frames < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* No stack can be unwound from address 0, so a call of a null function is undone. */
static void undo_null_call(ucontext_t *context) {
#ifdef __x86_64__
  greg_t *registers = context->uc_mcontext.gregs;
  if (registers[REG_RIP] != 0) return;
  registers[REG_RIP] = *(greg_t *)registers[REG_RSP] - 1;
  registers[REG_RSP] += sizeof(greg_t);
#endif
  (void)context;
}

void report_crash(int signal, siginfo_t *info, void *context) {
  /* Threads often crash together, and the first must live to tell of it. */
  static bool is_taken;
  while (__atomic_exchange_n(&is_taken, true, __ATOMIC_ACQUIRE)) pause();
  Dl_info symbol;
  void *address = info->si_code > 0 ? info->si_addr : NULL;
  bool is_stray = signal == SIGSEGV && is_in_guarded_library(address);
  if (is_stray) snprintf(trace, sizeof trace, "%s\n", dladdr(address, &symbol) && symbol.dli_sname ? symbol.dli_sname : "");
  if (is_connected || ((is_stray || is_built_by_ranksim()) && relay_connect())) {
    undo_null_call(context);
    _Unwind_Backtrace(add_frame, NULL);
    relay_last_words(RECORD_CRASH, 3, (word[]){signal, (word)address, is_stray}, trace);
  }
  sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  raise(signal);
}

/* Fortran's runtime and the real MPI libraries' transports set handlers that only print the stack. Any other is the
 * program's business. */
static bool is_replaceable(const struct sigaction *action) {
  static const char *const printers[] = {"/libgfortran", "/libucs", "/libpsm", "/libinfinipath"};
  Dl_info symbol;
  if (action->sa_handler == SIG_DFL) return true;
  for (size_t i = 0; i < sizeof printers / sizeof *printers; i++)
    if (dladdr(action->sa_handler, &symbol) && strstr(symbol.dli_fname, printers[i])) return true;
  return false;
}

void catch_crashes(void) {
  stack_t stack;
  if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
  struct sigaction ours = {.sa_sigaction = report_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK}, theirs;
  for (size_t i = 0; i < sizeof SIGNALS / sizeof *SIGNALS; i++)
    if (sigaction(SIGNALS[i], NULL, &theirs) == 0 && is_replaceable(&theirs)) sigaction(SIGNALS[i], &ours, NULL);
}

void *add_spare_stack(void) {
  void *stack = malloc(sizeof spare_stack);
  if (stack) sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof spare_stack}, NULL);
  return stack;
}
