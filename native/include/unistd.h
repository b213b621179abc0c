/* Adds to wasi-libc's header what native/runtime supplies. */
#include_next <unistd.h>
#ifndef RANKSIM_UNISTD_H
#define RANKSIM_UNISTD_H
#include <sys/types.h>
#ifdef __cplusplus
extern "C" {
#endif
pid_t getppid(void);
uid_t getuid(void);
uid_t geteuid(void);
gid_t getgid(void);
gid_t getegid(void);
int dup(int);
int dup2(int, int);
int pipe(int[2]);
pid_t fork(void);
int execl(const char *, const char *, ...);
int execlp(const char *, const char *, ...);
int execv(const char *, char *const[]);
int execvp(const char *, char *const[]);
unsigned alarm(unsigned);
void sync(void);
#ifndef getpagesize
int getpagesize(void);
#endif
#ifdef __cplusplus
}
#endif
#endif
