/* Processes, threads and jumps, which a rank cannot have. A program links, and is told when it asks for one. */
#include "runtime.h"
#include <execinfo.h>
#include <omp.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma clang diagnostic ignored "-Wunused-parameter"

#define ONE_THREAD "a rank has one thread; run more ranks instead"

static int no_process(const char *function) {
  ranksim_warn(function, "a rank cannot start another process");
  return outcome(ENOSYS);
}

WEAK int system(const char *command) { return command ? no_process("system") : 0; }
WEAK FILE *popen(const char *command, const char *mode) { return no_process("popen"), NULL; }
WEAK int pclose(FILE *file) { return outcome(ECHILD); }
WEAK pid_t fork(void) { return no_process("fork"); }
WEAK int pipe(int ends[2]) { return no_process("pipe"); }
WEAK int execl(const char *path, const char *first, ...) { return no_process("execl"); }
WEAK int execlp(const char *path, const char *first, ...) { return no_process("execlp"); }
WEAK int execv(const char *path, char *const words[]) { return no_process("execv"); }
WEAK int execvp(const char *path, char *const words[]) { return no_process("execvp"); }
WEAK pid_t wait(int *status) { return outcome(ECHILD); }
WEAK pid_t waitpid(pid_t child, int *status, int options) { return outcome(ECHILD); }

WEAK unsigned alarm(unsigned seconds) {
  if (seconds > 0) ranksim_warn("alarm", "nothing interrupts a rank, so the signal never comes");
  return 0;
}

int ranksim_setjmp(jmp_buf place) { return 0; }
void ranksim_longjmp(jmp_buf place, int value) { ranksim_refuse("called longjmp", "WebAssembly cannot jump out of a function"); }

WEAK int backtrace(void **frames, int most) { return 0; }
WEAK char **backtrace_symbols(void *const *frames, int count) { return NULL; }
WEAK void backtrace_symbols_fd(void *const *frames, int count, int fd) {}

WEAK int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
  ranksim_refuse("called pthread_create", ONE_THREAD);
}
WEAK int pthread_join(pthread_t thread, void **result) { return ESRCH; }
WEAK pthread_t pthread_self(void) { return (pthread_t)1; }
WEAK int pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes) { return 0; }
WEAK int pthread_mutex_destroy(pthread_mutex_t *mutex) { return 0; }
WEAK int pthread_mutex_lock(pthread_mutex_t *mutex) { return 0; }
WEAK int pthread_mutex_unlock(pthread_mutex_t *mutex) { return 0; }

WEAK int pthread_once(pthread_once_t *is_done, void (*action)(void)) {
  if (*is_done) return 0;
  *is_done = 1;
  action();
  return 0;
}

WEAK int omp_get_thread_num(void) { return 0; }
WEAK int omp_get_num_threads(void) { return 1; }
WEAK int omp_get_max_threads(void) { return 1; }
WEAK int omp_get_num_procs(void) { return ranksim_cores(); }
WEAK int omp_in_parallel(void) { return 0; }
WEAK void omp_set_dynamic(int is_dynamic) {}

WEAK void omp_set_num_threads(int count) {
  if (count > 1) ranksim_warn("omp_set_num_threads", ONE_THREAD);
}
