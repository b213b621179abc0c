/* libc++abi for this target cannot unwind. With these, a C++ program links, and runs until it throws. */
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  const void *methods;
  const char *name;
} type_info;

__attribute__((weak)) void *__cxa_allocate_exception(size_t size) { return malloc(size); }

__attribute__((weak)) void __cxa_throw(void *exception, const type_info *type, void *(*destroy)(void *)) {
  (void)exception;
  (void)destroy;
  fprintf(stderr, "ranksim: the program threw a C++ exception (of mangled type %s), and none can be caught here\n", type->name);
  abort();
}
