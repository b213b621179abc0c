/* Sends in every mode, receives, probes and statuses. */
#include "check.h"

#define WORLD MPI_COMM_WORLD
/* Ints: one message that is sent at once, and one that waits for its receive. */
enum { SMALL = 3, LARGE = 40000 };
static int left, right, out[LARGE], in[LARGE];

static void fill(int seed) {
  for (int i = 0; i < LARGE; i++) out[i] = 1000 * rank + seed + i, in[i] = -1;
}

static long long digest(const int *values) {
  long long sum = 0;
  for (int i = 0; i < LARGE; i++) sum += (long long)values[i] * (i % 7 + 1);
  return sum;
}

static void modes(int count) {
  int (*blocking[])(const void *, int, MPI_Datatype, int, int, MPI_Comm) = {MPI_Send, MPI_Ssend, MPI_Bsend, MPI_Rsend};
  int (*starting[])(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *) = {
      MPI_Isend,     MPI_Issend,     MPI_Ibsend,     MPI_Irsend,
      MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init, MPI_Rsend_init};
  int room = 3 * (count * sizeof(int) + MPI_BSEND_OVERHEAD), detached_size;
  char *attached = malloc(room), *detached;
  MPI_Request receives[12], send;
  MPI_Status status;
  int *all = calloc(12 * LARGE, sizeof *all);
  MPI_Buffer_attach(attached, room);
  for (int i = 0; i < 12; i++) MPI_Irecv(all + i * LARGE, LARGE, MPI_INT, left, i, WORLD, &receives[i]);
  MPI_Barrier(WORLD);
  for (int i = 0; i < 12; i++) {
    fill(i);
    if (i < 4) {
      blocking[i](out, count, MPI_INT, right, i, WORLD);
      continue;
    }
    starting[i - 4](out, count, MPI_INT, right, i, WORLD, &send);
    if (i >= 8) MPI_Start(&send);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    SHOW(send == MPI_REQUEST_NULL);
    if (i >= 8) MPI_Request_free(&send);
  }
  fill(99);
  for (int i = 0; i < 12; i++) {
    MPI_Wait(&receives[i], &status);
    say_status("mode", &status, MPI_INT);
    SHOW(digest(all + i * LARGE));
  }
  MPI_Buffer_detach(&detached, &detached_size);
  SHOW(detached == attached && detached_size == room);
  free(attached);
  free(all);
}

static void exchanges(int count) {
  MPI_Status status;
  MPI_Datatype odd;
  fill(1);
  MPI_Sendrecv(out, count, MPI_INT, right, 5, in, LARGE, MPI_INT, MPI_ANY_SOURCE, 5, WORLD, &status);
  say_status("sendrecv", &status, MPI_INT);
  SHOW(digest(in));
  MPI_Sendrecv_replace(out, count, MPI_INT, right, 6, left, MPI_ANY_TAG, WORLD, &status);
  say_status("replace", &status, MPI_INT);
  SHOW(digest(out));
  MPI_Type_vector(count / 2, 1, 2, MPI_INT, &odd);
  MPI_Type_commit(&odd);
  MPI_Sendrecv_replace(out + 1, 1, odd, rank ^ 1, 7, rank ^ 1, 7, WORLD, &status);
  SHOW(digest(out));
  MPI_Sendrecv(out, 1, odd, 0, 8, in, count, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_SELF, &status);
  say_status("self", &status, MPI_INT);
  SHOW(digest(in));
  MPI_Sendrecv(out, count, MPI_INT, 0, 9, in, count, MPI_INT, MPI_ANY_SOURCE, 9, MPI_COMM_SELF, &status);
  SHOW(digest(in));
  MPI_Type_free(&odd);
}

static void nobody(void) {
  MPI_Status status;
  MPI_Request request;
  MPI_Message message;
  int flag = 0;
  fill(0);
  MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD);
  MPI_Ssend(out, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD);
  MPI_Bsend(out, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD);
  MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD, &status);
  say_status("recv from nobody", &status, MPI_INT);
  MPI_Sendrecv(out, 2, MPI_INT, rank < 3 ? right : MPI_PROC_NULL, 2, in, 2, MPI_INT, rank ? left : MPI_PROC_NULL, 2,
               WORLD, &status);
  say_status("shift", &status, MPI_INT);
  say_ints("shift", in, 3);
  MPI_Probe(MPI_PROC_NULL, 3, WORLD, &status);
  say_status("probe nobody", &status, MPI_INT);
  MPI_Iprobe(MPI_PROC_NULL, 3, WORLD, &flag, &status);
  SHOW(flag);
  MPI_Mprobe(MPI_PROC_NULL, 3, WORLD, &message, &status);
  SHOW(message == MPI_MESSAGE_NO_PROC);
  MPI_Mrecv(in, 1, MPI_INT, &message, &status);
  say_status("mrecv from nobody", &status, MPI_INT);
  SHOW(message == MPI_MESSAGE_NULL);
  MPI_Improbe(MPI_PROC_NULL, 3, WORLD, &flag, &message, &status);
  MPI_Imrecv(in, 1, MPI_INT, &message, &request);
  MPI_Wait(&request, &status);
  SHOW(flag && message == MPI_MESSAGE_NULL);
  for (int i = 0; i < 2; i++) {
    (i ? MPI_Recv_init : MPI_Irecv)(in, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD, &request);
    if (i) MPI_Start(&request);
    MPI_Test(&request, &flag, &status);
    SHOW(flag);
#ifndef MPICH /* It gives these statuses other sources. */
    REQUIRE(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
#endif
  }
  MPI_Request_free(&request);
}

