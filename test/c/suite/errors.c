/* Error handlers, classes and strings, and the errors that bad arguments raise. */
#include "check.h"

#define WORLD MPI_COMM_WORLD
#define INTS(...) ((int[]){__VA_ARGS__})
/* For a call on which MPICH crashes, or that it lets pass or gives another class. */
#ifdef MPICH
#define FAILS(class, call) (void)sizeof(call)
#else
#define FAILS(class, call) REQUIRE(strcmp(class_name(call), #class) == 0)
#endif
static int out[8], in[8], value, flag;
static MPI_Status status;
static MPI_Request request;
static MPI_Comm comm;
static MPI_Datatype type;
static MPI_Group group;

static void messages(void) {
  TRY(MPI_Send(out, 1, MPI_INT, 4, 0, WORLD));
  TRY(MPI_Send(out, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD));
  TRY(MPI_Send(out, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD));
  TRY(MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, -9, WORLD));
  TRY(MPI_Send(out, -1, MPI_INT, 0, 0, WORLD));
  TRY(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD));
  TRY(MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 0, WORLD));
  TRY(MPI_Send(out, 1, MPI_INT, 0, 0, MPI_COMM_NULL));
  TRY(MPI_Bsend(out, 1, MPI_INT, 0, 0, WORLD));
  TRY(MPI_Isend(out, 1, MPI_INT, 0, 0, WORLD, NULL));
  TRY(MPI_Ssend_init(out, 1, MPI_INT, 9, 0, WORLD, &request));
  TRY(MPI_Recv(in, 1, MPI_INT, -9, 0, WORLD, &status));
  TRY(MPI_Recv(in, 1, MPI_INT, 0, -9, WORLD, &status));
  TRY(MPI_Irecv(in, 1, MPI_INT, 4, 0, WORLD, &request));
  TRY(MPI_Recv_init(in, -1, MPI_INT, 0, 0, WORLD, &request));
  TRY(MPI_Sendrecv(out, 1, MPI_INT, 0, 0, in, 1, MPI_INT, 4, 0, WORLD, &status));
  TRY(MPI_Probe(4, 0, WORLD, &status));
  TRY(MPI_Iprobe(0, -9, WORLD, &flag, &status));
  TRY(MPI_Iprobe(0, 0, WORLD, NULL, &status));
  TRY(MPI_Buffer_attach(out, -1));
  request = MPI_REQUEST_NULL;
  TRY(MPI_Start(&request));
  TRY(MPI_Request_free(&request));
  TRY(MPI_Cancel(&request));
  TRY(MPI_Wait(NULL, &status));
  TRY(MPI_Test(&request, NULL, &status));
  TRY(MPI_Waitall(-1, &request, &status));
  MPI_Recv_init(in, 1, MPI_INT, 0, 9, WORLD, &request);
  MPI_Start(&request);
  TRY(MPI_Start(&request));
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Request_free(&request);
  MPI_Ibarrier(WORLD, &request);
  TRY(MPI_Start(&request));
  FAILS(MPI_ERR_REQUEST, MPI_Cancel(&request));
  FAILS(MPI_ERR_REQUEST, MPI_Request_free(&request));
  MPI_Wait(&request, &status);
}

