/* The compiler finds this program as `as` through -B. It hands the assembly on to the real assembler. */
#define _XOPEN_SOURCE 700
#include "counter.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static _Noreturn void fail(const char *action) {
  fprintf(stderr, "ranksim: error: cannot %s: %s\n", action, strerror(errno));
  exit(1);
}

void *or_exit(void *allocated) {
  if (!allocated) fail("count the instructions of this file");
  return allocated;
}

static char *read_all(FILE *file, size_t *size) {
  size_t capacity = 1 << 16;
  char *text = or_exit(malloc(capacity + 1));
  for (*size = 0; (*size += fread(text + *size, 1, capacity - *size, file)) == capacity;)
    text = or_exit(realloc(text, (capacity *= 2) + 1));
  if (ferror(file)) fail("read the assembly");
  text[*size] = '\0';
  return text;
}

/* Only code that a compiler wrote under our flags is known to leave %r11 free across calls. It has recorded them. */
static bool is_countable(const char *text) {
  const char *record = strstr(text, ".GCC.command.line");
  return record && (strstr(record, "-ffixed-r11") || strstr(record, "-fno-integrated-as")) &&
         !strstr(text, RELAY_SYMBOL);
}

/* Returns only if none of the folders has an assembler other than this program. */
static void run_from(const char *folders, const struct stat *self, char **words) {
  if (!folders) return;
  for (char *folder = strtok(or_exit(strdup(folders)), ":"); folder; folder = strtok(NULL, ":")) {
    struct stat found;
    char *path = or_exit(malloc(strlen(folder) + sizeof "/as"));
    sprintf(path, "%s/as", folder);
    if (stat(path, &found) != 0 || (found.st_dev == self->st_dev && found.st_ino == self->st_ino)) continue;
    words[0] = path;
    execv(path, words);
  }
}

static _Noreturn void run_assembler(char **words) {
  struct stat self;
  if (stat("/proc/self/exe", &self) != 0 && stat(words[0], &self) != 0) fail("find the assembler");
  /* gcc lists its own folders there. Without the list, two counters cannot call each other for ever. */
  const char *own = getenv("COMPILER_PATH");
  if (own) own = or_exit(strdup(own));
  unsetenv("COMPILER_PATH");
  run_from(own, &self, words);
  run_from(getenv("PATH"), &self, words);
  fail("run the assembler, as, which is in the package binutils");
}

int main(int count, char **words) {
  int output = 0;
  bool is_64_bit = false;
  for (int i = 1; i < count; i++) {
    if (strcmp(words[i], "-o") == 0) output = ++i;
    else if (strcmp(words[i], "--64") == 0) is_64_bit = true;
  }
  if (!output || !is_64_bit) run_assembler(words);

  /* Compilers name the input last, or pipe it. */
  bool is_named = output < count - 1 && words[count - 1][0] != '-';
  FILE *input = is_named ? fopen(words[count - 1], "re") : stdin;
  if (!input) run_assembler(words);
  size_t size;
  char *text = read_all(input, &size);
  /* clang leaves null bytes in some comments, which would end the text early. */
  char *lines = or_exit(malloc(size + 1));
  for (size_t i = 0; i <= size; i++) lines[i] = text[i] || i == size ? text[i] : ' ';
  bool counts = is_countable(lines);
  if (is_named && !counts) run_assembler(words);

  FILE *copy = tmpfile();
  if (!copy) fail("make a temporary file");
  if (counts) {
    Assembly assembly = parse_assembly(lines);
    write_counted(&assembly, copy);
  } else {
    fwrite(text, 1, size, copy);
  }
  if (fflush(copy) != 0 || ferror(copy) || lseek(fileno(copy), 0, SEEK_SET) != 0 || dup2(fileno(copy), 0) != 0)
    fail("write a temporary file");
  if (is_named) words[count - 1] = NULL;
  run_assembler(words);
}
