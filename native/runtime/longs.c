/* Warns of a number, such as a problem's size, that a cluster's long would hold and this one does not. */
#include "runtime.h"
#include <limits.h>
#include <stdlib.h>

long __wrap_atol(const char *text) {
  long long wide = atoll(text);
  if (wide != (long)wide) ranksim_warn_of_long("atol");
  return wide;
}

long __real_strtol(const char *text, char **end, int base);
long __wrap_strtol(const char *text, char **end, int base) {
  long number = __real_strtol(text, end, base);
  if ((number == LONG_MAX || number == LONG_MIN) && strtoll(text, NULL, base) != number) ranksim_warn_of_long("strtol");
  return number;
}

unsigned long __real_strtoul(const char *text, char **end, int base);
unsigned long __wrap_strtoul(const char *text, char **end, int base) {
  unsigned long number = __real_strtoul(text, end, base);
  if (number == ULONG_MAX && strtoull(text, NULL, base) != number) ranksim_warn_of_long("strtoul");
  return number;
}
