/* Starting and ending, attributes and their callbacks, names, info objects, memory, rand and the profiling interface. */
#include "check.h"
#include <stdint.h>

#define WORLD MPI_COMM_WORLD
#define VALUE(number) ((void *)(intptr_t)(number))
static int barriers;

/* As a profiling library would. */
int MPI_Barrier(MPI_Comm comm) {
  barriers++;
  return PMPI_Barrier(comm);
}

static int copy_sum(MPI_Comm comm, int keyval, void *state, void *in, void *out, int *flag) {
  int value = (intptr_t)in;
  (void)keyval;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
  *(void **)out = VALUE(value);
  *flag = state != NULL;
  return MPI_SUCCESS;
}

static int say_deleted(MPI_Comm comm, int keyval, void *value, void *state) {
  int length;
  (void)keyval;
  MPI_Comm_size(comm, &length);
  say("deleted %d from %d ranks, state %d", (int)(intptr_t)value, length, (int)(intptr_t)state);
  return MPI_SUCCESS;
}

/* A library keeps a private duplicate with each communicator. */
static int free_private(MPI_Comm comm, int keyval, void *value, void *state) {
  (void)comm, (void)keyval, (void)state;
  MPI_Barrier(*(MPI_Comm *)value);
  return MPI_Comm_free(value);
}

static void say_attribute(const char *label, MPI_Comm comm, int keyval) {
  void *value = VALUE(-1);
  int flag;
  MPI_Comm_get_attr(comm, keyval, &value, &flag);
  say("%s: %d %d", label, flag, (int)(intptr_t)value);
}

static void random_numbers(void) {
  unsigned seeds[] = {0, 42, 2147483647, 2147483648u, 4294967295u};
  say("unseeded %d", rand());
  for (int i = 0; i < 5; i++) {
    unsigned seed = seeds[i] + rank;
    srand(seed);
    for (int skipped = 0; skipped < 100; skipped++) rand();
    say("rand %d, rand_r %d", rand(), rand_r(&seed));
    srandom(seed);
    say("random %ld", random());
  }
}

static void attributes(void) {
  int keys[5], flag, *number;
  MPI_Comm first, second, inner;
  MPI_Request request;
  MPI_Comm_create_keyval(copy_sum, say_deleted, &keys[0], VALUE(1));
  MPI_Comm_create_keyval(copy_sum, MPI_COMM_NULL_DELETE_FN, &keys[1], NULL);
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keys[2], NULL);
  MPI_Keyval_create(MPI_NULL_COPY_FN, MPI_NULL_DELETE_FN, &keys[3], NULL);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_private, &keys[4], NULL);
  MPI_Comm_dup(WORLD, &first);
  say_attribute("unset", first, keys[0]);
  for (int i = 0; i < 4; i++) MPI_Comm_set_attr(first, keys[i], VALUE(i == 2 ? 0 : rank + i));
  MPI_Attr_put(first, keys[0], VALUE(10 + rank));
  MPI_Comm_dup(first, &second);
  for (int i = 0; i < 4; i++) say_attribute("copied", second, keys[i]);
  MPI_Comm_delete_attr(second, keys[0]);
  MPI_Attr_delete(second, keys[2]);
  MPI_Attr_get(second, keys[2], &number, &flag);
  SHOW(flag);
  MPI_Comm_free(&second);
  MPI_Comm_split(first, 0, 0, &second);
  say_attribute("split", second, keys[2]);
  MPI_Comm_set_attr(second, keys[2], VALUE(5));
  MPI_Comm_idup(second, &inner, &request);
  MPI_Comm_set_attr(second, keys[2], VALUE(6));
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  say_attribute("idup", inner, keys[2]);
  MPI_Comm_set_attr(inner, keys[0], VALUE(42));
  MPI_Comm_set_attr(second, keys[4], &inner);
  for (int i = 0; i < 5; i++) (i % 2 ? MPI_Keyval_free : MPI_Comm_free_keyval)(&keys[i]);
  SHOW(keys[0] == MPI_KEYVAL_INVALID);
  MPI_Comm_free(&second);
  SHOW(inner == MPI_COMM_NULL);
  MPI_Comm_free(&first);

  MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &number, &flag);
  SHOW(flag && *number >= 32767);
  MPI_Attr_get(WORLD, MPI_HOST, &number, &flag);
  say("host %s", rank_name(*number));
  MPI_Comm_get_attr(WORLD, MPI_IO, &number, &flag);
  say("io %s", rank_name(*number));
  MPI_Comm_get_attr(WORLD, MPI_WTIME_IS_GLOBAL, &number, &flag);
  SHOW(flag);
  MPI_Comm_get_attr(WORLD, MPI_APPNUM, &number, &flag);
  SHOW(flag ? *number : 0);
}

