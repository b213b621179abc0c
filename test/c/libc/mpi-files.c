/* Adds 1 to each byte of "input", into "output". With an argument it gives up before closing. */
#include <assert.h>
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  MPI_File input, output, fresh;
  MPI_Offset size;
  char byte;
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int result = MPI_File_open(MPI_COMM_WORLD, "input", MPI_MODE_RDONLY, MPI_INFO_NULL, &input);
  if (result != MPI_SUCCESS) return puts("no input"), MPI_Finalize();
  MPI_File_open(MPI_COMM_WORLD, "output", MPI_MODE_WRONLY | MPI_MODE_APPEND, MPI_INFO_NULL, &output);
  MPI_File_open(MPI_COMM_WORLD, "fresh", MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL, MPI_INFO_NULL, &fresh);
  assert(MPI_File_get_size(fresh, &size) == MPI_SUCCESS && size == 0);
  MPI_File_read_at(input, rank, &byte, 1, MPI_CHAR, MPI_STATUS_IGNORE);
  byte++;
  MPI_File_write_ordered(output, &byte, 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_write_ordered(fresh, &byte, 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&input);
  if (argc > 1) MPI_Abort(MPI_COMM_WORLD, 1);
  /* "fresh" is left open. */
  MPI_File_close(&output);
  if (rank == 0) assert(MPI_File_delete("input", MPI_INFO_NULL) == MPI_SUCCESS);
  return MPI_Finalize();
}
