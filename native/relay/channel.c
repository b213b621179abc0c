/* The pipes to the simulator. All ranks write to one, in frames that are short enough not to be mixed. */
#include "relay.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAYLOAD = FRAME_BYTES - sizeof(Frame) };

static char run_folder[1024];
static int own_rank, up, down, outputs[2];
static char received[1 << 15];
static size_t received_start, received_end;

void channel_path(char *path, size_t room, const char *name, long number) {
  snprintf(path, room, "%s/%s-%ld", run_folder, name, number);
}

static int open_in_folder(const char *name, int number, int flags) {
  char path[sizeof run_folder + 64];
  channel_path(path, sizeof path, name, number);
  return open(path, flags | O_CLOEXEC);
}

bool channel_open(const char *folder, int rank) {
  snprintf(run_folder, sizeof run_folder, "%s", folder);
  own_rank = rank;
  /* Opened for writing too, it needs no writer yet. */
  down = open_in_folder("down", rank, O_RDWR);
  up = open_in_folder("up", 0, O_WRONLY);
  outputs[0] = open_in_folder("stdout", rank, O_RDONLY);
  outputs[1] = open_in_folder("stderr", rank, O_RDONLY);
  return down >= 0 && up >= 0;
}

void channel_output_sizes(word sizes[2]) {
  for (int i = 0; i < 2; i++) sizes[i] = lseek(outputs[i], 0, SEEK_END);
}

static void give_up(void) {
  static const char message[] = "ranksim: the rank has lost its pipes to the simulator; did the program close them?\n";
  _exit(write(STDERR_FILENO, message, sizeof message - 1) < 0 ? 2 : 1);
}

/* The simulator reads whole pages, which is no fault of the program's. Outside Valgrind, this request does nothing. */
static void hush_valgrind(long change) {
#ifdef __x86_64__
  enum { CHANGE_ERROR_DISABLEMENT = 0x1801 };
  long request[6] = {CHANGE_ERROR_DISABLEMENT, change}, result = 0;
  __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
                   : "+d"(result)
                   : "a"(request)
                   : "cc", "memory");
#endif
  (void)change;
}

/* Returns false if the process has no such memory. */
static bool send_frame(const char *bytes, size_t length, int flags) {
  Frame frame = {own_rank, length, flags};
  struct iovec parts[] = {{&frame, sizeof frame}, {(void *)bytes, length}};
  hush_valgrind(1);
  ssize_t written;
  while ((written = writev(up, parts, 2)) < 0 && errno != EFAULT)
    if (errno != EINTR) give_up();
  hush_valgrind(-1);
  return written >= 0;
}

bool channel_send(const void *bytes, size_t length, int flags) {
  const char *next = bytes;
  for (; length > PAYLOAD; next += PAYLOAD, length -= PAYLOAD)
    if (!send_frame(next, PAYLOAD, flags & ~FRAME_LAST)) return false;
  return send_frame(next, length, flags);
}

void channel_send_runs(const word (*runs)[2], size_t count) {
  static char packed[PAYLOAD];
  size_t used = 0;
  bool is_sound = true;
  for (size_t i = 0; i < count && is_sound; i++) {
    const char *start = (const char *)runs[i][0];
    size_t length = runs[i][1];
    if (used + length > PAYLOAD && used > 0) {
      send_frame(packed, used, FRAME_DATA);
      used = 0;
    }
    if (length > PAYLOAD || count == 1) {
      is_sound = channel_send(start, length, count == 1 ? FRAME_DATA | FRAME_LAST : FRAME_DATA);
      if (is_sound && count == 1) return;
    } else {
      memcpy(packed + used, start, length);
      used += length;
    }
  }
  send_frame(packed, used, FRAME_DATA | FRAME_LAST | (is_sound ? 0 : FRAME_FAULT));
}

void channel_receive(void *into, size_t length) {
  for (char *next = into; length > 0;) {
    if (received_start == received_end) {
      ssize_t count = read(down, received, sizeof received);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) give_up();
      received_start = 0;
      received_end = count;
    }
    size_t part = received_end - received_start < length ? received_end - received_start : length;
    memcpy(next, received + received_start, part);
    received_start += part;
    next += part;
    length -= part;
  }
}