static void truncation(void) {
  MPI_Request requests[3];
  MPI_Status statuses[3];
  MPI_Message message;
  for (int tag = 0; tag < 6; tag++) MPI_Send(INTS(1, 2, 3, 4), 4, MPI_INT, rank ^ 1, tag, WORLD);
  TRY(MPI_Recv(in, 2, MPI_INT, rank ^ 1, 0, WORLD, &status));
  say("from %d, tag %d, beyond %d", status.MPI_SOURCE, status.MPI_TAG, in[2]);
  MPI_Irecv(in, 0, MPI_INT, rank ^ 1, 1, WORLD, &request);
  TRY(MPI_Wait(&request, &status));
  SHOW(request == MPI_REQUEST_NULL);
  MPI_Irecv(in, 4, MPI_INT, rank ^ 1, 2, WORLD, &requests[0]);
  MPI_Irecv(in + 4, 1, MPI_INT, rank ^ 1, 3, WORLD, &requests[1]);
  TRY(MPI_Waitall(2, requests, statuses));
  for (int i = 0; i < 2; i++) TRY(statuses[i].MPI_ERROR);
  MPI_Irecv(in, 1, MPI_INT, rank ^ 1, 4, WORLD, &requests[1]);
  TRY(MPI_Waitsome(2, requests, &value, out, statuses));
  TRY(statuses[0].MPI_ERROR);
  MPI_Mprobe(rank ^ 1, 5, WORLD, &message, &status);
  TRY(MPI_Mrecv(in, 1, MPI_INT, &message, &status));
  TRY(MPI_Sendrecv(out, 2, MPI_INT, rank ^ 1, 0, in, 1, MPI_INT, rank ^ 1, 0, WORLD, &status));
}

static void collectives(void) {
  MPI_Op op = MPI_SUM;
  TRY(MPI_Barrier(MPI_COMM_NULL));
  TRY(MPI_Bcast(in, 1, MPI_INT, 4, WORLD));
  TRY(MPI_Bcast(in, 1, MPI_INT, MPI_ROOT, WORLD));
  TRY(MPI_Bcast(in, -1, MPI_INT, 0, WORLD));
  TRY(MPI_Ibcast(in, 1, MPI_DATATYPE_NULL, 0, WORLD, &request));
  TRY(MPI_Gather(out, -1, MPI_INT, in, 1, MPI_INT, 0, WORLD));
  TRY(MPI_Scatter(out, 1, MPI_INT, in, 1, MPI_INT, -7, WORLD));
  TRY(MPI_Allgather(out, 1, MPI_INT, MPI_IN_PLACE, 1, MPI_INT, WORLD));
  TRY(MPI_Allgather(in + rank, 1, MPI_INT, in, 1, MPI_DATATYPE_NULL, WORLD));
  TRY(MPI_Allgatherv(out, 1, MPI_INT, in, INTS(1, -1, 1, 1), INTS(0, 1, 2, 3), MPI_INT, WORLD));
  TRY(MPI_Alltoall(in, 1, MPI_INT, in, 1, MPI_INT, WORLD));
  TRY(MPI_Allreduce(in, in, 1, MPI_INT, MPI_SUM, WORLD));
  TRY(MPI_Allreduce(out, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD));
  TRY(MPI_Allreduce(out, in, 1, MPI_INT, MPI_OP_NULL, WORLD));
  TRY(MPI_Allreduce(out, in, 1, MPI_INT, MPI_REPLACE, WORLD));
  TRY(MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_BAND, WORLD));
  TRY(MPI_Allreduce(out, in, 1, MPI_INT, MPI_MAXLOC, WORLD));
  TRY(MPI_Reduce(out, in, 1, MPI_C_FLOAT_COMPLEX, MPI_MAX, 0, WORLD));
  TRY(MPI_Scan(out, in, 1, MPI_BYTE, MPI_SUM, WORLD));
  FAILS(MPI_ERR_COUNT, MPI_Reduce_scatter_block(out, in, -1, MPI_INT, MPI_SUM, WORLD));
  TRY(MPI_Reduce_local(MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM));
  TRY(MPI_Op_free(&op));
  FAILS(MPI_ERR_TOPOLOGY, MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, WORLD));
  TRY(MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, WORLD));
  SHOW(value);
}

