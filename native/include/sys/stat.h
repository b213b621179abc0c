/* Adds to wasi-libc's header what native/runtime supplies. */
#include_next <sys/stat.h>
#ifndef RANKSIM_SYS_STAT_H
#define RANKSIM_SYS_STAT_H
#ifdef __cplusplus
extern "C" {
#endif
mode_t umask(mode_t);
int chmod(const char *, mode_t);
#ifdef __cplusplus
}
#endif
#endif
