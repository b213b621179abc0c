/* Views, and every form of reading and writing. */
#include "check.h"

#define WORLD MPI_COMM_WORLD
#define NO_INFO MPI_INFO_NULL

static MPI_File file;
static MPI_Status status;
static MPI_Request request;
static int out[64], in[64];

static void open_scratch(const char *name, int mode, MPI_Info info) {
  MPI_File_open(WORLD, name, mode | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, info, &file);
}

static void settle(void) {
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  MPI_File_sync(file);
}

static void say_read(const char *label) {
  int count;
  MPI_Get_count(&status, MPI_INT, &count);
  say_ints(label, in, count);
  memset(in, 0, sizeof in);
}

static void say_written(const char *label) {
  int count;
  MPI_Get_count(&status, MPI_INT, &count);
  say("%s wrote %d", label, count);
}

static void say_places(void) {
  MPI_Offset own, shared, byte, bytes;
  settle();
  MPI_File_get_position(file, &own);
  MPI_File_get_position_shared(file, &shared);
  MPI_File_get_byte_offset(file, own, &byte);
  MPI_File_get_size(file, &bytes);
  say("at %d, byte %d of %d, shared %d", (int)own, (int)byte, (int)bytes, (int)shared);
  MPI_Barrier(WORLD);
}

static void say_all_and_close(const char *label) {
  settle();
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", NO_INFO);
  MPI_File_read_at(file, 0, in, 64, MPI_INT, &status);
  say_read(label);
  MPI_File_close(&file);
  SHOW(file == MPI_FILE_NULL);
}

/* `type` gives each rank 12 of 48 ints. */
static void through_view(const char *label, MPI_Datatype type, int displacement, MPI_Info info) {
  MPI_Datatype element, copy, gapped;
  MPI_Offset start;
  char representation[MPI_MAX_DATAREP_STRING];
  int bytes;
  MPI_Type_commit(&type);
  MPI_Type_vector(6, 1, 2, MPI_INT, &gapped);
  MPI_Type_commit(&gapped);
  open_scratch("view.dat", MPI_MODE_RDWR, info);
  MPI_File_set_view(file, displacement, MPI_INT, type, "native", NO_INFO);
  MPI_Type_free(&type);
  MPI_File_get_view(file, &start, &element, &copy, representation);
  MPI_Type_size(copy, &bytes);
  say("%s: from %d, ints %d, %d bytes, %s", label, (int)start, element == MPI_INT, bytes, representation);
  MPI_Type_free(&copy);

  MPI_File_write_all(file, out, 1, gapped, &status);
  say_written("write_all");
  MPI_File_write(file, out + 20, 5, MPI_INT, &status);
  say_places();
  MPI_File_write_at_all(file, 11, out + 30, 1, MPI_INT, MPI_STATUS_IGNORE);
  settle();
  MPI_File_seek(file, -9, MPI_SEEK_CUR);
  MPI_File_read_all(file, in, 7, MPI_INT, &status);
  say_read("read_all");
  MPI_File_read(file, in, 2, MPI_INT, &status);
  say_read("read");
  MPI_File_read_at_all(file, 1, in, 1, gapped, &status);
  say_ints("into gaps", in, 12);
  say_all_and_close(label);
  MPI_Type_free(&gapped);
}

static void views(void) {
  MPI_Datatype type;
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, "cb_buffer_size", "64");
  MPI_Type_create_subarray(2, (int[]){6, 8}, (int[]){3, 4}, (int[]){rank / 2 * 3, rank % 2 * 4}, MPI_ORDER_C, MPI_INT,
                           &type);
  through_view("subarray", type, 0, NO_INFO);
  MPI_Type_create_darray(4, rank, 2, (int[]){6, 8}, (int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC},
                         (int[]){MPI_DISTRIBUTE_DFLT_DARG, 2}, (int[]){2, 2}, MPI_ORDER_FORTRAN, MPI_INT, &type);
  through_view("darray", type, 0, info);
  MPI_Type_vector(6, 2, 8, MPI_INT, &type);
  through_view("vector", type, 8 * rank, info);
  MPI_Info_free(&info);
}

static void shared_pointer(void) {
  open_scratch("shared.dat", MPI_MODE_RDWR, NO_INFO);
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "internal", NO_INFO);
  MPI_File_write_ordered(file, out, rank + 1, MPI_INT, &status);
  say_written("write_ordered");
  say_places();
  for (int turn = RANKS - 1; turn >= 0; turn--) {
    if (turn == rank) {
      MPI_File_write_shared(file, out + 10, 2, MPI_INT, &status);
      MPI_File_iwrite_shared(file, out + 20, 1, MPI_INT, &request);
      MPI_Wait(&request, &status);
    }
    MPI_Barrier(WORLD);
  }
  MPI_File_write_ordered_begin(file, out + 30, 1, MPI_INT);
  MPI_File_write_ordered_end(file, out + 30, &status);
  say_places();
  MPI_File_seek_shared(file, -20, MPI_SEEK_END);
  MPI_File_read_ordered(file, in, 2, MPI_INT, &status);
  say_read("read_ordered");
  MPI_File_seek_shared(file, -3, MPI_SEEK_CUR);
  MPI_File_read_ordered_begin(file, in, 1, MPI_INT);
  MPI_File_read_ordered_end(file, in, &status);
  say_read("split read_ordered");
  MPI_File_seek_shared(file, 22, MPI_SEEK_SET);
  if (rank == 2) {
    MPI_File_iread_shared(file, in, 1, MPI_INT, &request);
    MPI_Wait(&request, &status);
    say_read("iread_shared");
    MPI_File_read_shared(file, in, 9, MPI_INT, &status);
    say_read("read_shared past the end");
  }
  say_all_and_close("shared");
}