static void datatypes(void) {
  MPI_Aint address;
  TRY(MPI_Type_contiguous(-1, MPI_INT, &type));
  TRY(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &type));
  TRY(MPI_Type_contiguous(1, MPI_INT, NULL));
  TRY(MPI_Type_vector(1, -1, 1, MPI_INT, &type));
  TRY(MPI_Type_indexed(1, INTS(-1), INTS(0), MPI_INT, &type));
  FAILS(MPI_ERR_ARG, MPI_Type_create_subarray(1, INTS(4), INTS(3), INTS(2), MPI_ORDER_C, MPI_INT, &type));
  TRY(MPI_Type_create_subarray(1, INTS(4), INTS(1), INTS(0), -5, MPI_INT, &type));
  TRY(MPI_Type_size(MPI_DATATYPE_NULL, &value));
  FAILS(MPI_ERR_TYPE, MPI_Type_get_contents(MPI_INT, 1, 1, 1, in, &address, &type));
  TRY(MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &type));
  type = MPI_INT;
  TRY(MPI_Type_free(&type));
  TRY(MPI_Type_commit(&type));
  MPI_Type_contiguous(2, MPI_INT, &type);
  TRY(MPI_Send(out, 1, type, 0, 0, WORLD));
  TRY(MPI_Pack(out, 1, type, in, sizeof in, INTS(0), WORLD));
  MPI_Type_free(&type);
  TRY(MPI_Type_free(&type));
  TRY(MPI_Pack_size(-1, MPI_INT, WORLD, &value));
  FAILS(MPI_ERR_TRUNCATE, MPI_Pack(out, 2, MPI_INT, in, 7, INTS(0), WORLD));
  FAILS(MPI_ERR_TRUNCATE, MPI_Unpack(out, 7, INTS(0), in, 2, MPI_INT, WORLD));
}

static void communicators(void) {
  MPI_Group world;
  MPI_Comm grid, half, inter;
  MPI_Comm_group(WORLD, &world);
  TRY(MPI_Group_size(MPI_GROUP_NULL, &value));
  TRY(MPI_Group_incl(world, 1, INTS(4), &group));
  TRY(MPI_Group_incl(world, -1, INTS(0), &group));
  FAILS(MPI_ERR_RANK, MPI_Group_excl(world, 2, INTS(1, 1), &group));
  TRY(MPI_Group_range_incl(world, 1, (int[][3]){{0, 3, 0}}, &group));
  TRY(MPI_Group_range_incl(world, 1, (int[][3]){{0, 4, 1}}, &group));
  TRY(MPI_Group_translate_ranks(world, 1, INTS(4), world, in));
  TRY(MPI_Comm_rank(MPI_COMM_NULL, &value));
  TRY(MPI_Comm_size(WORLD, NULL));
  TRY(MPI_Comm_dup(WORLD, NULL));
  TRY(MPI_Comm_create(WORLD, MPI_GROUP_NULL, &comm));
  TRY(MPI_Comm_create_group(WORLD, world, -9, &comm));
  FAILS(MPI_ERR_COMM, MPI_Comm_remote_size(WORLD, &value));
  FAILS(MPI_ERR_COMM, MPI_Intercomm_merge(WORLD, 0, &comm));
  TRY(MPI_Intercomm_create(WORLD, 4, WORLD, 0, 0, &comm));
  comm = WORLD;
  TRY(MPI_Comm_free(&comm));
  TRY(MPI_Cartdim_get(WORLD, &value));
  TRY(MPI_Graphdims_get(WORLD, &value, &flag));
  TRY(MPI_Dist_graph_neighbors_count(WORLD, in, in + 1, in + 2));
  TRY(MPI_Dims_create(7, 2, INTS(2, 0)));
  TRY(MPI_Dims_create(4, 2, INTS(-1, 0)));
  TRY(MPI_Cart_create(WORLD, 1, INTS(5), INTS(0), 0, &comm));
  TRY(MPI_Graph_create(WORLD, 2, INTS(1, 2), INTS(1, 7), 0, &comm));
  MPI_Cart_create(WORLD, 1, INTS(4), INTS(0), 0, &grid);
  TRY(MPI_Cart_rank(grid, INTS(4), &value));
  TRY(MPI_Cart_coords(grid, 4, 1, in));
  TRY(MPI_Cart_shift(grid, 1, 1, in, in + 1));
  MPI_Comm_split(WORLD, rank % 2, 0, &half);
  TRY(MPI_Comm_create(half, world, &comm));
  MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 0, &inter);
  TRY(MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, inter));
  TRY(MPI_Allreduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, inter));
  TRY(MPI_Send(out, 1, MPI_INT, 2, 0, inter));
  FAILS(MPI_ERR_COMM, MPI_Cart_create(inter, 1, INTS(2), INTS(0), 0, &comm));
  TRY(MPI_Barrier(inter));
  MPI_Comm_free(&inter), MPI_Comm_free(&half), MPI_Comm_free(&grid), MPI_Group_free(&world);
}

