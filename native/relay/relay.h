/* The relay is preloaded into each rank, in the place of an MPI library. It passes the calls on to the simulator, and
 * does there what that asks for. node/native/exchange/protocol.ts describes the messages, and protocol.h is made from it. */
#ifndef RANKSIM_RELAY_H
#define RANKSIM_RELAY_H
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "protocol.h"

#define EXPORT __attribute__((visibility("default")))

/* The function that one of ours stands in front of. */
#define NEXT(name)                                                                                                     \
  ({                                                                                                                   \
    static __typeof__(name) *found;                                                                                    \
    found ? found : (found = (__typeof__(name) *)dlsym(RTLD_NEXT, #name));                                             \
  })

/* Any argument or result. The upper half of an int is not defined. */
typedef int64_t word;

static inline word word_of(double value) { return (union { double d; word w; }){.d = value}.w; }
static inline double double_of(word bits) { return (union { word w; double d; }){.w = bits}.d; }
static inline double larger(double a, double b) { return a > b ? a : b; }
static inline double seconds_of(struct timespec span) { return span.tv_sec + 1e-9 * span.tv_nsec; }

/* What the relay may do for a call without asking. Each number is the place of an argument, plus 1. */
typedef struct {
  /* Data that is sure to be read, its count and datatype, and a rank that makes it unread if it is negative. */
  uint8_t sent, count, type, peer;
  /* Requests that are sure to be read, and their count if there are several. */
  uint8_t requests, request_count;
  /* The program may go on before the call is made. It either gives a request through its last argument, or is a send
   * or a put that any library may buffer, and is queued only with its data. */
  bool is_queued, gives_request;
  /* The call gives an int through its second argument, and always the same for its first. */
  bool is_constant;
} Shortcuts;

/* entries.c, which is generated. */
extern const Shortcuts shortcuts[];
extern const char *const open_mpi_symbols[OPEN_MPI_SYMBOLS];

/* channel.c */
bool channel_open(const char *folder, int rank);
bool channel_send(const void *bytes, size_t length, int flags);
void channel_send_runs(const word (*runs)[2], size_t count);
void channel_receive(void *into, size_t length);
void channel_output_sizes(word sizes[2]);
void channel_path(char *path, size_t room, const char *name, long number);

/* calls.c */
extern bool is_connected;
/* Whether this is the thread that has connected. */
extern __thread bool is_main_thread;
/* How many messages have gone to the simulator. */
extern volatile word messages_sent;
/* Connects if the process is a rank. */
bool relay_connect(void);
/* Makes a call for the code at `caller`, which may be NULL. */
word relay(int call, int count, word *args, const void *caller);
/* Tells of the end of the process, from a signal handler too. */
void relay_last_words(int call, int count, word *args, const char *text);
/* Whether this thread can make a call now: it is no signal handler in the middle of one, and no other thread has one. */
bool relay_is_free(void);

/* fortran.c. How an argument of Fortran's, which comes by reference, becomes C's. */
typedef enum {
  PASS_END,
  /* The value, of 4 or of 8 bytes. */
  PASS_INT,
  PASS_LARGE,
  /* The address. For the last three, some variables stand for constants. */
  PASS_ADDRESS,
  PASS_BUFFER,
  PASS_STATUS,
  PASS_WEIGHTS,
  /* A string less the blanks at its end, one less those at both ends, and one that the call fills. */
  PASS_TEXT,
  PASS_WORD,
  PASS_ROOM,
  /* Fortran has no such argument. */
  PASS_ABSENT,
} Passing;
/* `error` may be NULL. So may `length`, which has the lengths of the strings among the arguments, if there are none. */
word relay_fortran(int call, const Passing *passing, void *const *given, int *error, const unsigned *length,
                   const void *caller);

/* services.c */
word serve(word service, const word *args);

/* twins.c */
/* Returns how many bytes at each end of the window have a twin. */
size_t twins_add(void *base, size_t bytes);
void twins_remove(const void *base);
/* Programs often free a window's memory before the window, and real libraries let that pass. */
void twins_drop_unmapped(void);
/* The program is about to go on. */
void twins_copy(void);
/* Returns whether it has stored anything since. If not, it `may_go_on` without the simulator. */
bool twins_hide_stores(bool may_go_on);
void twins_show_stores(void);

/* libraries.c */
int find_library(word addresses[OPEN_MPI_SYMBOLS]);
void guard_libraries(bool is_guarded);
bool is_in_guarded_library(const void *address);

/* places.c */
typedef struct {
  word module, offset;
  /* The path of the module, the first time that it comes up. */
  const char *new_path;
} Place;
Place place_of(const void *address);
const char *module_of(const void *address, uintptr_t *base);

/* meter.c. Computation is in instructions if the program is counted, and else in seconds. */
typedef struct {
  /* How long it is on the rank's own core, how much all of its threads have done, and for how long several ran. */
  double length, work, parallel;
} Burst;
bool is_built_by_ranksim(void);
/* Returns whether the process is counted. */
bool meter_connect(int rank);
bool meter_is_timed(void);
/* What this thread does between these two is free. The first returns its position. */
double meter_pause(void);
void meter_resume(void);
/* Ends the burst. The meter must be paused. */
Burst meter_take(void);
/* This thread's call has taken as long as so much computation, during which the rest of its team has gone on. */
void meter_note_wait(double length);
/* How far this thread has come since the last call. It is cheap, and the meter runs on. */
double meter_elapsed(void);
/* Whether threads have worked on further cores in this burst, and all that they have ever done there. */
bool meter_needs_more_cores(void);
double meter_work_beside(void);
/* This thread begins or ends. The second returns its last position. */
void meter_add_thread(double position);
double meter_remove_thread(void);
void meter_wait_until(double position);
void meter_add_work(double work);
/* Puts this thread elsewhere. In a team, its work is added to `share`. Returns the share that it had. */
double *meter_move(double position, double *share);
bool meter_is_in_team(void);
/* A team has done `work` between two barriers. */
void meter_add_phase(double start, double end, double work);

/* threads.c */
extern bool has_threads;
void expect_threads(void);

/* wakings.c. A wait for `object` has ended with `error`, which is returned. */
int note_waking(const void *object, int error);

/* clocks.c */
void clocks_share_origins(void);
void clocks_set(double now, double pace, double cost, bool must_ask);
/* The next reading needs the simulator. */
void clocks_doubt(void);
word clocks_take_readings(void);
/* Whether the process is in the simulated world. One that ranksim has built enters it now. */
bool is_simulated(void);
double simulated_time(const void *caller);
/* The simulated seconds that are left until a clock reads `deadline`. */
double seconds_until(clockid_t clock, struct timespec deadline);
/* Returns false if the sleep has to be a real one. */
bool simulate_sleep(double seconds, const void *caller);
/* This thread has really waited until a timeout, which its clocks must show. */
void clocks_note_timeout(double seconds, const void *caller);

/* crashes.c */
void catch_crashes(void);
/* A handler that tells where the signal came, and then lets it end the process. */
void report_crash(int signal, siginfo_t *info, void *context);
/* Gives this thread a stack on which an overflow of its own can be reported. Returns what to free at its end. */
void *add_spare_stack(void);

/* spinning.c */
void watch_for_spinning(void);

#endif
