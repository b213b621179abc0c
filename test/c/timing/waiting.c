/* Calls that look local, and in which a rank may yet wait for another. Usage: waiting PART BYTES */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char data[1 << 20], room[2 << 20];
static int rank, bytes;

static void receive(void) { MPI_Recv(data, bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }

static void detach(void) {
  void *address;
  int size;
  MPI_Buffer_detach(&address, &size);
}

/* The receive comes after a second, and the sender sleeps for two after its detach. */
static void late_receive(int cancels) {
  MPI_Request request;
  if (rank == 1) {
    sleep(1);
    if (!cancels) receive();
    return;
  }
  MPI_Ibsend(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
  if (cancels) MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  detach();
  sleep(2);
}

static void swap(int is_safe) {
  MPI_Request request;
  int index;
  MPI_Ibsend(data, bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, &request);
  MPI_Waitany(1, &request, &index, MPI_STATUS_IGNORE);
  if (is_safe) receive();
  detach();
  if (!is_safe) receive();
}

/* Unless it is safe, rank 1 frees the communicator only after a message that rank 0 sends once it has freed it. */
static void free_copy(int is_safe) {
  MPI_Comm copy;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  if (rank == 1 && !is_safe) receive();
  MPI_Comm_free(&copy);
  if (rank == 0) MPI_Send(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  else if (is_safe) receive();
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Buffer_attach(room, sizeof room);
  const char *part = argv[1];
  bytes = atoi(argv[2]);
  if (strstr(part, "swap")) swap(!strcmp(part, "safe-swap"));
  else if (strstr(part, "free")) free_copy(!strcmp(part, "safe-free"));
  else late_receive(!strcmp(part, "cancel"));
  return MPI_Finalize();
}
