/* Turns Fortran's arguments into C's, for programs that ranksim, Open MPI or MPICH has built. */
#include "relay.h"

#include <stdlib.h>
#include <string.h>

#include <mpi.h>

enum { MOST_ARGUMENTS = 16 };

/* A program passes these variables in the place of C's special addresses. The relay defines the real libraries' too, so
 * that it shares them with a module that is loaded later. None may be longer than its library's own. */
#define MARKER EXPORT __attribute__((aligned(32))) int
MARKER ranksim_markers_[5], ranksim_statuses_[2 * MPI_F_STATUS_SIZE];
MARKER ranksim_status_ignore[MPI_F_STATUS_SIZE], ranksim_statuses_ignore[MPI_F_STATUS_SIZE];
/* Open MPI's. */
MARKER mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
MARKER mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_;
/* MPICH's. The calls of its mpi_f08 that take buffers go through its own Fortran library to the relay's C calls. */
MARKER mpipriv1_[7], mpipriv2_[6], mpifcmb5_, mpifcmb9_;
MARKER MPIR_F08_MPI_STATUS_IGNORE_OBJ[5], MPIR_F08_MPI_STATUSES_IGNORE_OBJ[5];
MARKER __mpi_f08_link_constants_MOD_mpi_unweighted, __mpi_f08_link_constants_MOD_mpi_weights_empty;

static const void *buffer_of(const int *given) {
  if (given == ranksim_markers_ || given == &mpi_fortran_bottom_ || given == mpipriv1_) return MPI_BOTTOM;
  if (given == ranksim_markers_ + 1 || given == &mpi_fortran_in_place_ || given == mpipriv1_ + 1) return MPI_IN_PLACE;
  return given;
}

static const void *weights_of(const int *given) {
  if (given == ranksim_markers_ + 2 || given == &mpi_fortran_unweighted_ || given == &mpifcmb5_ ||
      given == &__mpi_f08_link_constants_MOD_mpi_unweighted)
    return MPI_UNWEIGHTED;
  if (given == ranksim_markers_ + 3 || given == &mpi_fortran_weights_empty_ || given == &mpifcmb9_ ||
      given == &__mpi_f08_link_constants_MOD_mpi_weights_empty)
    return MPI_WEIGHTS_EMPTY;
  return given;
}

static const void *status_of(const int *given) {
  const int *ignored[] = {ranksim_statuses_, ranksim_statuses_ + MPI_F_STATUS_SIZE,
                          ranksim_status_ignore, ranksim_statuses_ignore,
                          &mpi_fortran_status_ignore_, &mpi_fortran_statuses_ignore_,
                          mpipriv1_ + 2, mpipriv2_,
                          MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ};
  for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++)
    if (given == ignored[i]) return MPI_STATUS_IGNORE;
  return given;
}

static char *trimmed(const char *text, size_t length, bool at_both_ends) {
  for (; at_both_ends && length > 0 && *text == ' '; length--) text++;
  while (length > 0 && text[length - 1] == ' ') length--;
  return strndup(text, length);
}

/* No text starts with this byte, so it shows that a call has left its room alone. */
static const char UNWRITTEN = '\xff';

static char *new_room(void) { return memset(malloc(MPI_MAX_LIBRARY_VERSION_STRING), UNWRITTEN, 1); }

static void pad(char *into, size_t room, const char *text) {
  if (*text != UNWRITTEN) memcpy(memset(into, ' ', room), text, strnlen(text, room));
}

