/* Constructors, bounds, envelopes, counts of elements, absolute addresses and packing. */
#include "check.h"
#include <stddef.h>

#define WORLD MPI_COMM_WORLD
#define INTS(...) ((int[]){__VA_ARGS__})
#define AINTS(...) ((MPI_Aint[]){__VA_ARGS__})
#define TYPES(...) ((MPI_Datatype[]){__VA_ARGS__})
/* Makes a type, whose last argument is left out, and examines it. */
#define EXAMINE(constructor, ...) (constructor(__VA_ARGS__, &made), examine(#constructor "(" #__VA_ARGS__ ")"))
static MPI_Datatype made;

static const char *combiner_name(int value) {
  NAME(MPI_COMBINER_NAMED); NAME(MPI_COMBINER_DUP); NAME(MPI_COMBINER_CONTIGUOUS); NAME(MPI_COMBINER_VECTOR);
  NAME(MPI_COMBINER_HVECTOR); NAME(MPI_COMBINER_INDEXED); NAME(MPI_COMBINER_HINDEXED); NAME(MPI_COMBINER_STRUCT);
  NAME(MPI_COMBINER_INDEXED_BLOCK); NAME(MPI_COMBINER_HINDEXED_BLOCK); NAME(MPI_COMBINER_SUBARRAY);
  NAME(MPI_COMBINER_DARRAY); NAME(MPI_COMBINER_RESIZED);
  return "another combiner";
}

/* Returns whether the type is a derived one. */
static int decode(MPI_Datatype type) {
  int n_ints, n_addresses, n_types, combiner, ints[32], length;
  MPI_Aint addresses[8];
  MPI_Datatype types[8];
  char name[MPI_MAX_OBJECT_NAME];
  MPI_Type_get_envelope(type, &n_ints, &n_addresses, &n_types, &combiner);
  MPI_Type_get_name(type, name, &length);
  say("%s '%s' %d: %d %d %d", combiner_name(combiner), name, length, n_ints, n_addresses, n_types);
  if (combiner == MPI_COMBINER_NAMED) return 0;
  MPI_Type_get_contents(type, n_ints, n_addresses, n_types, ints, addresses, types);
  /* The arrays' last integers are constants, whose values differ. */
  if (combiner == MPI_COMBINER_SUBARRAY || combiner == MPI_COMBINER_DARRAY) SHOW(ints[--n_ints] == MPI_ORDER_C);
  say_ints("integers", ints, combiner == MPI_COMBINER_DARRAY ? 3 + ints[2] : n_ints);
  for (int i = 0; i < n_addresses; i++) SHOW(addresses[i]);
  for (int i = 0; i < n_types; i++)
    if (decode(types[i])) MPI_Type_free(&types[i]);
  return 1;
}