static int refuse_copy(MPI_Comm old, int keyval, void *state, void *from, void *into, int *is_kept) {
  (void)old, (void)keyval, (void)state, (void)from, (void)into, (void)is_kept;
  return MPI_ERR_OTHER;
}

static int return_state(MPI_Comm old, int keyval, void *attribute, void *state) {
  (void)old, (void)keyval, (void)attribute;
  return *(int *)state;
}

static void attributes_and_info(void) {
  MPI_Comm parent;
  MPI_Info info;
  char text[2 * MPI_MAX_INFO_VAL] = "";
  void *pointer;
  int key = MPI_TAG_UB, outcome = MPI_ERR_OTHER;
  TRY(MPI_Comm_set_attr(WORLD, MPI_TAG_UB, NULL));
  TRY(MPI_Comm_delete_attr(WORLD, MPI_TAG_UB));
  TRY(MPI_Comm_free_keyval(&key));
  TRY(MPI_Comm_get_attr(WORLD, MPI_KEYVAL_INVALID, &pointer, &flag));
  MPI_Comm_create_keyval(refuse_copy, return_state, &key, &outcome);
  TRY(MPI_Type_set_attr(MPI_INT, key, NULL));
  MPI_Comm_dup(WORLD, &parent);
  MPI_Comm_set_attr(parent, key, NULL);
  TRY(MPI_Comm_dup(parent, &comm));
  SHOW(comm == MPI_COMM_NULL);
  TRY(MPI_Comm_set_attr(parent, key, NULL));
  TRY(MPI_Comm_free(&parent));
  outcome = MPI_SUCCESS;
  TRY(MPI_Comm_free(&parent));
  MPI_Comm_free_keyval(&key);
  MPI_Info_create(&info);
  memset(text, 'x', sizeof text - 1);
  TRY(MPI_Info_set(info, text, "a"));
  TRY(MPI_Info_set(info, "a", text));
  TRY(MPI_Info_set(info, "", "a"));
  TRY(MPI_Info_delete(info, "a"));
  TRY(MPI_Info_get_nthkey(info, 0, text));
  FAILS(MPI_ERR_INFO, MPI_Info_get_nkeys(MPI_INFO_NULL, &value));
  TRY(MPI_Alloc_mem(-1, MPI_INFO_NULL, &pointer));
  MPI_Info_free(&info);
}