static int copy_next(MPI_Datatype type, int keyval, void *state, void *in, void *out, int *flag) {
  (void)type, (void)keyval, (void)state;
  *(char **)out = (char *)in + 1;
  *flag = 1;
  return MPI_SUCCESS;
}

static int say_type_deleted(MPI_Datatype type, int keyval, void *value, void *state) {
  (void)type, (void)keyval, (void)state;
  say("deleted %d from a type", (int)(intptr_t)value);
  return MPI_SUCCESS;
}

static void type_attributes(void) {
  MPI_Datatype copy, second;
  int key, flag;
  void *value;
  MPI_Type_create_keyval(copy_next, say_type_deleted, &key, NULL);
  MPI_Type_set_attr(MPI_INT, key, VALUE(7));
  MPI_Type_dup(MPI_INT, &copy);
  MPI_Type_dup(copy, &second);
  MPI_Type_get_attr(second, key, &value, &flag);
  say("type attribute: %d %d", flag, (int)(intptr_t)value);
  MPI_Type_free(&second);
  MPI_Type_free(&copy);
  MPI_Type_delete_attr(MPI_INT, key);
  MPI_Type_free_keyval(&key);
}

static void say_name(MPI_Comm comm) {
  char name[MPI_MAX_OBJECT_NAME];
  int length;
  MPI_Comm_get_name(comm, name, &length);
  say("name '%s' %d", name, length);
}

static void names(void) {
  char name[2 * MPI_MAX_OBJECT_NAME] = "";
  int length;
  MPI_Comm copy;
  say_name(WORLD);
  say_name(MPI_COMM_SELF);
  MPI_Comm_dup(WORLD, &copy);
  say_name(copy);
  MPI_Comm_set_name(copy, "  größe");
  say_name(copy);
  memset(name, 'x', sizeof name - 1);
  MPI_Comm_set_name(copy, name);
  MPI_Comm_get_name(copy, name, &length);
  SHOW(length == MPI_MAX_OBJECT_NAME - 1 && name[length] == 0);
#ifndef MPICH /* It keeps trailing spaces. */
  MPI_Comm_set_name(copy, " a  ");
  MPI_Comm_get_name(copy, name, &length);
  REQUIRE(strcmp(name, " a") == 0);
#endif
  MPI_Comm_free(&copy);
  MPI_Type_set_name(MPI_FLOAT, "single");
  MPI_Type_get_name(MPI_FLOAT, name, &length);
  say("type name '%s' %d", name, length);
}

static void say_info(MPI_Info info) {
  char key[MPI_MAX_INFO_KEY + 1], value[8];
  int count, length, flag;
  MPI_Info_get_nkeys(info, &count);
  for (int i = 0; i < count; i++) {
    MPI_Info_get_nthkey(info, i, key);
    MPI_Info_get_valuelen(info, key, &length, &flag);
    MPI_Info_get(info, key, 7, value, &flag);
    say("info '%s' = '%s' of %d", key, value, length);
  }
}

