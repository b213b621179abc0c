/* glibc's sequences. A program that draws its work would do other work with wasi-libc's, and so take another time. */
#include "runtime.h"
#include <stdint.h>
#include <stdlib.h>

/* Each number is the sum of the 31st and the 3rd before it. */
#define LONG_LAG 31
#define SHORT_LAG 3
#define DISCARDED (10 * LONG_LAG)

static uint32_t past[LONG_LAG];
static int oldest = -1;

static int next(void) {
  int recent = oldest < SHORT_LAG ? oldest + LONG_LAG - SHORT_LAG : oldest - SHORT_LAG;
  uint32_t sum = past[oldest] += past[recent];
  if (++oldest == LONG_LAG) oldest = 0;
  return sum >> 1;
}

/* The first numbers are those of Park and Miller's generator. */
static void start(unsigned seed) {
  int64_t number = seed ? (int32_t)seed : 1;
  for (int i = 0; i < LONG_LAG; i++) {
    past[i] = number;
    number = number * 16807 % INT32_MAX;
    if (number < 0) number += INT32_MAX;
  }
  oldest = SHORT_LAG;
  for (int i = 0; i < DISCARDED; i++) next();
}

static int draw(void) {
  if (oldest < 0) start(1);
  return next();
}

WEAK void srand(unsigned seed) { start(seed); }
WEAK void srandom(unsigned seed) { start(seed); }
WEAK int rand(void) { return draw(); }
WEAK long random(void) { return draw(); }

/* Three steps of the C standard's sample generator give 11, 10 and 10 bits. */
WEAK int rand_r(unsigned *seed) {
  int number = 0;
  for (int step = 0; step < 3; step++) {
    *seed = *seed * 1103515245 + 12345;
    number = number << 10 | (*seed >> 16 & (step == 0 ? 2047 : 1023));
  }
  return number;
}
