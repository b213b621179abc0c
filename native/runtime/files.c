/* The calls on files that wasi-libc lacks, and those that depend on the current directory. */
#include "runtime.h"
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CURRENT_DIRECTORY (1 << 30)

/* wasi-libc asks this for a folder and the way from there. The simulator takes the path as it is. */
int __wasilibc_find_relpath_alloc(const char *path, const char **prefix, char **way, size_t *room, int may_grow) {
  (void)prefix, (void)room, (void)may_grow;
  *way = (char *)path;
  return CURRENT_DIRECTORY;
}

WEAK int chdir(const char *path) { return outcome(ranksim_change_directory(path)); }

static char *real_path(const char *path, char *room, size_t size) {
  char *result = room ? room : malloc(size);
  if (!result || outcome(ranksim_real_path(path, result, size)) == 0) return result;
  if (!room) free(result);
  return NULL;
}

WEAK char *getcwd(char *room, size_t size) { return real_path(".", room, room || size ? size : PATH_MAX); }
WEAK char *realpath(const char *path, char *room) { return real_path(path, room, PATH_MAX); }

WEAK int dup(int fd) {
  int to = -1;
  return outcome(ranksim_duplicate(fd, &to)) ? -1 : to;
}

WEAK int dup2(int fd, int to) { return outcome(to < 0 ? EBADF : ranksim_duplicate(fd, &to)) ? -1 : to; }

WEAK FILE *tmpfile(void) {
  int fd;
  return outcome(ranksim_open_nameless(&fd)) ? NULL : fdopen(fd, "w+");
}

/* Writes random letters over the XXXXXX at the end. */
static void draw_name(char *pattern) {
  unsigned char drawn[6];
  getentropy(drawn, sizeof drawn);
  char *end = pattern + strlen(pattern) - sizeof drawn;
  for (size_t i = 0; i < sizeof drawn; i++) end[i] = (drawn[i] & 128 ? 'a' : 'A') + drawn[i] % 26;
}

static int create_unique(char *pattern, int (*create)(const char *)) {
  size_t length = strlen(pattern);
  if (length < 6 || strcmp(pattern + length - 6, "XXXXXX") != 0) return outcome(EINVAL);
  for (;;) {
    draw_name(pattern);
    int result = create(pattern);
    if (result >= 0 || errno != EEXIST) return result;
  }
}

static int create_file(const char *path) { return open(path, O_RDWR | O_CREAT | O_EXCL, 0600); }
static int create_folder(const char *path) { return mkdir(path, 0700); }

WEAK int mkstemp(char *pattern) { return create_unique(pattern, create_file); }
WEAK char *mkdtemp(char *pattern) { return create_unique(pattern, create_folder) < 0 ? NULL : pattern; }

/* WASI has no permissions. */
WEAK mode_t umask(mode_t mask) { return (void)mask, 022; }
WEAK int chmod(const char *path, mode_t mode) { return (void)mode, access(path, F_OK); }

/* There is one thread. */
WEAK void flockfile(FILE *file) { (void)file; }
WEAK void funlockfile(FILE *file) { (void)file; }
