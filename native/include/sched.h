/* Adds to wasi-libc's header what native/runtime supplies. */
#include_next <sched.h>
#ifndef RANKSIM_SCHED_H
#define RANKSIM_SCHED_H
#ifdef __cplusplus
extern "C" {
#endif
int sched_getcpu(void);
#ifdef __cplusplus
}
#endif
#endif
