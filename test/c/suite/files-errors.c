/* The errors of files, their handlers, and what can be asked of a file. */
#include "check.h"

#define WORLD MPI_COMM_WORLD
#define NO_INFO MPI_INFO_NULL
#define IGNORE MPI_STATUS_IGNORE

static MPI_File file;
static int data[8];

static int open_as(const char *name, int mode) { return MPI_File_open(WORLD, name, mode, NO_INFO, &file); }

static void opening(void) {
  TRY(open_as("missing", MPI_MODE_RDONLY));
  TRY(open_as("missing", MPI_MODE_WRONLY));
  TRY(open_as("missing/file", MPI_MODE_WRONLY | MPI_MODE_CREATE));
  TRY(open_as("a", MPI_MODE_CREATE));
  TRY(open_as("a", MPI_MODE_RDONLY | MPI_MODE_RDWR));
  TRY(open_as("a", MPI_MODE_RDONLY | MPI_MODE_CREATE));
  TRY(open_as("a", MPI_MODE_RDWR | MPI_MODE_SEQUENTIAL));
  TRY(MPI_File_delete("missing", NO_INFO));
  TRY(open_as("a", MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL));
  TRY(MPI_File_read(file, data, 1, MPI_INT, IGNORE));
  TRY(MPI_File_close(&file));
  TRY(MPI_File_close(&file));
  TRY(MPI_File_write(file, data, 1, MPI_INT, IGNORE));
  TRY(open_as("a", MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL));
  TRY(open_as("ufs:a", MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE));
  TRY(MPI_File_write(file, data, 1, MPI_INT, IGNORE));
  TRY(MPI_File_close(&file));
  MPI_Barrier(WORLD);
  TRY(open_as("a", MPI_MODE_RDONLY));
}

static void arguments(void) {
  MPI_Datatype loose;
  MPI_Type_contiguous(2, MPI_INT, &loose);
  open_as("b", MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE);
  TRY(MPI_File_write(file, data, -1, MPI_INT, IGNORE));
  TRY(MPI_File_write(file, data, 1, MPI_DATATYPE_NULL, IGNORE));
  TRY(MPI_File_write(file, data, 1, loose, IGNORE));
  TRY(MPI_File_write_at(file, -1, data, 1, MPI_INT, IGNORE));
  TRY(MPI_File_seek(file, -1, MPI_SEEK_SET));
  TRY(MPI_File_seek(file, 0, 12345));
  TRY(MPI_File_set_size(file, -1));
  TRY(MPI_File_set_view(file, -5, MPI_INT, MPI_INT, "native", NO_INFO));
  TRY(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "mine", NO_INFO));
  TRY(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", NO_INFO));
  TRY(MPI_File_write(file, data, 3, MPI_CHAR, IGNORE));
  TRY(MPI_File_read_all_end(file, data, IGNORE));
  TRY(MPI_File_write_all_begin(file, data, 0, MPI_INT));
  TRY(MPI_File_write_all_begin(file, data, 0, MPI_INT));
  TRY(MPI_File_write_all_end(file, data, IGNORE));
#ifndef MPICH
  REQUIRE(MPI_File_seek_shared(file, -1, MPI_SEEK_SET) == MPI_ERR_ARG);
  REQUIRE(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "external32", NO_INFO) == MPI_ERR_UNSUPPORTED_DATAREP);
  REQUIRE(MPI_Register_datarep("mine", MPI_CONVERSION_FN_NULL, NULL, NULL, NULL) == MPI_ERR_UNSUPPORTED_OPERATION);
#endif
  MPI_File_close(&file);
}

static void sequential(void) {
  MPI_Offset start;
  MPI_Datatype element, type;
  char representation[MPI_MAX_DATAREP_STRING];
  open_as("c", MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_SEQUENTIAL | MPI_MODE_DELETE_ON_CLOSE);
  TRY(MPI_File_write(file, data, 1, MPI_INT, IGNORE));
  TRY(MPI_File_seek(file, 0, MPI_SEEK_SET));
  TRY(MPI_File_write_shared(file, data, rank, MPI_INT, IGNORE));
  TRY(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", NO_INFO));
  MPI_File_get_view(file, &start, &element, &type, representation);
  SHOW(start);
  MPI_File_close(&file);
}

static void on_error(MPI_File *culprit, int *code, ...) {
  say("handler: %s, on %s", class_name(*code), *culprit == MPI_FILE_NULL ? "no file" : "a file");
}

static void handlers(void) {
  MPI_Errhandler handler;
  MPI_File_get_errhandler(MPI_FILE_NULL, &handler);
  SHOW(handler == MPI_ERRORS_RETURN);
  MPI_File_create_errhandler(on_error, &handler);
  MPI_File_set_errhandler(MPI_FILE_NULL, handler);
  TRY(open_as("missing", MPI_MODE_RDONLY));
  open_as("d", MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
#ifndef MPICH
  MPI_Errhandler inherited;
  MPI_File_get_errhandler(file, &inherited);
  REQUIRE(inherited == handler);
#endif
  MPI_File_set_errhandler(file, handler);
  TRY(MPI_File_read(file, data, 1, MPI_INT, IGNORE));
  MPI_File_close(&file);
}

static void questions(void) {
  MPI_Info info;
  MPI_Group group;
  MPI_Aint extent;
  MPI_Status status;
  char value[32];
  int mode = MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE | MPI_MODE_UNIQUE_OPEN, found;
  open_as("e", mode);
  MPI_File_get_amode(file, &found);
  SHOW(found == mode);
  MPI_File_get_group(file, &group);
  MPI_Group_size(group, &found);
  SHOW(found);
  MPI_File_get_type_extent(file, MPI_DOUBLE_INT, &extent);
  SHOW(extent);
  SHOW(MPI_File_f2c(MPI_File_c2f(file)) == file);
  MPI_Info_create(&info);
  MPI_Info_set(info, "ind_wr_buffer_size", "4096");
  MPI_File_set_info(file, info);
  MPI_Info_free(&info);
  MPI_File_get_info(file, &info);
  const char *keys[] = {"ind_wr_buffer_size", "ind_rd_buffer_size", "cb_buffer_size", "romio_cb_write"};
  for (int i = 0; i < COUNT(keys); i++) {
    MPI_Info_get(info, keys[i], sizeof value - 1, value, &found);
    say("%s is %s", keys[i], found ? value : "unset");
  }

  long mine[2] = {-rank, rank + 7}, all[10] = {0};
  MPI_File_write_at_all(file, rank * sizeof mine, mine, 2, MPI_LONG, IGNORE);
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  MPI_File_read_at(file, 0, all, 10, MPI_LONG, &status);
  MPI_Get_count(&status, MPI_LONG, &found);
  for (int i = 0; i < found; i++) SHOW(all[i]);
  MPI_File_close(&file);
}

int main(void) {
  start();
  opening();
  arguments();
  sequential();
  handlers();
  questions();
  return finish();
}
