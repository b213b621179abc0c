/* Copies and fills by one instruction each, where wasi-libc loops. Only this file has those instructions: with them,
 * clang keeps thread-local variables apart from the others, and the linker then gives them wrong addresses. */
#include "runtime.h"

#define BULK WEAK __attribute__((target("bulk-memory")))

BULK void *memcpy(void *to, const void *from, size_t size) { return __builtin_memcpy(to, from, size); }
BULK void *memmove(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
BULK void *memset(void *to, int byte, size_t size) { return __builtin_memset(to, byte, size); }
