/* Adds to wasi-libc's header what native/runtime supplies. That declares tmpfile as missing, so it is renamed there. */
#ifndef RANKSIM_STDIO_H
#define RANKSIM_STDIO_H
#define tmpfile __wasi_tmpfile
#include_next <stdio.h>
#undef tmpfile
#ifdef __cplusplus
extern "C" {
#endif
FILE *tmpfile(void);
#if defined(_POSIX_C_SOURCE) || defined(_XOPEN_SOURCE) || defined(_GNU_SOURCE) || defined(_BSD_SOURCE)
FILE *popen(const char *, const char *);
int pclose(FILE *);
void flockfile(FILE *);
void funlockfile(FILE *);
#endif
#ifdef __cplusplus
}
#endif
#endif
