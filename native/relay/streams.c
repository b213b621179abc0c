/* A rank's standard output and error are files, which the simulator reads as they grow. */
#undef _FORTIFY_SOURCE
#include "relay.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A terminal would get each line as it is printed, and the simulator puts the ranks' lines in order. */
__attribute__((constructor)) static void buffer_by_lines(void) {
  if (getenv("RANKSIM_RANK")) setvbuf(stdout, NULL, _IOLBF, 0);
}

/* Opening a stream again by its name must not empty its file. */
static bool is_stream(const char *path) {
  static const char *const NAMES[] = {"/dev/stdout", "/dev/stderr",     "/dev/fd/1",
                                      "/dev/fd/2",   "/proc/self/fd/1", "/proc/self/fd/2"};
  for (size_t i = 0; path && i < sizeof NAMES / sizeof *NAMES; i++)
    if (strcmp(path, NAMES[i]) == 0) return true;
  return false;
}

static int flags_for(const char *path, int flags) { return is_stream(path) ? (flags & ~O_TRUNC) | O_APPEND : flags; }
static const char *mode_for(const char *path, const char *mode) { return mode[0] == 'w' && is_stream(path) ? "a" : mode; }

#define MODE_AFTER(flags)                                                                                              \
  ({                                                                                                                   \
    va_list rest;                                                                                                      \
    va_start(rest, flags);                                                                                             \
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;                      \
    va_end(rest);                                                                                                      \
    mode;                                                                                                              \
  })

#define OPENING(suffix)                                                                                                \
  EXPORT int open##suffix(const char *path, int flags, ...) {                                                          \
    return NEXT(open##suffix)(path, flags_for(path, flags), MODE_AFTER(flags));                                        \
  }                                                                                                                    \
  EXPORT FILE *fopen##suffix(const char *path, const char *mode) {                                                     \
    return NEXT(fopen##suffix)(path, mode_for(path, mode));                                                            \
  }                                                                                                                    \
  EXPORT FILE *freopen##suffix(const char *path, const char *mode, FILE *stream) {                                     \
    return NEXT(freopen##suffix)(path, mode_for(path, mode), stream);                                                  \
  }

OPENING()
OPENING(64)
