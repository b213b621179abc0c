/* Adds Linux's clocks to wasi-libc's header. */
#include_next <time.h>
#ifndef RANKSIM_TIME_H
#define RANKSIM_TIME_H
/* As POSIX fixes it. Programs divide by a million, and keep clock() in a long. */
#undef CLOCKS_PER_SEC
#define CLOCKS_PER_SEC ((clock_t)1000000)
#define CLOCK_MONOTONIC_RAW CLOCK_MONOTONIC
#define CLOCK_MONOTONIC_COARSE CLOCK_MONOTONIC
#define CLOCK_BOOTTIME CLOCK_MONOTONIC
#define CLOCK_REALTIME_COARSE CLOCK_REALTIME
#ifdef __cplusplus
extern "C" {
#endif
void tzset(void);
#ifdef __cplusplus
}
#endif
#endif
