/* Adds to wasi-libc's header what native/runtime supplies. A signal comes only from the rank itself. */
#include_next <signal.h>
#ifndef RANKSIM_SIGNAL_H
#define RANKSIM_SIGNAL_H
#include <__typedef_sigset_t.h>
#include <sys/types.h>
#define SA_RESTART 1
#define SA_RESETHAND 2
struct sigaction {
  void (*sa_handler)(int);
  sigset_t sa_mask;
  int sa_flags;
};
#ifdef __cplusplus
extern "C" {
#endif
int sigaction(int, const struct sigaction *, struct sigaction *);
int sigemptyset(sigset_t *);
int sigfillset(sigset_t *);
int sigaddset(sigset_t *, int);
int kill(pid_t, int);
#ifdef __cplusplus
}
#endif
#endif