/* Says the bounds and contents of `made`, and which bytes two items of it pack and unpack. Then frees it. */
static void examine(const char *label) {
  enum { BYTES = 2048 };
  static unsigned char from[BYTES], packed[BYTES], into[BYTES];
  int bytes, position = 0;
  MPI_Aint lb, extent, true_lb, true_extent;
  MPI_Count large[5];
  MPI_Type_commit(&made);
  MPI_Type_size(made, &bytes);
  MPI_Type_get_extent(made, &lb, &extent);
  MPI_Type_get_true_extent(made, &true_lb, &true_extent);
  MPI_Type_size_x(made, large);
  MPI_Type_get_extent_x(made, large + 1, large + 2);
  MPI_Type_get_true_extent_x(made, large + 3, large + 4);
  REQUIRE(large[0] == bytes && large[1] == lb && large[2] == extent && large[3] == true_lb && large[4] == true_extent);
  say("%s: size %d, bounds %d %d, true %d %d", label, bytes, (int)lb, (int)extent, (int)true_lb, (int)true_extent);
  if (rank == 0) decode(made);
  for (int i = 0; i < BYTES; i++) from[i] = i % 251 + 1, into[i] = 0;
  MPI_Pack(from + BYTES / 4, 2, made, packed, BYTES, &position, WORLD);
  MPI_Sendrecv(packed, position, MPI_PACKED, 0, 0, into + BYTES / 4, 2, made, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  unsigned in_order = 0, in_place = 0;
  for (int i = 0; i < position; i++) in_order = 31 * in_order + packed[i];
  for (int i = 0; i < BYTES; i++) in_place = 31 * in_place + into[i];
  say("packs %d bytes: %u %u", position, in_order, in_place);
  MPI_Type_free(&made);
  REQUIRE(made == MPI_DATATYPE_NULL);
}

static void constructors(void) {
  MPI_Datatype column, shifted;
  MPI_Type_vector(2, 1, 3, MPI_SHORT, &column);
  MPI_Type_create_resized(MPI_INT, -4, 12, &shifted);
  EXAMINE(MPI_Type_contiguous, 3, MPI_DOUBLE);
  EXAMINE(MPI_Type_contiguous, 0, MPI_DOUBLE);
  EXAMINE(MPI_Type_contiguous, 3, shifted);
  EXAMINE(MPI_Type_contiguous, 2, MPI_SHORT_INT);
  EXAMINE(MPI_Type_vector, 3, 2, 4, column);
  EXAMINE(MPI_Type_vector, 3, 1, -2, MPI_INT);
  EXAMINE(MPI_Type_vector, 0, 1, 2, MPI_INT);
  EXAMINE(MPI_Type_create_hvector, 3, 2, 40, shifted);
  EXAMINE(MPI_Type_indexed, 3, INTS(2, 0, 1), INTS(4, 90, -1), MPI_FLOAT);
  EXAMINE(MPI_Type_indexed, 0, NULL, NULL, MPI_FLOAT);
  EXAMINE(MPI_Type_create_hindexed, 2, INTS(1, 2), AINTS(32, 8), column);
  EXAMINE(MPI_Type_create_indexed_block, 3, 2, INTS(5, 0, 2), MPI_INT);
  EXAMINE(MPI_Type_create_hindexed_block, 2, 3, AINTS(16, -8), MPI_CHAR);
  EXAMINE(MPI_Type_create_struct, 2, INTS(1, 1), AINTS(0, 8), TYPES(MPI_DOUBLE, MPI_CHAR));
  EXAMINE(MPI_Type_create_struct, 3, INTS(3, 1, 2), AINTS(1, 32, 8), TYPES(MPI_CHAR, MPI_DOUBLE_INT, column));
  EXAMINE(MPI_Type_create_struct, 2, INTS(0, 1), AINTS(64, 2), TYPES(MPI_DOUBLE, MPI_SHORT));
  EXAMINE(MPI_Type_create_subarray, 2, INTS(4, 5), INTS(2, 3), INTS(1, 2), MPI_ORDER_C, MPI_INT);
  EXAMINE(MPI_Type_create_subarray, 3, INTS(3, 2, 4), INTS(2, 1, 2), INTS(1, 1, 0), MPI_ORDER_FORTRAN, column);
  EXAMINE(MPI_Type_create_darray, 4, rank, 2, INTS(5, 7), INTS(MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC),
          INTS(MPI_DISTRIBUTE_DFLT_DARG, 2), INTS(2, 2), MPI_ORDER_C, MPI_INT);
  EXAMINE(MPI_Type_create_darray, 4, rank, 2, INTS(3, 9), INTS(MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_CYCLIC),
          INTS(MPI_DISTRIBUTE_DFLT_DARG, MPI_DISTRIBUTE_DFLT_DARG), INTS(1, 4), MPI_ORDER_FORTRAN, MPI_SHORT);
  EXAMINE(MPI_Type_create_resized, column, 0, 2);
  EXAMINE(MPI_Type_create_resized, MPI_INT, 0, -8);
  EXAMINE(MPI_Type_dup, shifted);
  EXAMINE(MPI_Type_dup, MPI_2INT);
  EXAMINE(MPI_Type_struct, 3, INTS(1, 1, 1), AINTS(-3, 0, 6), TYPES(MPI_LB, MPI_INT, MPI_UB));
  EXAMINE(MPI_Type_struct, 2, INTS(2, 1), AINTS(4, 20), TYPES(MPI_INT, MPI_UB));
  EXAMINE(MPI_Type_hvector, 2, 1, 12, MPI_INT);
  EXAMINE(MPI_Type_hindexed, 2, INTS(1, 1), AINTS(8, 0), MPI_INT);
  MPI_Aint lb, ub, extent;
  MPI_Type_lb(shifted, &lb);
  MPI_Type_ub(shifted, &ub);
  MPI_Type_extent(shifted, &extent);
  say("MPI-1: %d %d %d", (int)lb, (int)ub, (int)extent);
  MPI_Type_free(&column);
  MPI_Type_free(&shifted);
}

static void predefined(void) {
  MPI_Datatype types[] = {MPI_CHAR, MPI_WCHAR, MPI_BYTE, MPI_PACKED, MPI_LONG_LONG, MPI_LONG_DOUBLE, MPI_C_BOOL,
                          MPI_C_COMPLEX, MPI_COUNT, MPI_OFFSET, MPI_FLOAT_INT, MPI_DOUBLE_INT, MPI_SHORT_INT,
                          MPI_LONG_DOUBLE_INT, MPI_C_LONG_DOUBLE_COMPLEX, MPI_REAL8, MPI_2REAL, MPI_UB, MPI_LB};
  int bytes;
  MPI_Aint lb, extent;
  for (int i = 0; i < COUNT(types); i++) {
    MPI_Type_size(types[i], &bytes);
    MPI_Type_get_extent(types[i], &lb, &extent);
    say("predefined %d: %d %d %d", i, bytes, (int)lb, (int)extent);
    decode(types[i]);
  }
  MPI_Type_size(MPI_LONG, &bytes);
  MPI_Type_get_extent(MPI_AINT, &lb, &extent);
  SHOW(bytes == sizeof(long) && extent == sizeof(MPI_Aint));
  MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &made);
  decode(made);
  MPI_Datatype row;
  MPI_Count large;
  MPI_Type_contiguous(1 << 20, MPI_DOUBLE, &row);
  MPI_Type_contiguous(1 << 10, row, &made);
  MPI_Type_size(made, &bytes);
  MPI_Type_size_x(made, &large);
  say("8 GiB: %s %lld", count_name(bytes), (long long)large);
  MPI_Type_free(&row);
  MPI_Type_free(&made);
}