/* The standard leaves these undefined. ranksim promises the class of the handle that was expected. */
static void stale_and_wrong_handles(void) {
  MPI_Comm_dup(WORLD, &comm);
  MPI_Type_dup(MPI_INT, &type);
  MPI_Comm_group(WORLD, &group);
  MPI_Irecv(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
  FAILS(MPI_ERR_COMM, MPI_Barrier((MPI_Comm)group));
  FAILS(MPI_ERR_TYPE, MPI_Send(out, 1, (MPI_Datatype)comm, 0, 0, WORLD));
  FAILS(MPI_ERR_OP, MPI_Allreduce(out, in, 1, MPI_INT, (MPI_Op)MPI_INT, WORLD));
  MPI_Comm old_comm = comm;
  MPI_Datatype old_type = type;
  MPI_Group old_group = group;
  MPI_Request old_request = request;
  MPI_Comm_free(&comm), MPI_Type_free(&type), MPI_Group_free(&group), MPI_Wait(&request, &status);
  FAILS(MPI_ERR_COMM, MPI_Comm_rank(old_comm, &value));
  FAILS(MPI_ERR_TYPE, MPI_Type_size(old_type, &value));
  FAILS(MPI_ERR_GROUP, MPI_Group_size(old_group, &value));
  FAILS(MPI_ERR_REQUEST, MPI_Wait(&old_request, &status));
  FAILS(MPI_ERR_REQUEST, MPI_Mrecv(in, 1, MPI_INT, (MPI_Message[]){MPI_MESSAGE_NULL}, &status));
  FAILS(MPI_ERR_ARG, MPI_Error_class(-5, &value));
  FAILS(MPI_ERR_BUFFER, MPI_Send(out, 1 << 28, MPI_INT, 0, 0, WORLD));
}

static void report(MPI_Comm *culprit, int *code, ...) {
  int sum;
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, *culprit);
  say("handler: %s, on the world %d, sum %d", class_name(*code), *culprit == WORLD, sum);
}

static void handlers(void) {
  MPI_Errhandler handler, found;
  MPI_Comm child;
  MPI_Comm_create_errhandler(report, &handler);
  MPI_Comm_dup(WORLD, &comm);
  MPI_Errhandler_get(comm, &found);
  SHOW(found == MPI_ERRORS_RETURN);
  TRY(MPI_Errhandler_free(&found));
  MPI_Errhandler_set(comm, handler);
  MPI_Comm_split(comm, rank / 2, 0, &child);
  MPI_Comm_get_errhandler(child, &found);
  SHOW(found == handler);
  MPI_Errhandler_free(&handler);
  TRY(MPI_Send(out, 1, MPI_INT, 2, 0, child));
  TRY(MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER));
  MPI_Comm_set_errhandler(WORLD, found);
  MPI_Errhandler_free(&found);
  TRY(MPI_Type_contiguous(-1, MPI_INT, &type));
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  TRY(MPI_Comm_set_errhandler(WORLD, MPI_ERRHANDLER_NULL));
#ifndef MPICH /* It raises a request's error on the world. The communicator's handler applies. */
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_set_errhandler(child, MPI_ERRORS_RETURN);
  MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, child, &request);
  MPI_Send(out, 2, MPI_INT, 1 - rank % 2, 0, child);
  FAILS(MPI_ERR_TRUNCATE, MPI_Wait(&request, &status));
#endif
  MPI_Comm_free(&child);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_free(&comm);
}

static void classes(void) {
  char text[MPI_MAX_ERROR_STRING];
  int class, code, length, *last;
  for (code = MPI_SUCCESS; code <= MPI_ERR_RMA_SYNC; code++) {
    MPI_Error_class(code, &class);
    MPI_Error_string(code, text, &length);
    REQUIRE(class == code && length == (int)strlen(text) && strchr(text, ' '));
  }
  MPI_Add_error_class(&class);
  MPI_Add_error_code(class, &code);
  MPI_Error_class(code, &value);
  MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &last, &flag);
  SHOW(value == class && code != class && class > MPI_ERR_LASTCODE && *last >= class);
  MPI_Error_string(code, text, &length);
  say("unset '%s' %d", text, length);
  MPI_Add_error_string(code, "first");
  MPI_Add_error_string(code, "out of cheese");
  MPI_Error_string(code, text, &length);
  say("set '%s' %d", text, length);
}

int main(void) {
  MPI_Errhandler handler;
  start();
  MPI_Comm_get_errhandler(WORLD, &handler);
  SHOW(handler == MPI_ERRORS_ARE_FATAL);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  messages();
  truncation();
  collectives();
  datatypes();
  communicators();
  attributes_and_info();
  stale_and_wrong_handles();
  handlers();
  classes();
  return finish();
}