static void infos(void) {
  MPI_Info info, copy;
  MPI_Comm comm;
  char value[16] = "untouched";
  int flag, length = -5;
  MPI_Info_create(&info);
  MPI_Info_set(info, "one", "1");
  MPI_Info_set(info, "Two", "2");
  MPI_Info_set(info, "3", "café");
  MPI_Info_set(info, "one", "seven77");
  MPI_Info_dup(info, &copy);
  MPI_Info_delete(info, "Two");
  say_info(info);
  say_info(copy);
  MPI_Info_get(copy, "two", 15, value, &flag);
  MPI_Info_get_valuelen(copy, "two", &length, &flag);
  say("absent: %d %s %d", flag, value, length);
#ifndef MPICH /* It calls a value that is cut short an error. */
  MPI_Info_get(info, "one", 3, value, &flag);
  REQUIRE(strcmp(value, "sev") == 0);
#endif
  MPI_Info_free(&copy);
  MPI_Comm_dup_with_info(WORLD, info, &comm);
  MPI_Comm_set_info(comm, info);
  MPI_Info_free(&info);
  TRY(MPI_Comm_get_info(comm, &info));
  TRY(MPI_Info_free(&info));
  SHOW(info == MPI_INFO_NULL);
  TRY(MPI_Info_get_nkeys(MPI_INFO_ENV, &length));
  MPI_Comm_free(&comm);
}

static void inquiries(void) {
  char text[MPI_MAX_LIBRARY_VERSION_STRING];
  int length, flag;
  double *memory, before = MPI_Wtime();
  MPI_Comm parent;
  MPI_Status status, back;
  MPI_Fint fortran[sizeof status / sizeof(MPI_Fint)];
  MPI_Get_processor_name(text, &length);
  SHOW(length > 0 && length == (int)strlen(text));
  MPI_Get_library_version(text, &length);
  SHOW(length > 0);
  MPI_Is_thread_main(&flag);
  SHOW(flag);
  MPI_Comm_get_parent(&parent);
  SHOW(parent == MPI_COMM_NULL);
  MPI_Comm_dup(WORLD, &parent);
  SHOW(MPI_Comm_f2c(MPI_Comm_c2f(parent)) == parent && MPI_Type_f2c(MPI_Type_c2f(MPI_INT)) == MPI_INT);
  MPI_Comm_disconnect(&parent);
  SHOW(parent == MPI_COMM_NULL);
  MPI_Alloc_mem(0, MPI_INFO_NULL, &memory);
  MPI_Free_mem(memory);
  MPI_Alloc_mem(2 * sizeof *memory, MPI_INFO_NULL, &memory);
  memory[0] = rank;
  MPI_Sendrecv(memory, 1, MPI_DOUBLE, rank ^ 1, 4, memory + 1, 1, MPI_DOUBLE, rank ^ 1, 4, WORLD, &status);
  SHOW(memory[1]);
  MPI_Free_mem(memory);
  MPI_Status_c2f(&status, fortran);
  MPI_Status_f2c(fortran, &back);
  say_status("through Fortran", &back, MPI_DOUBLE);
  TRY(MPI_Pcontrol(1, "more"));
  MPI_Barrier(WORLD);
  PMPI_Barrier(WORLD);
  SHOW(barriers);
  SHOW(MPI_Wtime() > before && MPI_Wtick() > 0);
}

/* MPI still works while MPI_Finalize deletes the attributes of MPI_COMM_SELF, last first. */
static int at_finalize(MPI_Comm comm, int keyval, void *value, void *state) {
  int is_finalized, sum;
  (void)comm, (void)keyval, (void)state;
  MPI_Finalized(&is_finalized);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
  if (rank == 0) printf("at finalize %d: %d %d\n", (int)(intptr_t)value, is_finalized, sum);
  return MPI_SUCCESS;
}

int main(int argc, char **argv) {
  int before, after, provided, level, version, subversion, key;
  MPI_Initialized(&before);
  MPI_Get_version(&version, &subversion);
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  find_place();
  MPI_Initialized(&after);
  MPI_Query_thread(&level);
  say("initialized %d %d", before, after);
  SHOW(provided == MPI_THREAD_FUNNELED && level == provided);
#ifndef MPICH /* Its header is of MPI 4.0, and ranksim has the calls of 3.1. */
  REQUIRE(version == MPI_VERSION && subversion == MPI_SUBVERSION);
#endif
  random_numbers();
  attributes();
  type_attributes();
  names();
  infos();
  inquiries();
  for (int i = 0; i < 2; i++) {
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, VALUE(i));
    MPI_Comm_free_keyval(&key);
  }
  finish();
  MPI_Initialized(&before);
  MPI_Finalized(&after);
  if (rank == 0) printf("after finalize: %d %d\n", before, after);
  return 0;
}