static void say_elements(const MPI_Status *status, MPI_Datatype type) {
  int count, elements;
  MPI_Count large;
  MPI_Get_count(status, type, &count);
  MPI_Get_elements(status, type, &elements);
  MPI_Get_elements_x(status, type, &large);
  say("count %s, elements %s %s", count_name(count), count_name(elements), count_name(large));
}

typedef struct {
  char letter;
  long numbers[2];
  double real;
  unsigned long bits;
} Record;

static void records(void) {
  Record out[2] = {{'a', {-1, rank}, 0.5, 4000000000u}, {'b', {-2000000000, 7}, 1.5, 9}}, in[2];
  MPI_Aint places[] = {offsetof(Record, letter), offsetof(Record, numbers), offsetof(Record, real), offsetof(Record, bits)};
  MPI_Datatype types[] = {MPI_CHAR, MPI_LONG, MPI_DOUBLE, MPI_UNSIGNED_LONG}, record, head, absolute, empty;
  MPI_Status status;
  MPI_Aint base, lb, extent;
  char packed[256];
  int position = 0, room;
  MPI_Type_create_struct(4, INTS(1, 2, 1, 1), places, types, &record);
  MPI_Type_create_struct(2, INTS(1, 1), places, types, &head);
  MPI_Get_address(out + 1, &base);
  for (int i = 0; i < 4; i++) places[i] = MPI_Aint_add(base, places[i]);
  MPI_Address(&out[1].real, &lb);
  SHOW(MPI_Aint_diff(lb, base) == offsetof(Record, real));
  MPI_Type_create_struct(4, INTS(1, 2, 1, 1), places, types, &absolute);
  MPI_Type_contiguous(0, MPI_INT, &empty);
  MPI_Type_commit(&record), MPI_Type_commit(&head), MPI_Type_commit(&absolute), MPI_Type_commit(&empty);
  MPI_Type_get_extent(record, &lb, &extent);
  SHOW(extent == sizeof(Record));
  MPI_Pack_size(2, record, WORLD, &room);
  MPI_Pack(out, 1, record, packed, room, &position, WORLD);
  MPI_Pack(out + 1, 1, record, packed, room, &position, WORLD);
  for (int way = 0; way < 7; way++) {
    const void *from[] = {out, out, MPI_BOTTOM, packed, out, out, out};
    MPI_Datatype sent[] = {record, head, absolute, MPI_PACKED, empty, MPI_BYTE, record};
    int counts[] = {2, 1, 1, position, 3, sizeof out, 2}, at = 0;
    memset(in, 0, sizeof in);
    if (way < 5) MPI_Sendrecv(from[way], counts[way], sent[way], rank ^ 1, 0, in, 2, record, rank ^ 1, 0, WORLD, &status);
    if (way < 5) say_elements(&status, record);
    if (way == 4) say_elements(&status, empty);
    if (way == 5) MPI_Sendrecv(out, sizeof out, MPI_BYTE, rank ^ 1, 0, in, sizeof in, MPI_BYTE, rank ^ 1, 0, WORLD, &status);
    if (way == 6) MPI_Sendrecv(out, 2, record, rank ^ 1, 0, packed, room, MPI_PACKED, rank ^ 1, 0, WORLD, &status);
    if (way == 6) MPI_Unpack(packed, room, &at, in, 2, record, WORLD);
    for (Record *r = in; r < in + 2; r++)
      say("way %d: %d %ld %ld %g %lu", way, r->letter, r->numbers[0], r->numbers[1], r->real, r->bits);
  }
  MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, WORLD);
  MPI_Status_set_elements(&status, MPI_LONG, 6);
  say_elements(&status, MPI_LONG);
  MPI_Status_set_elements_x(&status, MPI_INT, 3);
  say_elements(&status, MPI_INT);
