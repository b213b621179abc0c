/* Every way to complete a request: waits, tests, cancelling and freeing. Generalized requests too. */
#include "check.h"

#define WORLD MPI_COMM_WORLD
static int left, right;

static void null_and_inactive(void) {
  MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Status statuses[3];
  int value, flag, index, count, indices[3];
  MPI_Recv_init(&value, 1, MPI_INT, left, 1, WORLD, &requests[1]);
  for (int i = 0; i < 2; i++) {
    memset(statuses, 1, sizeof statuses);
    MPI_Wait(&requests[i], &statuses[0]);
    MPI_Test(&requests[i], &flag, &statuses[1]);
    MPI_Request_get_status(requests[i], &index, &statuses[2]);
    SHOW(flag && index);
    for (int j = 0; j < 3; j++) say_status("empty", &statuses[j], MPI_INT);
#ifndef MPICH /* An empty status has no error, but MPICH leaves the field alone. */
    for (int j = 0; j < 3; j++) REQUIRE(statuses[j].MPI_ERROR == MPI_SUCCESS);
#endif
  }
  for (int n = 0; n <= 3; n += 3) {
    memset(statuses, 1, sizeof statuses);
    MPI_Waitany(n, requests, &index, statuses);
    say("waitany %s", count_name(index));
    MPI_Testany(n, requests, &index, &flag, statuses + 1);
    say("testany %s %d", count_name(index), flag);
    MPI_Waitsome(n, requests, &count, indices, statuses);
    say("waitsome %s", count_name(count));
    MPI_Testsome(n, requests, &count, indices, statuses);
    say("testsome %s", count_name(count));
    MPI_Testall(n, requests, &flag, statuses);
    SHOW(flag);
    MPI_Waitall(n, requests, statuses);
    for (int j = 0; j < n; j++) say_status("waitall", &statuses[j], MPI_INT);
  }
  MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE);
  MPI_Startall(0, requests);
  SHOW(requests[1] != MPI_REQUEST_NULL);
  MPI_Request_free(&requests[1]);
}

/* Each form completes receive 3 while receive 1 is pending and the rest are null or inactive. */
static void one_of_several(void) {
  MPI_Request requests[4] = {MPI_REQUEST_NULL};
  MPI_Status statuses[4];
  int values[4] = {0}, flag, index, count;
  MPI_Irecv(&values[1], 1, MPI_INT, left, 99, WORLD, &requests[1]);
  MPI_Recv_init(&values[2], 1, MPI_INT, left, 98, WORLD, &requests[2]);
  for (int form = 0; form < 5; form++) {
    MPI_Irecv(&values[3], 1, MPI_INT, left, form, WORLD, &requests[3]);
    MPI_Send(&form, 1, MPI_INT, right, form, WORLD);
    count = 1, index = 3;
    if (form == 0) MPI_Waitany(4, requests, &index, statuses);
    if (form == 1) MPI_Waitsome(4, requests, &count, &index, statuses);
    for (flag = 0; form == 2 && !flag;) MPI_Testany(4, requests, &index, &flag, statuses);
    for (flag = 0; form == 3 && !flag; flag = count) MPI_Testsome(4, requests, &count, &index, statuses);
    if (form == 4) {
      for (flag = 0; !flag;) MPI_Request_get_status(requests[3], &flag, statuses);
      say_status("get_status", statuses, MPI_INT);
      SHOW(values[3]);
      MPI_Testall(4, requests, &flag, statuses);
      SHOW(flag);
      if (requests[3] != MPI_REQUEST_NULL) MPI_Wait(&requests[3], statuses);
    }
    say("form %d: %d at %d holds %d, null %d", form, count, index, values[3], requests[3] == MPI_REQUEST_NULL);
    say_status("form", statuses, MPI_INT);
  }
  MPI_Testany(4, requests, &index, &flag, statuses);
  MPI_Testsome(4, requests, &count, values, statuses);
  say("none is due: %s %d %d", count_name(index), flag, count);
  MPI_Barrier(WORLD);
  MPI_Send(&rank, 1, MPI_INT, right, 99, WORLD);
  for (flag = 0; !flag;) MPI_Testall(4, requests, &flag, statuses);
  for (int i = 0; i < 4; i++) say_status("testall", &statuses[i], MPI_INT);
  MPI_Request_free(&requests[2]);
}

static void persistent(void) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Datatype gaps;
  MPI_Comm comm;
  long out[5], in[5] = {0};
  MPI_Comm_dup(WORLD, &comm);
  MPI_Type_vector(3, 1, 2, MPI_LONG, &gaps);
  MPI_Type_commit(&gaps);
  MPI_Recv_init(in, 1, gaps, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[0]);
  MPI_Send_init(out, 1, gaps, right, 4, comm, &requests[1]);
  MPI_Type_free(&gaps);
  MPI_Comm_free(&comm);
  for (int round = 0; round < 3; round++) {
    for (int i = 0; i < 5; i++) out[i] = -100 * round - 10 * rank - i;
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, statuses);
    say("round: %ld %ld %ld %ld %ld", in[0], in[1], in[2], in[3], in[4]);
    say_status("round", statuses, MPI_LONG);
  }
  for (int i = 0; i < 2; i++) MPI_Request_free(&requests[i]);
}