static void split_and_immediate(void) {
  MPI_Datatype type;
  MPI_Request requests[2];
  MPI_Type_create_resized(MPI_INT, 0, 16, &type);
  MPI_Type_commit(&type);
  open_scratch("split.dat", MPI_MODE_RDWR, NO_INFO);
  MPI_File_set_view(file, 4 * rank, MPI_INT, type, "native", NO_INFO);
  MPI_File_write_all_begin(file, out, 2, MPI_INT);
  MPI_File_write_all_end(file, out, &status);
  say_written("split write_all");
  MPI_File_iwrite_all(file, out + 2, 2, MPI_INT, &request);
  MPI_Wait(&request, &status);
  MPI_File_iwrite(file, out + 4, 2, MPI_INT, &requests[0]);
  MPI_File_iwrite_at(file, 6, out + 6, 2, MPI_INT, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  settle();
  MPI_File_write_at_all_begin(file, 8, out + 8, 2, MPI_INT);
  MPI_File_write_at_all_end(file, out + 8, &status);
  MPI_File_iwrite_at_all(file, 10, out + 10, 2, MPI_INT, &request);
  MPI_Wait(&request, &status);
  say_places();

  MPI_File_seek(file, 0, MPI_SEEK_SET);
  MPI_File_read_all_begin(file, in, 3, MPI_INT);
  MPI_File_read_all_end(file, in, &status);
  say_read("split read_all");
  MPI_File_read_at_all_begin(file, 9, in, 2, MPI_INT);
  MPI_File_read_at_all_end(file, in, &status);
  say_read("split read_at_all");
  MPI_File_iread(file, in, 2, MPI_INT, &request);
  for (int is_done = 0; !is_done;) MPI_Test(&request, &is_done, &status);
  say_read("iread");
  MPI_File_iread_at(file, 7, in, 3, MPI_INT, &request);
  MPI_Wait(&request, &status);
  say_read("iread_at");
  /* MPICH leaves the count of these two unset. */
  MPI_File_iread_all(file, in, 2, MPI_INT, &request);
  MPI_Wait(&request, &status);
  MPI_File_iread_at_all(file, 1, in + 2, 4, MPI_INT, &request);
  MPI_Wait(&request, &status);
  say_ints("iread_all and iread_at_all", in, 6);
  say_all_and_close("split");
  MPI_Type_free(&type);
}

static void sizes_and_modes(void) {
  int flag;
  MPI_File_open(WORLD, "kept.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, NO_INFO, &file);
  MPI_File_set_atomicity(file, 1);
  MPI_File_get_atomicity(file, &flag);
  SHOW(flag);
  MPI_File_write_at(file, 16 * rank, out, 4, MPI_INT, &status);
  settle();
  MPI_File_set_size(file, 40);
  say_places();
  MPI_File_close(&file);

  open_scratch("./kept.dat", MPI_MODE_RDWR | MPI_MODE_APPEND, NO_INFO);
  say_places();
  MPI_File_write_ordered(file, out + 9, 1, MPI_INT, &status);
  settle();
  MPI_File_preallocate(file, 8);
  say_places();
  MPI_File_preallocate(file, 64);
  MPI_File_seek(file, -4, MPI_SEEK_END);
  say_places();
  say_all_and_close("kept");
}

/* What libc has written, MPI reads, and the other way round. */
static void with_libc(void) {
  if (rank == 0) {
    FILE *stream = fopen("libc.dat", "w");
    fwrite(out, sizeof *out, 10, stream);
    fclose(stream);
  }
  MPI_Barrier(WORLD);
  MPI_File_open(WORLD, "libc.dat", MPI_MODE_RDWR, NO_INFO, &file);
  MPI_File_iread_at(file, 12 * rank, in, 3, MPI_INT, &request);
  MPI_Wait(&request, &status);
  say_read("from libc");
  settle();
  MPI_File_write_at(file, 8 * rank, out + 50, 1, MPI_INT, &status);
  MPI_File_close(&file);
  MPI_Barrier(WORLD);
  if (rank != 0) return;
  FILE *stream = fopen("libc.dat", "r");
  say_ints("to libc", in, fread(in, sizeof *in, 64, stream));
  fclose(stream);
  MPI_File_delete("libc.dat", NO_INFO);
  SHOW(fopen("libc.dat", "r") == NULL);
}

int main(void) {
  start();
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  for (int i = 0; i < COUNT(out); i++) out[i] = 100 * (rank + 1) + i;
  views();
  shared_pointer();
  split_and_immediate();
  sizes_and_modes();
  with_libc();
  return finish();
}
