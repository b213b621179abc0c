/* Adds to wasi-libc's header what native/runtime supplies. */
#include_next <stdlib.h>
#ifndef RANKSIM_STDLIB_H
#define RANKSIM_STDLIB_H
#ifdef __cplusplus
extern "C" {
#endif
int mkstemp(char *);
char *mkdtemp(char *);
char *realpath(const char *, char *);
void *valloc(size_t);
#ifdef __cplusplus
}
#endif
#endif
