/* AddressSanitizer refuses to start behind a preloaded library, in case that replaces malloc. The relay does not. */
#include "relay.h"

EXPORT const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

/* The relay reads the memory around an argument too, to save trips. */
EXPORT const char *__asan_default_suppressions(void) { return "interceptor_via_lib:libmpi_abi.so"; }
