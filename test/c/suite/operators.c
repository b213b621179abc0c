/* Every predefined operator on every type that it applies to, and operators of the program's own. */
#include "check.h"
#include <complex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WORLD MPI_COMM_WORLD
static const char *const NAMES[] = {"sum", "prod", "min", "max", "band", "bor", "bxor", "land", "lor", "lxor"};
static const int SEEDS[RANKS][4] = {{3, 0, 7, 0}, {5, 2, -6, 0}, {6, 0, 2, 0}, {1, 9, 1, 0}};
static MPI_Op ops[10];

/* Reduces with ops[first] to ops[last]. Only the last is a collective, since those are slow under MPICH. */
#define REDUCE(type, handle, name, first, last, value, format, ...)                              \
  for (int op = first; op <= last; op++) {                                                 \
    type values[RANKS][4];                                                                 \
    for (int r = 0; r < RANKS; r++)                                                        \
      for (int i = 0, seed; i < 4; i++) seed = SEEDS[r][i], values[r][i] = value;          \
    type *result = values[rank];                                                           \
    if (op == last) MPI_Allreduce(MPI_IN_PLACE, result, 4, handle, ops[op], WORLD);        \
    else                                                                                   \
      for (int r = 1; r < 3; r++) MPI_Reduce_local(values[(rank + r) % RANKS], result, 4, handle, ops[op]); \
    for (int i = 0; i < 4; i++) say("%s %s: " format, name, NAMES[op], __VA_ARGS__);    \
  }
#define SIGNED(type, handle, last) REDUCE(type, handle, #handle, 0, last, seed, "%lld", (long long)result[i])
/* MPICH 4.0 compares unsigned numbers as signed ones, so these have no top bit. */
#define UNSIGNED(type, handle) REDUCE(type, handle, #handle, 0, 9, abs(seed), "%llu", (unsigned long long)result[i])
#define REAL(type, handle) REDUCE(type, handle, #handle, 0, 3, seed / 4.0, "%g", (double)result[i])
#define COMPLEX(type, handle) \
  REDUCE(type, handle, #handle, 0, 1, seed + (r + 1) * I, "%g %g", (double)creall(result[i]), (double)cimagl(result[i]))

#define TOP_BIT(type, handle)                                          \
  do {                                                                 \
    type high = (type)-2, most = rank ? (type)rank : high, least = most; \
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, handle, MPI_MAX, WORLD);     \
    MPI_Allreduce(MPI_IN_PLACE, &least, 1, handle, MPI_MIN, WORLD);    \
    REQUIRE(most == high && least == 1);                               \
  } while (0)

#define LOCATE(type, handle)                                                          \
  for (int op = 0; op < 2; op++) {                                                    \
    struct { type value; int index; } pairs[4];                                       \
    for (int i = 0; i < 4; i++) pairs[i].value = SEEDS[rank][i], pairs[i].index = 9 - rank; \
    MPI_Allreduce(MPI_IN_PLACE, pairs, 4, handle, op ? MPI_MAXLOC : MPI_MINLOC, WORLD); \
    for (int i = 0; i < 4; i++) say("%s: %g at %d", #handle, (double)pairs[i].value, pairs[i].index); \
  }

static void predefined(void) {
  MPI_Op all[] = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR};
  memcpy(ops, all, sizeof all);
  SIGNED(char, MPI_CHAR, 9) SIGNED(signed char, MPI_SIGNED_CHAR, 9) SIGNED(short, MPI_SHORT, 9)
  SIGNED(int, MPI_INT, 9) SIGNED(long, MPI_LONG, 9) SIGNED(long long, MPI_LONG_LONG, 9)
  SIGNED(int8_t, MPI_INT8_T, 9) SIGNED(int16_t, MPI_INT16_T, 9) SIGNED(int32_t, MPI_INT32_T, 9)
  SIGNED(int64_t, MPI_INT64_T, 9) SIGNED(MPI_Aint, MPI_AINT, 6) SIGNED(MPI_Offset, MPI_OFFSET, 6)
  SIGNED(MPI_Count, MPI_COUNT, 6) SIGNED(int, MPI_INTEGER, 6)
  UNSIGNED(unsigned char, MPI_UNSIGNED_CHAR) UNSIGNED(unsigned short, MPI_UNSIGNED_SHORT)
  UNSIGNED(unsigned, MPI_UNSIGNED) UNSIGNED(unsigned long, MPI_UNSIGNED_LONG)
  UNSIGNED(unsigned long long, MPI_UNSIGNED_LONG_LONG) UNSIGNED(uint8_t, MPI_UINT8_T)
  UNSIGNED(uint16_t, MPI_UINT16_T) UNSIGNED(uint32_t, MPI_UINT32_T) UNSIGNED(uint64_t, MPI_UINT64_T)
  REAL(float, MPI_FLOAT) REAL(double, MPI_DOUBLE) REAL(long double, MPI_LONG_DOUBLE) REAL(double, MPI_DOUBLE_PRECISION)
  COMPLEX(float complex, MPI_C_FLOAT_COMPLEX) COMPLEX(double complex, MPI_C_DOUBLE_COMPLEX)
  COMPLEX(long double complex, MPI_C_LONG_DOUBLE_COMPLEX) COMPLEX(double complex, MPI_CXX_DOUBLE_COMPLEX)
  REDUCE(unsigned char, MPI_BYTE, "MPI_BYTE", 4, 6, seed, "%d", result[i])
  REDUCE(bool, MPI_C_BOOL, "MPI_C_BOOL", 7, 9, seed, "%d", result[i])
  LOCATE(float, MPI_FLOAT_INT) LOCATE(double, MPI_DOUBLE_INT) LOCATE(long, MPI_LONG_INT)
  LOCATE(int, MPI_2INT) LOCATE(short, MPI_SHORT_INT) LOCATE(long double, MPI_LONG_DOUBLE_INT)
#ifndef MPICH
  TOP_BIT(unsigned char, MPI_UNSIGNED_CHAR);
  TOP_BIT(unsigned, MPI_UNSIGNED);
  TOP_BIT(unsigned long, MPI_UNSIGNED_LONG);
  TOP_BIT(uint64_t, MPI_UINT64_T);
#endif
  long long big = (1LL << 60) + rank;
  MPI_Allreduce(MPI_IN_PLACE, &big, 1, MPI_LONG_LONG, MPI_SUM, WORLD);
  SHOW(big);
}

