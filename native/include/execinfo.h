/* A program cannot see its own calls, so a backtrace is empty. */
#ifndef RANKSIM_EXECINFO_H
#define RANKSIM_EXECINFO_H
#ifdef __cplusplus
extern "C" {
#endif
int backtrace(void **, int);
char **backtrace_symbols(void *const *, int);
void backtrace_symbols_fd(void *const *, int, int);
#ifdef __cplusplus
}
#endif
#endif