static void cancelling(void) {
  MPI_Request request;
  MPI_Status status;
  int value = -1, flag;
  MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &flag);
  SHOW(flag);
  MPI_Irecv(&value, 1, MPI_INT, left, 1, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Request_free(&request);
  MPI_Recv_init(&value, 1, MPI_INT, left, 1, WORLD, &request);
  MPI_Start(&request);
  MPI_Cancel(&request);
  for (flag = 0; !flag;) MPI_Test(&request, &flag, &status);
  MPI_Test_cancelled(&status, &flag);
  SHOW(flag);
  MPI_Start(&request);
  MPI_Barrier(WORLD);
  MPI_Ssend(&rank, 1, MPI_INT, right, 1, WORLD);
  MPI_Sendrecv(NULL, 0, MPI_INT, right, 2, NULL, 0, MPI_INT, left, 2, WORLD, MPI_STATUS_IGNORE);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  say_status("too late to cancel", &status, MPI_INT);
  SHOW(value);
  MPI_Request_free(&request);
#ifndef MPICH /* It cancels no send, and would wait for ever. */
  static int large[40000];
  for (int i = 0; i < 3; i++) {
    (i == 2 ? MPI_Issend : MPI_Isend)(large, i == 1 ? COUNT(large) : 1, MPI_INT, right, 3, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    REQUIRE(flag || i == 0);
    MPI_Sendrecv_replace(&flag, 1, MPI_INT, right, 4, left, 4, WORLD, MPI_STATUS_IGNORE);
    if (!flag) MPI_Recv(large, 1, MPI_INT, left, 3, WORLD, MPI_STATUS_IGNORE);
    MPI_Iprobe(left, 3, WORLD, &flag, MPI_STATUS_IGNORE);
    REQUIRE(!flag);
    MPI_Barrier(WORLD);
  }
#endif
}

static void freed_while_active(void) {
  static int out[3], plain[3], spread[5];
  MPI_Request request;
  MPI_Datatype gaps;
  MPI_Type_vector(3, 1, 2, MPI_INT, &gaps);
  MPI_Type_commit(&gaps);
  for (int i = 0; i < 3; i++) out[i] = 10 * rank + i + 1;
  MPI_Irecv(plain, 3, MPI_INT, left, 1, WORLD, &request);
  MPI_Request_free(&request);
  MPI_Irecv(spread, 1, gaps, left, 1, WORLD, &request);
  MPI_Request_free(&request);
  MPI_Type_free(&gaps);
  for (int i = 0; i < 2; i++) {
    MPI_Isend(out, 3, MPI_INT, right, 1, WORLD, &request);
    MPI_Request_free(&request);
  }
  SHOW(request == MPI_REQUEST_NULL);
  /* A longer message, so that it ends after the two. */
  int after[64] = {0};
  MPI_Sendrecv_replace(after, 64, MPI_INT, right, 1, left, 1, WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  say_ints("plain", plain, 3);
  say_ints("spread", spread, 5);
}

static int query(void *state, MPI_Status *status) {
  status->MPI_SOURCE = 2;
  status->MPI_TAG = *(int *)state;
  MPI_Status_set_elements(status, MPI_DOUBLE, 5);
  MPI_Status_set_cancelled(status, *(int *)state < 0);
  say("query");
  return MPI_SUCCESS;
}

static int release(void *state) {
  say("free %d", *(int *)state);
  return MPI_SUCCESS;
}

static int cancel(void *state, int is_complete) {
  say("cancel, complete %d", is_complete);
  *(int *)state = -7;
  return MPI_SUCCESS;
}

static void generalized(void) {
  MPI_Request requests[2], copy;
  MPI_Status statuses[2];
  int state = 11, flag, index, value;
  MPI_Grequest_start(query, release, cancel, &state, requests);
  MPI_Test(requests, &flag, statuses);
  SHOW(flag);
  MPI_Request_get_status(requests[0], &flag, statuses);
  SHOW(flag);
  MPI_Irecv(&value, 1, MPI_INT, left, 1, WORLD, &requests[1]);
  MPI_Send(&rank, 1, MPI_INT, right, 1, WORLD);
  MPI_Waitany(2, requests, &index, statuses);
  SHOW(index);
  MPI_Testany(2, requests, &index, &flag, statuses);
  SHOW(flag);
  MPI_Grequest_complete(requests[0]);
  MPI_Request_get_status(requests[0], &flag, statuses);
  say_status("get_status", statuses, MPI_DOUBLE);
  MPI_Waitall(2, requests, statuses);
  say_status("waitall", statuses, MPI_INT);
  MPI_Grequest_start(query, release, cancel, &state, requests);
  MPI_Cancel(requests);
  MPI_Grequest_complete(requests[0]);
  MPI_Cancel(requests);
  MPI_Wait(requests, statuses);
  say_status("cancelled", statuses, MPI_DOUBLE);
  MPI_Grequest_start(query, release, cancel, &state, requests);
  copy = requests[0];
  MPI_Request_free(requests);
  MPI_Grequest_complete(copy);
}

int main(void) {
  start();
  left = (rank + size - 1) % size;
  right = (rank + 1) % size;
  null_and_inactive();
  one_of_several();
  persistent();
  cancelling();
  MPI_Barrier(WORLD);
  freed_while_active();
  generalized();
  return finish();
}
