/* Counted code needs a %gs base, and some of it runs before any constructor: a resolver of target_clones, or a
 * program's own malloc. The loader calls the resolver below while it relocates the relay, which is earlier still. */
#if defined(__x86_64__) && defined(__linux__)
#include <asm/prctl.h>
#include <sys/syscall.h>

static void do_nothing(void) {}

/* What is counted until the relay's constructor sets another base is not charged. libc cannot be called yet. */
__attribute__((used)) static void (*set_first_base(void))(void) {
  static unsigned long long counts[8];
  long result = SYS_arch_prctl;
  __asm__ volatile("syscall" : "+a"(result) : "D"((long)ARCH_SET_GS), "S"(counts) : "rcx", "r11", "memory");
  return do_nothing;
}

void resolved_at_load(void) __attribute__((ifunc("set_first_base"), visibility("hidden")));

/* Every counted object refers to this symbol, so that none is linked without the relay. */
__attribute__((visibility("default"))) void ranksim_counted_code_needs_libmpi_abi(void) { resolved_at_load(); }
#endif
