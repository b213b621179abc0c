/* Sends a call to the simulator, and obeys its commands until the call returns. */
#include "relay.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_ATTACHED = 1 << 14, QUEUE_WORDS = 1 << 12, FACTS = 64, LOWEST_ADDRESS = 4096 };

bool is_connected;
__thread bool is_main_thread;
volatile word messages_sent;
static int library;
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static bool is_exchanging;

/* The calls that have not been sent yet. Past QUEUE_WORDS there is room for one more of any size. */
static word message[QUEUE_WORDS + MOST_ATTACHED];
static size_t used;
/* What the last call returned. */
static Return state;
/* The simulator writes the handle of a queued call's request here, since the program has it already. */
static word spare_request;

/* What the simulator has said that a call gives for a handle: its constant result, or the bytes of an item that it sends. */
static struct fact {
  word call, handle, value;
} facts[FACTS];

static word handle_of(word argument) { return library == LIBRARY_MPICH ? (int)argument : argument; }
static bool is_fortran(word call) { return call >= FIRST_FORTRAN_CALL; }
static size_t handle_bytes(word call) { return library == LIBRARY_MPICH || is_fortran(call) ? sizeof(int) : sizeof(word); }

static struct fact *slot_of(word call, word handle) {
  return &facts[((uint64_t)handle + 7919 * call) * 0x9e3779b97f4a7c15u >> 58];
}

/* Returns -1 if nothing is known. */
static word recall(word call, word argument) {
  const struct fact *fact = slot_of(call, handle_of(argument));
  return fact->call == call + 1 && fact->handle == handle_of(argument) ? fact->value : -1;
}

static void attach(Record *record, word address, const void *bytes, size_t length) {
  message[used++] = address;
  message[used++] = length;
  memcpy(message + used, bytes, length);
  used += (length + sizeof(word) - 1) / sizeof(word);
  record->attachments++;
}

/* Memory that comes with the call saves the round trip of asking for it. */
static void attach_memory(Record *record, word address, word length) {
  if (address >= LOWEST_ADDRESS && length > 0 && length <= MOST_ATTACHED) attach(record, address, (void *)address, length);
}

static Record *add_record(int call, int count, const word *args, const void *caller) {
  Record *record = (Record *)(message + used);
  Place place = place_of(caller);
  *record = (Record){.call = call, .module = place.module, .offset = place.offset, .arguments = count};
  used += sizeof *record / sizeof(word);
  for (int i = 0; i < count; i++) message[used++] = args[i];
  if (place.new_path) attach(record, ATTACHED_PATH, place.new_path, strlen(place.new_path));
  if (call == RECORD_RETURNED) return record;
  word sizes[2];
  channel_output_sizes(sizes);
  record->stdout_size = sizes[0];
  record->stderr_size = sizes[1];
  Burst burst = meter_take();
  record->length = burst.length;
  record->work = burst.work;
  record->parallel = burst.parallel;
  record->has_threads = has_threads;
  record->is_main_thread = is_main_thread;
  record->readings = clocks_take_readings();
  return record;
}

static void send_message(void) {
  size_t length = used * sizeof(word);
  used = 0;
  messages_sent++;
  channel_send(message, length, FRAME_LAST);
}

static void send_runs(size_t count) {
  word one[1][2], (*runs)[2] = count == 1 ? one : malloc(count * sizeof *runs);
  channel_receive(runs, count * sizeof *runs);
  channel_send_runs((const word(*)[2])runs, count);
  if (runs != one) free(runs);
}

/* A C++ exception that leaves a callback leaves the call too, which then never returns. */
static void note_escape(const bool *has_returned) {
  if (*has_returned) return;
  add_record(RECORD_RETURNED, 2, (word[]){0, true}, NULL);
  send_message();
  pthread_mutex_unlock(&lock);
}

