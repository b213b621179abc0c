/* Gives the main thread the stack that -Wl,-z,stack-size asks for. Linux itself ignores that. */
#define _GNU_SOURCE
#include <link.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

/* Linux maps nothing within 128 MiB below the stack, whatever the limit was when the program started. */
enum { ROOM_TO_GROW = 120 << 20 };

__attribute__((constructor(101))) static void enlarge_stack(int count, char **words, char **environment) {
  (void)count;
  const ElfW(Phdr) *parts = (const void *)getauxval(AT_PHDR);
  for (unsigned long i = 0; i < getauxval(AT_PHNUM); i++) {
    struct rlimit limit;
    rlim_t wanted = parts[i].p_memsz;
    if (parts[i].p_type != PT_GNU_STACK || wanted == 0 || getrlimit(RLIMIT_STACK, &limit) != 0) continue;
    if (wanted > limit.rlim_max) wanted = limit.rlim_max;
    if (wanted <= limit.rlim_cur) continue;
    limit.rlim_cur = wanted;
    if (setrlimit(RLIMIT_STACK, &limit) == 0 && wanted > ROOM_TO_GROW)
      execve((const char *)getauxval(AT_EXECFN), words, environment);
  }
}