/* The map x -> scale * x + shift. Composing such maps is associative, but not commutative. */
typedef struct {
  char untouched;
  long scale;
  double shift;
} Map;
static MPI_Datatype map_type;

static void compose(void *lower, void *higher, int *count, MPI_Datatype *type) {
  Map *first = lower, *second = higher;
  int bytes;
  MPI_Type_size(*type, &bytes);
  REQUIRE(*type == map_type && bytes == sizeof(long) + sizeof(double));
  for (int i = 0; i < *count; i++) {
    second[i].shift += second[i].scale * first[i].shift;
    second[i].scale *= first[i].scale;
  }
}

static void keep_larger(void *lower, void *higher, int *count, MPI_Datatype *type) {
  (void)type;
  for (int i = 0, *a = lower, *b = higher; i < *count; i++) b[i] = abs(a[i]) > abs(b[i]) ? a[i] : b[i];
}

static void own(void) {
  enum { MANY = 4000 };
  static Map out[MANY], in[MANY];
  int lengths[] = {1, 1}, parts[] = {1, 2, 0, 1}, flag;
  MPI_Aint places[] = {offsetof(Map, scale), offsetof(Map, shift)};
  MPI_Datatype types[] = {MPI_LONG, MPI_DOUBLE}, members;
  MPI_Op op, larger;
  MPI_Request request;
  MPI_Type_create_struct(2, lengths, places, types, &members);
  MPI_Type_create_resized(members, 0, sizeof(Map), &map_type);
  MPI_Type_commit(&map_type);
  MPI_Op_create(compose, 0, &op);
  MPI_Op_create(keep_larger, 5, &larger);
  MPI_Op_commutative(op, &flag);
  SHOW(flag);
  MPI_Op_commutative(larger, &flag);
  SHOW(flag);
  MPI_Op_commutative(MPI_SUM, &flag);
  SHOW(flag);
  for (int call = 0; call < 11; call++) {
    for (int i = 0; i < MANY; i++) out[i] = (Map){'o', rank + 2 + i % 3, rank - i}, in[i] = (Map){'i', 3, 1};
    if (call == 0) MPI_Reduce(out, in, 2, map_type, op, 2, WORLD);
    if (call == 1) MPI_Allreduce(out, in, 2, map_type, op, WORLD);
    if (call == 2) MPI_Allreduce(out, in, MANY, map_type, op, WORLD);
    if (call == 3) MPI_Reduce(out, in, MANY, map_type, op, 3, WORLD);
    if (call == 4) MPI_Scan(out, in, 2, map_type, op, WORLD);
    if (call == 5) MPI_Exscan(out, in, 2, map_type, op, WORLD);
    if (call == 6) MPI_Reduce_scatter(out, in, parts, map_type, op, WORLD);
#ifndef MPICH /* Its result is garbage for a type with gaps. */
    if (call == 7) {
      Map all[2 * RANKS], mine[2];
      MPI_Allreduce(out, all, 2 * RANKS, map_type, op, WORLD);
      MPI_Reduce_scatter_block(out, mine, 2, map_type, op, WORLD);
      REQUIRE(mine[1].scale == all[2 * rank + 1].scale && mine[1].shift == all[2 * rank + 1].shift);
    }
#endif
    if (call == 8) MPI_Reduce_local(out, in, 2, map_type, op);
    if (call == 9) MPI_Ireduce(out, in, 2, map_type, op, 1, WORLD, &request);
    if (call == 10) MPI_Iallreduce(out, in, 2, map_type, op, WORLD, &request), MPI_Op_free(&op);
    if (call >= 9) MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 1; i < MANY; i += MANY - 2) say("call %d: %c %ld %g", call, in[i].untouched, in[i].scale, in[i].shift);
  }
  int values[4];
  MPI_Allreduce(SEEDS[rank], values, 4, MPI_INT, larger, WORLD);
  say_ints("larger", values, 4);
  MPI_Op_free(&larger);
  SHOW(op == MPI_OP_NULL);
  MPI_Type_free(&members);
  MPI_Type_free(&map_type);
}

int main(void) {
  start();
  predefined();
  own();
  return finish();
}
