/* A process runs a whole computation when that starts in simulated time, but other ranks must not see what it stores in
 * its windows until the computation ends. So windows are put back as they were, until the simulator says so. */
#include "relay.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A larger window would cost too much to copy at each call. It has twins only of its ends, where programs keep flags. */
enum { LARGEST_WHOLE = 1 << 16, END_BYTES = 1 << 12, MOST_PARTS = 32 };

static struct part {
  const void *window;
  char *base, *before, *after;
  size_t bytes;
} parts[MOST_PARTS];
static int count;
static bool are_copied;

static bool add_part(char *window, size_t offset, size_t bytes) {
  char *twins = count < MOST_PARTS ? malloc(2 * bytes) : NULL;
  if (twins) parts[count++] = (struct part){window, window + offset, twins, twins + bytes, bytes};
  return twins != NULL;
}

size_t twins_add(void *base, size_t bytes) {
  if (bytes <= LARGEST_WHOLE) return add_part(base, 0, bytes) ? bytes : 0;
  return count + 2 <= MOST_PARTS && add_part(base, 0, END_BYTES) && add_part(base, bytes - END_BYTES, END_BYTES) ? END_BYTES : 0;
}

static void remove_part(int i) {
  free(parts[i].before);
  parts[i] = parts[--count];
}

/* Another window may have the same memory, so only one start and one end go. */
void twins_remove(const void *base) {
  bool has_gone[2] = {false, false};
  for (int i = count - 1; i >= 0; i--) {
    bool is_end = parts[i].base != base;
    if (parts[i].window == base && !has_gone[is_end]) has_gone[is_end] = true, remove_part(i);
  }
}

void twins_drop_unmapped(void) {
  for (int i = count - 1; i >= 0; i--) {
    size_t lead = (uintptr_t)parts[i].base % getpagesize();
    if (msync(parts[i].base - lead, lead + parts[i].bytes, MS_ASYNC) != 0) remove_part(i);
  }
}

void twins_copy(void) {
  /* Another thread may be using the window during a call. */
  are_copied = count > 0 && !has_threads;
  for (int i = 0; are_copied && i < count; i++) memcpy(parts[i].before, parts[i].base, parts[i].bytes);
}

bool twins_hide_stores(bool may_go_on) {
  bool has_stored = false;
  twins_drop_unmapped();
  for (int i = 0; are_copied && !has_threads && i < count; i++)
    has_stored |= memcmp(parts[i].base, parts[i].before, parts[i].bytes) != 0;
  are_copied &= may_go_on && !has_stored;
  /* Windows may overlap, so none is put back until all have been copied. */
  for (int i = 0; has_stored && i < count; i++) memcpy(parts[i].after, parts[i].base, parts[i].bytes);
  for (int i = 0; has_stored && i < count; i++)
    for (size_t at = 0; at < parts[i].bytes; at++)
      if (parts[i].after[at] != parts[i].before[at]) parts[i].base[at] = parts[i].before[at];
  return has_stored;
}

/* What other ranks have put elsewhere in the meantime stays. */
void twins_show_stores(void) {
  for (int i = 0; i < count; i++)
    for (size_t at = 0; at < parts[i].bytes; at++)
      if (parts[i].after[at] != parts[i].before[at]) parts[i].base[at] = parts[i].after[at];
}