static word call_back(word function, const word *a) {
  __attribute__((cleanup(note_escape))) bool has_returned = false;
  is_exchanging = false;
  state.flags = RETURN_ASKS_CLOCK;
  clocks_doubt();
  meter_resume();
  word result = ((word(*)(word, word, word, word, word, word, word))function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
  meter_pause();
  has_returned = is_exchanging = true;
  return result;
}

static word exchange(void) {
  send_message();
  for (;;) {
    word command[3], args[CALLBACK_ARGUMENTS], result;
    channel_receive(command, sizeof command);
    switch (command[0]) {
    case COMMAND_READ:
      send_runs(command[1]);
      break;
    case COMMAND_WRITE:
      channel_receive((void *)command[1], command[2]);
      channel_receive(args, -command[2] & (sizeof(word) - 1));
      break;
    case COMMAND_REMEMBER:
      channel_receive(&result, sizeof result);
      *slot_of(command[1], command[2]) = (struct fact){command[1] + 1, command[2], result};
      break;
    case COMMAND_FORGET:
      memset(facts, 0, sizeof facts);
      break;
    case COMMAND_CALL:
    case COMMAND_SERVE:
      channel_receive(args, sizeof args);
      result = command[0] == COMMAND_CALL ? call_back(command[1], args) : serve(command[1], args);
      add_record(RECORD_RETURNED, 2, (word[]){result, false}, NULL);
      send_message();
      break;
    default:
      channel_receive(&state, sizeof state);
      clocks_set(state.now, state.pace, state.clock_cost, state.flags & RETURN_ASKS_CLOCK);
      meter_note_wait(state.waited);
      twins_copy();
      return command[1];
    }
  }
}

/* Gives the program the handle that the simulator is going to give the request. */
static void foretell_request(Record *record, int count, word *args) {
  const word *next = is_fortran(record->call) ? &state.next_fortran_request : &state.next_request;
  memcpy((void *)args[count - 1], next, handle_bytes(record->call));
  state.next_fortran_request++;
  state.next_request += state.request_step;
  ((word *)(record + 1))[count - 1] = (word)&spare_request;
}

static word make_call(int call, int count, word *args, const void *caller) {
  const Shortcuts *can = &shortcuts[call];
  Record *record = add_record(call, count, args, caller);
  word attachments = record->attachments;
  if (can->sent && (!can->peer || (int)args[can->peer - 1] >= 0)) {
    word item_bytes = recall(call, args[can->type - 1]);
    if (item_bytes > 0) attach_memory(record, args[can->sent - 1], (int)args[can->count - 1] * item_bytes);
  }
  if (can->requests) {
    word requests = can->request_count ? (int)args[can->request_count - 1] : 1;
    attach_memory(record, args[can->requests - 1], requests * (word)handle_bytes(call));
  }
  bool has_room = used < QUEUE_WORDS && state.flags & RETURN_MAY_QUEUE;
  bool is_whole = can->gives_request ? args[count - 1] >= LOWEST_ADDRESS : record->attachments > attachments;
  /* Fortran passes a strided section as a copy that ends with the call, so its data cannot be fetched later. */
  if (is_fortran(call) && can->sent && record->attachments == attachments) is_whole = false;
  bool may_queue = can->is_queued && has_room && is_whole;
  record->hides_stores = twins_hide_stores(may_queue);
  if (!may_queue || record->hides_stores) return exchange();
  if (can->gives_request) foretell_request(record, count, args);
  record->is_queued = true;
  clocks_doubt();
  return 0;
}

static void leave_to_parent(void) { is_connected = false; }

bool relay_connect(void) {
  const char *folder = getenv("RANKSIM_FOLDER"), *text = getenv("RANKSIM_RANK");
  if (is_connected || !folder || !text) return is_connected;
  int rank = atoi(text);
  if (!channel_open(folder, rank)) return false;
  /* A process that this one starts is no rank. */
  unsetenv("RANKSIM_RANK");
  pthread_atfork(NULL, NULL, leave_to_parent);

  word addresses[OPEN_MPI_SYMBOLS];
  library = find_library(addresses);
  guard_libraries(true);
  catch_crashes();
  bool is_counted = meter_connect(rank);
  meter_pause();
  is_connected = is_exchanging = is_main_thread = true;
  static int own_id;
  own_id = getpid();
  Record *hello = add_record(RECORD_HELLO, 4, (word[]){library, is_counted, own_id, (word)&own_id}, NULL);
  if (library == LIBRARY_OPEN_MPI) attach(hello, ATTACHED_NOTE, addresses, sizeof addresses);
  exchange();
  if (!is_counted) clocks_share_origins();
  is_exchanging = false;
  meter_resume();
  return true;
}

word relay(int call, int count, word *args, const void *caller) {
  int saved_errno = errno;
  word result = 0;
  pthread_mutex_lock(&lock);
  if (!relay_connect()) {
    fprintf(stderr, "%s: this process calls ranksim's MPI, but is no rank\n  hint: start it with ranksim run\n",
            program_invocation_short_name);
    exit(EXIT_FAILURE);
  }
  word known = shortcuts[call].is_constant && args[1] >= LOWEST_ADDRESS ? recall(call, args[0]) : -1;
  if (known >= 0) {
    *(int *)args[1] = known;
  } else {
    meter_pause();
    is_exchanging = true;
    result = make_call(call, count, args, caller);
    is_exchanging = false;
    meter_resume();
  }
  pthread_mutex_unlock(&lock);
  errno = saved_errno;
  return result;
}

bool relay_is_free(void) {
  if (pthread_mutex_trylock(&lock) != 0) return false;
  bool is_free = !is_exchanging;
  pthread_mutex_unlock(&lock);
  return is_free;
}

void relay_last_words(int call, int count, word *args, const char *text) {
  /* A call that was being put together is dropped, with those queued before it. */
  if (is_exchanging) used = 0;
  else meter_pause();
  is_exchanging = true;
  Record *record = add_record(call, count, args, NULL);
  attach(record, ATTACHED_NOTE, text, strlen(text));
  if (call == RECORD_CRASH) {
    send_message();
    return;
  }
  exchange();
  is_exchanging = false;
  meter_resume();
}

__attribute__((destructor)) static void take_leave(void) {
  if (!is_connected || !relay_is_free()) return;
  struct rusage usage;
  NEXT(getrusage)(RUSAGE_SELF, &usage);
  relay_last_words(RECORD_EXIT, 1, (word[]){1000000 * usage.ru_utime.tv_sec + usage.ru_utime.tv_usec}, "");
}