#ifndef MPICH /* It counts pairs as one element, and sets items where the standard says elements. */
  MPI_Get_elements(&status, MPI_2INT, &room);
  REQUIRE(room == 3);
  MPI_Status_set_elements(&status, record, 7);
  MPI_Get_elements(&status, record, &room);
  REQUIRE(room == 7);
#endif
  MPI_Type_free(&record), MPI_Type_free(&head), MPI_Type_free(&absolute), MPI_Type_free(&empty);
}

/* Columns that interleave, of a type that is wider on its journey than in memory. */
static void transposed_longs(void) {
  long matrix[3][3], rows[3][3] = {{0}};
  MPI_Datatype column, next;
  for (int i = 0; i < 9; i++) matrix[i / 3][i % 3] = i - 4 * rank;
  MPI_Type_vector(3, 1, 3, MPI_LONG, &column);
  MPI_Type_create_resized(column, 0, sizeof(long), &next);
  MPI_Type_commit(&next);
  MPI_Sendrecv(matrix, 9, MPI_LONG, rank ^ 1, 0, rows, 3, next, rank ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < 3; i++) say("transposed: %ld %ld %ld", rows[i][0], rows[i][1], rows[i][2]);
  MPI_Type_free(&column);
  MPI_Type_free(&next);
}

static void external(void) {
  unsigned char packed[64];
  int ints[] = {1, -2, 0x01020304}, bytes[64], back[3] = {0};
  double real = -1.5;
  short small = 258;
  MPI_Aint position = 0, length, at = 0;
  MPI_Type_vector(2, 1, 2, MPI_INT, &made);
  MPI_Type_commit(&made);
  MPI_Pack_external("external32", ints, 1, made, packed, sizeof packed, &position);
  MPI_Pack_external("external32", &real, 1, MPI_DOUBLE, packed, sizeof packed, &position);
  MPI_Pack_external("external32", &small, 1, MPI_SHORT, packed, sizeof packed, &position);
  for (int i = 0; i < position; i++) bytes[i] = packed[i];
  say_ints("external32", bytes, position);
  real = 0;
  MPI_Unpack_external("external32", packed, position, &at, back, 1, made);
  MPI_Unpack_external("external32", packed, position, &at, &real, 1, MPI_DOUBLE);
  say("back: %d %d %d %g at %d", back[0], back[1], back[2], real, (int)at);
  MPI_Pack_external_size("external32", 3, made, &length);
  SHOW(length);
  MPI_Pack_external_size("external32", 3, MPI_LONG, &length);
  SHOW(length);
#ifndef MPICH /* It aborts on a long double. The standard makes that IEEE's quadruple, in which -1.5 starts with these bytes. */
  long double wide = -1.5L;
  long narrow = -2;
  position = at = 0;
  MPI_Pack_external("external32", &wide, 1, MPI_LONG_DOUBLE, packed, sizeof packed, &position);
  MPI_Pack_external("external32", &narrow, 1, MPI_LONG, packed, sizeof packed, &position);
  REQUIRE(position == 20 && !memcmp(packed, "\xbf\xff\x80\0\0\0\0\0\0\0\0\0\0\0\0\0\xff\xff\xff\xfe", 20));
  wide = narrow = 0;
  MPI_Unpack_external("external32", packed, position, &at, &wide, 1, MPI_LONG_DOUBLE);
  MPI_Unpack_external("external32", packed, position, &at, &narrow, 1, MPI_LONG);
  REQUIRE(wide == -1.5L && narrow == -2);
#endif
  MPI_Type_free(&made);
}

int main(void) {
  start();
  constructors();
  predefined();
  records();
  transposed_longs();
  external();
  return finish();
}
