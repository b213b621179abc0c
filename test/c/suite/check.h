/* What the programs of the suite share. Each must print the same under ranksim as under MPICH. */
#ifndef CHECK_H
#define CHECK_H
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define NAME(constant) \
  if (value == constant) return #constant
/* Says a call, and the class of the error that it returns. */
#define TRY(call) say("%s: %s", #call, class_name(call))
/* Says an integer expression and its value. */
#define SHOW(expression) say("%s = %lld", #expression, (long long)(expression))
/* For where MPICH crashes or departs from the standard: the run fails unless the standard's word holds. */
#define REQUIRE(condition) require(condition, #condition, __LINE__)

/* The suite runs on four ranks. */
enum { RANKS = 4 };
static int rank, size;
static char *said;
static int said_length;

/* Adds a line to those that finish() prints. */
__attribute__((format(printf, 1, 2))) static inline void say(const char *format, ...) {
  char line[2048];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  said = realloc(said, said_length + strlen(line) + 16);
  said_length += sprintf(said + said_length, "%d: %s\n", rank, line);
}

static inline void say_ints(const char *label, const int *values, int count) {
  char text[1536] = "";
  for (int i = 0, at = 0; i < count && at < 1500; i++) at += sprintf(text + at, " %d", values[i]);
  say("%s:%s", label, text);
}

static inline void require(int holds, const char *condition, int line) {
  if (holds) return;
  fprintf(stderr, "rank %d, line %d: %s does not hold\n", rank, line, condition);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Constants are printed by name, since their values differ from one library to the next. */
static inline const char *class_name(int code) {
  int value;
  MPI_Error_class(code, &value);
  NAME(MPI_SUCCESS); NAME(MPI_ERR_BUFFER); NAME(MPI_ERR_COUNT); NAME(MPI_ERR_TYPE); NAME(MPI_ERR_TAG);
  NAME(MPI_ERR_COMM); NAME(MPI_ERR_RANK); NAME(MPI_ERR_REQUEST); NAME(MPI_ERR_ROOT); NAME(MPI_ERR_GROUP);
  NAME(MPI_ERR_OP); NAME(MPI_ERR_TOPOLOGY); NAME(MPI_ERR_DIMS); NAME(MPI_ERR_ARG); NAME(MPI_ERR_UNKNOWN);
  NAME(MPI_ERR_TRUNCATE); NAME(MPI_ERR_OTHER); NAME(MPI_ERR_INTERN); NAME(MPI_ERR_PENDING); NAME(MPI_ERR_IN_STATUS);
  NAME(MPI_ERR_KEYVAL); NAME(MPI_ERR_NO_MEM); NAME(MPI_ERR_BASE); NAME(MPI_ERR_INFO_KEY); NAME(MPI_ERR_INFO_VALUE);
  NAME(MPI_ERR_INFO_NOKEY); NAME(MPI_ERR_INFO); NAME(MPI_ERR_WIN); NAME(MPI_ERR_SIZE); NAME(MPI_ERR_DISP);
  NAME(MPI_ERR_LOCKTYPE); NAME(MPI_ERR_ASSERT); NAME(MPI_ERR_RMA_CONFLICT); NAME(MPI_ERR_RMA_SYNC);
  NAME(MPI_ERR_RMA_RANGE); NAME(MPI_ERR_RMA_ATTACH); NAME(MPI_ERR_RMA_SHARED); NAME(MPI_ERR_RMA_FLAVOR);
  NAME(MPI_ERR_UNSUPPORTED_DATAREP); NAME(MPI_ERR_UNSUPPORTED_OPERATION);
  NAME(MPI_ERR_FILE); NAME(MPI_ERR_AMODE); NAME(MPI_ERR_NO_SUCH_FILE); NAME(MPI_ERR_FILE_EXISTS); NAME(MPI_ERR_IO);
  NAME(MPI_ERR_BAD_FILE); NAME(MPI_ERR_ACCESS); NAME(MPI_ERR_READ_ONLY);
  return "another class";
}

/* The text lasts for the next fifteen calls. */
static inline const char *number(int value) {
  static char texts[16][16];
  static int next;
  char *text = texts[next++ % 16];
  sprintf(text, "%d", value);
  return text;
}

static inline const char *count_name(int value) {
  NAME(MPI_UNDEFINED);
  return number(value);
}

static inline const char *rank_name(int value) {
  NAME(MPI_ANY_SOURCE); NAME(MPI_PROC_NULL); NAME(MPI_ROOT);
  return count_name(value);
}

static inline const char *tag_name(int value) {
  NAME(MPI_ANY_TAG);
  return number(value);
}

static inline const char *comparison_name(int value) {
  NAME(MPI_IDENT); NAME(MPI_CONGRUENT); NAME(MPI_SIMILAR); NAME(MPI_UNEQUAL);
  return number(value);
}

static inline void say_status(const char *label, const MPI_Status *status, MPI_Datatype type) {
  int count, is_cancelled;
  MPI_Get_count(status, type, &count);
  MPI_Test_cancelled(status, &is_cancelled);
  say("%s: source %s, tag %s, count %s%s", label, rank_name(status->MPI_SOURCE), tag_name(status->MPI_TAG),
      count_name(count), is_cancelled ? ", cancelled" : "");
}

/* Follows MPI_Init. Errors stay fatal, unless a program says otherwise. */
static inline void find_place(void) {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  REQUIRE(size == RANKS);
}

static inline void start(void) {
  MPI_Init(NULL, NULL);
  find_place();
}

/* Rank 0 prints what each rank has said, in the order of the ranks. Returns the exit status. */
static inline int finish(void) {
  int lengths[RANKS] = {0}, starts[RANKS], total = 0;
  MPI_Gather(&said_length, 1, MPI_INT, lengths, 1, MPI_INT, 0, MPI_COMM_WORLD);
  for (int i = 0; i < RANKS; total += lengths[i++]) starts[i] = total;
  char *all = calloc(total + 1, 1);
  MPI_Gatherv(said, said_length, MPI_CHAR, all, lengths, starts, MPI_CHAR, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%sfinished\n", all);
  free(all);
  return MPI_Finalize();
}
#endif
