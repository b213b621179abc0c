/* Takes the place of wasi-libc's. That calls errno thread-local, which it is not in the library itself. */
#ifndef RANKSIM_ERRNO_H
#define RANKSIM_ERRNO_H
#ifdef __cplusplus
extern "C" int errno;
#else
extern int errno;
#endif
#define errno errno
#endif