static void order_and_probes(void) {
  MPI_Request sends[6], request;
  MPI_Message first, second;
  MPI_Status status;
  int flag, *limit;
  MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &limit, &flag);
  int counts[] = {LARGE, 1, 0, 5, LARGE, 2}, tags[] = {1, 1, 2, 3, 3, *limit};
  fill(2);
  MPI_Barrier(WORLD);
  for (int i = 0; i < 6; i++) MPI_Isend(out, counts[i], MPI_INT, right, tags[i], WORLD, &sends[i]);
  MPI_Recv(in, 2, MPI_INT, left, *limit, WORLD, &status);
  SHOW(status.MPI_TAG == *limit);
  MPI_Iprobe(MPI_ANY_SOURCE, 4, WORLD, &flag, &status);
  SHOW(flag);
  MPI_Improbe(left, 4, WORLD, &flag, &first, &status);
  SHOW(flag);
  MPI_Probe(MPI_ANY_SOURCE, 3, WORLD, &status);
  say_status("probe", &status, MPI_INT);
  say_status("probe, in doubles", &status, MPI_DOUBLE);
  say_status("probe, in bytes", &status, MPI_BYTE);
  MPI_Mprobe(left, 3, WORLD, &first, MPI_STATUS_IGNORE);
  do MPI_Improbe(MPI_ANY_SOURCE, 3, WORLD, &flag, &second, &status);
  while (!flag);
  say_status("improbe", &status, MPI_INT);
  MPI_Iprobe(left, 3, WORLD, &flag, MPI_STATUS_IGNORE);
  SHOW(flag);
  for (int i = 0; i < 3; i++) {
    status.MPI_ERROR = 77;
    MPI_Recv(in, LARGE, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    say_status("in order", &status, MPI_INT);
    SHOW(status.MPI_ERROR);
  }
  fill(2);
  MPI_Imrecv(in, LARGE, MPI_INT, &second, &request);
  MPI_Wait(&request, &status);
  say_status("imrecv", &status, MPI_INT);
  SHOW(digest(in));
  MPI_Mrecv(in, 9, MPI_INT, &first, &status);
  say_status("mrecv", &status, MPI_INT);
  MPI_Waitall(6, sends, MPI_STATUSES_IGNORE);
  MPI_Barrier(WORLD);
}

static void synchronous_send_waits(void) {
  MPI_Request request;
  int flag;
  MPI_Issend(NULL, 0, MPI_INT, right, 1, WORLD, &request);
  MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
  SHOW(flag);
  MPI_Barrier(WORLD);
  MPI_Recv(NULL, 0, MPI_INT, left, 1, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void buffered_send_copies(void) {
  int room = sizeof out + MPI_BSEND_OVERHEAD;
  char *attached = malloc(room);
  fill(3);
  MPI_Buffer_attach(attached, room);
  MPI_Bsend(out, LARGE, MPI_INT, right, 1, WORLD);
  fill(4);
  MPI_Barrier(WORLD);
  MPI_Recv(in, LARGE, MPI_INT, left, 1, WORLD, MPI_STATUS_IGNORE);
  SHOW(digest(in));
  MPI_Buffer_detach(&attached, &room);
  free(attached);
}

static void memory_grows_under_a_receive(void) {
  MPI_Request request;
  fill(5);
  MPI_Irecv(in, LARGE, MPI_INT, left, 1, WORLD, &request);
  int *far = malloc(64 << 20);
  memcpy(far + (15 << 20), out, sizeof out);
  MPI_Barrier(WORLD);
  MPI_Send(far + (15 << 20), LARGE, MPI_INT, right, 1, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  SHOW(digest(in));
  free(far);
}

int main(void) {
  start();
  left = (rank + size - 1) % size;
  right = (rank + 1) % size;
  modes(SMALL);
  modes(LARGE);
  exchanges(SMALL);
  exchanges(LARGE);
  nobody();
  order_and_probes();
  synchronous_send_waits();
  buffered_send_copies();
  memory_grows_under_a_receive();
  return finish();
}
