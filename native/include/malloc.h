/* Adds to wasi-libc's header what native/runtime supplies. */
#include_next <malloc.h>
#ifndef RANKSIM_MALLOC_H
#define RANKSIM_MALLOC_H
#ifdef __cplusplus
extern "C" {
#endif
void *memalign(size_t, size_t);
#ifdef __cplusplus
}
#endif
#endif