word relay_fortran(int call, const Passing *passing, void *const *given, int *error, const unsigned *length,
                   const void *caller) {
  word args[MOST_ARGUMENTS], unused = 0;
  int count = 0;
  for (; passing[count] != PASS_END; count++) {
    const void *argument = given[count];
    switch (passing[count]) {
    case PASS_INT:
      args[count] = *(const int *)argument;
      continue;
    case PASS_LARGE:
      args[count] = *(const word *)argument;
      continue;
    case PASS_BUFFER:
      argument = buffer_of(argument);
      break;
    case PASS_STATUS:
      argument = status_of(argument);
      break;
    case PASS_WEIGHTS:
      argument = weights_of(argument);
      break;
    case PASS_TEXT:
    case PASS_WORD:
      argument = trimmed(argument, length[count], passing[count] == PASS_WORD);
      break;
    case PASS_ROOM:
      argument = new_room();
      break;
    case PASS_ABSENT:
      argument = &unused;
      break;
    default:
      break;
    }
    args[count] = (word)argument;
  }
  word result = relay(call, count, args, caller);
  for (int i = 0; length && i < count; i++) {
    if (passing[i] == PASS_ROOM) pad(given[i], length[i], (char *)args[i]);
    if (passing[i] == PASS_ROOM || passing[i] == PASS_TEXT || passing[i] == PASS_WORD) free((char *)args[i]);
  }
  if (error) *error = result;
  return result;
}

/* What Fortran has besides the calls of C. */

#define ALIAS(name, function) EXPORT __typeof__(function) name __attribute__((alias(#function)));

static void succeed(int *error) {
  if (error) *error = MPI_SUCCESS;
}

#define COPY_FUNCTION(name, type, keeps)                                                                               \
  EXPORT void name(int *object, int *keyval, void *state, type *value, type *copy, int *flag, int *error) {            \
    (void)object, (void)keyval, (void)state;                                                                           \
    if ((*flag = keeps)) *copy = *value;                                                                               \
    succeed(error);                                                                                                    \
  }

#define ATTRIBUTE_FUNCTIONS(prefix, type)                                                                              \
  COPY_FUNCTION(prefix##dup_fn_, type, true)                                                                           \
  COPY_FUNCTION(prefix##null_copy_fn_, type, false)                                                                    \
  EXPORT void prefix##null_delete_fn_(int *object, int *keyval, type *value, void *state, int *error) {                \
    (void)object, (void)keyval, (void)value, (void)state;                                                              \
    succeed(error);                                                                                                    \
  }

ATTRIBUTE_FUNCTIONS(mpi_, int)
ATTRIBUTE_FUNCTIONS(mpi_comm_, MPI_Aint)
ATTRIBUTE_FUNCTIONS(mpi_type_, MPI_Aint)
ATTRIBUTE_FUNCTIONS(mpi_win_, MPI_Aint)

static void do_nothing(void) {}

ALIAS(mpi_f_sync_reg_, do_nothing)
ALIAS(mpi_conversion_fn_null_, do_nothing)

#define COMPARISONS(type)                                                                                              \
  EXPORT int ranksim_equal_##type##_(const int *a, const int *b) { return *a == *b; }                                  \
  EXPORT int ranksim_unequal_##type##_(const int *a, const int *b) { return *a != *b; }

COMPARISONS(op)
COMPARISONS(comm)
COMPARISONS(group)
COMPARISONS(win)
COMPARISONS(file)
COMPARISONS(message)
COMPARISONS(info)
COMPARISONS(errhandler)
COMPARISONS(request)
COMPARISONS(datatype)

#define SIZEOF(type, bytes)                                                                                            \
  EXPORT void ranksim_sizeof_##type##_(const void *variable, int *size, int *error) {                                  \
    (void)variable;                                                                                                    \
    *size = bytes;                                                                                                     \
    succeed(error);                                                                                                    \
  }

SIZEOF(integer1, 1)
SIZEOF(integer2, 2)
SIZEOF(integer4, 4)
SIZEOF(integer8, 8)
SIZEOF(real4, 4)
SIZEOF(real8, 8)
SIZEOF(complex4, 8)
SIZEOF(complex8, 16)

static void copy_status(const MPI_Status *from, MPI_Status *into, int *error) {
  *into = *from;
  succeed(error);
}

ALIAS(ranksim_status_f2f08_, copy_status)
ALIAS(ranksim_status_f082f_, copy_status)
