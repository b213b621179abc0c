/* What a window holds besides memory, and the errors of one-sided calls. */
#include "check.h"

static int cells[4], value[4];

static void handler(MPI_Win *win, int *code, ...) {
  char name[MPI_MAX_OBJECT_NAME];
  int length;
  MPI_Win_get_name(*win, name, &length);
  say("handled %s on \"%s\"", class_name(*code), name);
}

static int deleted(MPI_Win win, int keyval, void *attribute, void *state) {
  (void)win, (void)keyval, (void)state;
  say("deleted %s", (char *)attribute);
  return MPI_SUCCESS;
}

static void describe(MPI_Win win, void *memory) {
  void *base;
  MPI_Aint *bytes;
  int *unit, *flavor, *model, flag, members;
  MPI_Group group;
  MPI_Win_get_attr(win, MPI_WIN_BASE, &base, &flag);
  MPI_Win_get_attr(win, MPI_WIN_SIZE, &bytes, &flag);
  MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, &unit, &flag);
  MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavor, &flag);
  MPI_Win_get_attr(win, MPI_WIN_MODEL, &model, &flag);
  MPI_Win_get_group(win, &group);
  MPI_Group_size(group, &members);
  say("base %d, size %d, unit %d, created %d, dynamic %d, has a model %d, members %d", base == memory, (int)*bytes,
      *unit, *flavor == MPI_WIN_FLAVOR_CREATE, *flavor == MPI_WIN_FLAVOR_DYNAMIC,
      *model == MPI_WIN_UNIFIED || *model == MPI_WIN_SEPARATE, members);
}

static void arguments(MPI_Win win, int peer) {
  MPI_Datatype loose;
  MPI_Type_contiguous(2, MPI_INT, &loose);
  MPI_Win_lock_all(0, win);
  TRY(MPI_Put(value, -1, MPI_INT, peer, 0, 1, MPI_INT, win));
  TRY(MPI_Put(value, 1, MPI_INT, peer, 0, -1, MPI_INT, win));
  TRY(MPI_Put(value, 1, MPI_INT, size, 0, 1, MPI_INT, win));
  TRY(MPI_Put(value, 1, MPI_INT, peer, -1, 1, MPI_INT, win));
  TRY(MPI_Get(value, 1, MPI_DATATYPE_NULL, peer, 0, 1, MPI_INT, win));
  TRY(MPI_Get(value, 2, MPI_INT, peer, 0, 1, loose, win));
  TRY(MPI_Get(value, 1, MPI_INT, peer, 0, 1, MPI_INT, MPI_WIN_NULL));
  TRY(MPI_Accumulate(value, 1, MPI_INT, peer, 0, 1, MPI_INT, MPI_OP_NULL, win));
  TRY(MPI_Accumulate(value, 1, MPI_INT, peer, 0, 1, MPI_INT, MPI_NO_OP, win));
  TRY(MPI_Compare_and_swap(value, value + 1, value + 2, MPI_FLOAT, peer, 0, win));
  TRY(MPI_Win_flush(size, win));
#ifndef MPICH
  REQUIRE(MPI_Put(value, 2, MPI_INT, peer, 3, 2, MPI_INT, win) == MPI_ERR_RMA_RANGE);
  REQUIRE(MPI_Put(value, 2, MPI_INT, peer, 0, 1, MPI_INT, win) == MPI_ERR_TYPE);
  REQUIRE(MPI_Accumulate(value, 1, MPI_FLOAT, peer, 0, 1, MPI_INT, MPI_SUM, win) == MPI_ERR_TYPE);
  REQUIRE(MPI_Win_attach(win, value, 4) == MPI_ERR_RMA_FLAVOR);
#endif
  MPI_Win_unlock_all(win);
#ifndef MPICH
  REQUIRE(MPI_Win_lock(12345, peer, 0, win) == MPI_ERR_LOCKTYPE);
#endif
  MPI_Type_free(&loose);
  TRY(MPI_Win_lock(MPI_LOCK_SHARED, size, 0, win));
}

static void epochs(MPI_Win win, int peer) {
  TRY(MPI_Put(value, 1, MPI_INT, peer, 0, 1, MPI_INT, win));
  TRY(MPI_Win_unlock(peer, win));
  TRY(MPI_Win_unlock_all(win));
  TRY(MPI_Win_flush(peer, win));
  TRY(MPI_Win_flush_all(win));
  TRY(MPI_Win_complete(win));
  TRY(MPI_Win_wait(win));
  MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
  TRY(MPI_Win_lock_all(0, win));
  TRY(MPI_Win_start(MPI_GROUP_EMPTY, 0, win));
#ifndef MPICH
  REQUIRE(MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win) == MPI_ERR_RMA_SYNC);
  REQUIRE(MPI_Get(value, 1, MPI_INT, rank, 0, 1, MPI_INT, win) == MPI_ERR_RMA_SYNC);
  REQUIRE(MPI_Win_fence(0, win) == MPI_ERR_RMA_SYNC);
  REQUIRE(MPI_Win_free(&win) == MPI_ERR_RMA_SYNC);
#endif
  TRY(MPI_Win_unlock(peer, win));
}

int main(void) {
  start();
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Win win, dynamic;
  TRY(MPI_Win_create(cells, -1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win));
  TRY(MPI_Win_create(cells, 4, 1, MPI_INFO_NULL, MPI_COMM_NULL, &win));
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, "accumulate_ordering", "none");
  MPI_Win_create(cells, sizeof cells, sizeof(int), info, MPI_COMM_WORLD, &win);
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &dynamic);
  describe(win, cells);
  describe(dynamic, MPI_BOTTOM);

  char text[MPI_MAX_OBJECT_NAME], *attribute;
  int flag, keyval;
  MPI_Win_get_info(win, &info);
  MPI_Info_get(info, "accumulate_ordering", sizeof text - 1, text, &flag);
  say("ordering %s", text);
  MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, deleted, &keyval, NULL);
  MPI_Win_set_attr(win, keyval, "first");
  MPI_Win_set_attr(win, keyval, "second");
  MPI_Win_get_attr(win, keyval, &attribute, &flag);
  say("attribute %s", attribute);

  MPI_Errhandler errhandler;
  MPI_Win_get_errhandler(win, &errhandler);
  SHOW(errhandler == MPI_ERRORS_ARE_FATAL);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  epochs(win, (rank + 1) % size);
  arguments(win, (rank + 1) % size);
  MPI_Win_create_errhandler(handler, &errhandler);
  MPI_Win_set_errhandler(dynamic, errhandler);
  MPI_Win_set_name(dynamic, "heap");
  TRY(MPI_Win_complete(dynamic));
  TRY(MPI_Win_call_errhandler(dynamic, MPI_ERR_OTHER));
  MPI_Win_free(&dynamic);
  MPI_Win_free(&win);
  return finish();
}
