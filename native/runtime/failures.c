/* The ways in which a program gives up. libc's own versions trap, which does not tell why. */
#include "runtime.h"
#include <stdio.h>
#include <stdlib.h>

WEAK void abort(void) { ranksim_refuse("called abort", "what it printed last may say why"); }

WEAK _Noreturn void __assert_fail(const char *claim, const char *file, int line, const char *function) {
  char hint[1024];
  (void)function;
  snprintf(hint, sizeof hint, "%s:%d asserts %s", file, line, claim);
  ranksim_refuse("failed an assertion", hint);
}

/* libc++abi for this target cannot unwind. With these, a C++ program links, and runs until it throws. */

typedef struct {
  const void *methods;
  const char *name;
} type_info;

#define CANNOT_CATCH "C++ exceptions cannot be caught here"

WEAK void *__cxa_allocate_exception(size_t size) { return malloc(size); }
WEAK void __cxa_free_exception(void *exception) { free(exception); }
WEAK void __cxa_rethrow(void) { ranksim_refuse("threw an exception again", CANNOT_CATCH); }

WEAK void __cxa_throw(void *exception, const type_info *type, void *(*destroy)(void *)) {
  char hint[256];
  (void)exception, (void)destroy;
  snprintf(hint, sizeof hint, CANNOT_CATCH "; the mangled name of its type is %s", type->name);
  ranksim_refuse("threw an exception", hint);
}

/* operator new(size_t), which in this libc++ returns NULL when memory runs out. Writing there would not trap. */
WEAK void *_Znwm(size_t size) {
  void *block = malloc(size ? size : 1);
  if (!block) ranksim_refuse("ran out of memory", "a rank has at most 2 GiB");
  return block;
}

/* operator new(size_t, std::nothrow_t) and its kin for arrays, which would call the one above. */
WEAK void *_ZnwmRKSt9nothrow_t(size_t size, const void *tag) { return (void)tag, malloc(size ? size : 1); }
WEAK void *_ZnamRKSt9nothrow_t(size_t size, const void *tag) { return _ZnwmRKSt9nothrow_t(size, tag); }

/* The destructors of thread_local objects run at the end of the one thread. */
int __cxa_atexit(void (*destroy)(void *), void *object, void *library);
WEAK int __cxa_thread_atexit(void (*destroy)(void *), void *object, void *library) {
  return __cxa_atexit(destroy, object, library);
}
