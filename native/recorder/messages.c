// Sends, receives and probes.

// Room for " source tag", which an irecv learns only when it completes.
static const char MATCH_BLANK[] = "                      ";

static Map messages;
static Pool message_numbers;

// A wildcard's match is in the status, so there has to be one.
#define NEED_STATUS(status) \
  MPI_Status own_status;    \
  if (status == MPI_STATUS_IGNORE) status = &own_status

static int peer_of(int rank) { return rank == MPI_ANY_SOURCE ? ANY : rank == MPI_PROC_NULL ? NULL_PEER : rank; }

static int tag_of(int tag) { return tag == MPI_ANY_TAG ? ANY : tag; }

static Side side_of(int on, int rank, int tag, int count, MPI_Datatype type, int mode) {
  return (Side){on, peer_of(rank), tag_of(tag), count, type_number(type), mode};
}

static bool is_wildcard(Side side) { return side.peer == ANY || (side.tag == ANY && side.peer != NULL_PEER); }

static void put_side(Line *line, Side side) { put_ints(line, 4, (int[]){side.peer, side.tag, side.count, side.type}); }

static void put_match(Line *line, Side side, const MPI_Status *status) {
  if (is_wildcard(side)) put_ints(line, 2, (int[]){status->MPI_SOURCE, status->MPI_TAG});
}

static void note_blocking(Side side, const MPI_Status *status) {
  Line line;
  open_call(&line, side.mode == RECEIVE ? "recv" : "send");
  put(&line, side.on);
  put_side(&line, side);
  if (side.mode == RECEIVE) put_match(&line, side, status);
  else put(&line, side.mode);
  close_line(&line);
}

static void note_start(Request *request, Side side) {
  Line line;
  request->side = side;
  open_call(&line, side.mode == RECEIVE ? "irecv" : "isend");
  put(&line, side.on);
  put(&line, activate(request));
  if (side.mode != RECEIVE) {
    put_side(&line, side);
    put(&line, side.mode);
    close_line(&line);
    return;
  }
  // If it is cancelled, "-2" has to fit where the source is.
  size_t source_at = line.length + 1;
  if (side.peer >= 0 && side.peer < 10) put_bytes(&line, " ", 1);
  put_side(&line, side);
  size_t match_at = line.length;
  if (is_wildcard(side)) put_bytes(&line, MATCH_BLANK, sizeof MATCH_BLANK - 1);
  off_t start = close_line(&line);
  request->source_at = start + source_at;
  if (is_wildcard(side)) request->match_at = start + match_at;
}

// The request outlives its datatype's handle, and so has a number for the type to itself.
static void note_persistent(const MPI_Request *handle, Side side, MPI_Datatype type) {
  Request *request = add_request(handle);
  request->is_persistent = true;
  request->side = side;
  if (side.type != 0) request->side.type = describe_type(type);
}

#define SEND_PARAMETERS const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm
#define SENT(mode) side_of(on, to, tag, count, type, mode)
#define SENDS(blocking, immediate, mode)                                                                           \
  WRAP(blocking, SEND_PARAMETERS) {                                                                                \
    RECORD_ON(blocking, (data, count, type, to, tag, comm), note_blocking(SENT(mode), NULL));                      \
  }                                                                                                                \
  WRAP(immediate, SEND_PARAMETERS, MPI_Request *handle) {                                                          \
    RECORD_ON(immediate, (data, count, type, to, tag, comm, handle), note_start(add_request(handle), SENT(mode))); \
  }                                                                                                                \
  WRAP(blocking##_init, SEND_PARAMETERS, MPI_Request *handle) {                                                    \
    RECORD_ON(blocking##_init, (data, count, type, to, tag, comm, handle),                                         \
              note_persistent(handle, SENT(mode), type));                                                          \
  }

SENDS(Send, Isend, STANDARD)
SENDS(Ssend, Issend, SYNCHRONOUS)
SENDS(Bsend, Ibsend, BUFFERED)
SENDS(Rsend, Irsend, READY)

#define RECEIVE_PARAMETERS void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm
#define RECEIVED side_of(on, from, tag, count, type, RECEIVE)

WRAP(Recv, RECEIVE_PARAMETERS, MPI_Status *status) {
  NEED_STATUS(status);
  RECORD_ON(Recv, (data, count, type, from, tag, comm, status), note_blocking(RECEIVED, status));
}

WRAP(Irecv, RECEIVE_PARAMETERS, MPI_Request *handle) {
  RECORD_ON(Irecv, (data, count, type, from, tag, comm, handle), note_start(add_request(handle), RECEIVED));
}

WRAP(Recv_init, RECEIVE_PARAMETERS, MPI_Request *handle) {
  RECORD_ON(Recv_init, (data, count, type, from, tag, comm, handle), note_persistent(handle, RECEIVED, type));
}

static Request *claim_request(const MPI_Request *handle) {
  Request *request;
  claim_requests(1, handle, &request);
  return request;
}

// Open MPI may replace a persistent request's handle as it starts.
static void note_restart(Request *request, const MPI_Request *handle) {
  if (!request) {
    caveat("of the started requests were made by a call that was not recorded, and are left out");
    return;
  }
  if (request->key.handle != (uintptr_t)*handle) {
    Request *renamed = add_request(handle);
    renamed->is_persistent = true;
    renamed->side = request->side;
    request->is_persistent = false;
    remove_request(request);
    request = renamed;
  }
  note_start(request, request->side);
}

static int finish_starts(int result, int count, const MPI_Request *handles, Request **found) {
  bool has_started = resume(result);
  for (int i = 0; i < count; i++) {
    if (found[i]) found[i]->is_named = false;
    if (has_started) note_restart(found[i], &handles[i]);
  }
  return leave(result);
}

WRAP(Start, MPI_Request *handle) {
  if (!enter()) return REAL(Start)(handle);
  Request *request = claim_request(handle);
  return finish_starts(REAL(Start)(handle), 1, handle, &request);
}

WRAP(Startall, int count, MPI_Request handles[]) {
  if (count <= 0 || !enter()) return REAL(Startall)(count, handles);
  Request **found = ALLOCATE(Request *, count);
  claim_requests(count, handles, found);
  int result = finish_starts(REAL(Startall)(count, handles), count, handles, found);
  free(found);
  return result;
}

static void note_sendrecv(Side sent, Side received, const MPI_Status *status) {
  Line line;
  open_call(&line, "sendrecv");
  put(&line, sent.on);
  put_side(&line, sent);
  put_side(&line, received);
  put_match(&line, received, status);
  close_line(&line);
}

WRAP(Sendrecv, const void *sent, int sent_count, MPI_Datatype sent_type, int to, int sent_tag, RECEIVE_PARAMETERS,
     MPI_Status *status) {
  NEED_STATUS(status);
  RECORD_ON(Sendrecv, (sent, sent_count, sent_type, to, sent_tag, data, count, type, from, tag, comm, status),
            note_sendrecv(side_of(on, to, sent_tag, sent_count, sent_type, STANDARD), RECEIVED, status));
}

WRAP(Sendrecv_replace, void *data, int count, MPI_Datatype type, int to, int sent_tag, int from, int tag, MPI_Comm comm,
     MPI_Status *status) {
  NEED_STATUS(status);
  RECORD_ON(Sendrecv_replace, (data, count, type, to, sent_tag, from, tag, comm, status),
            note_sendrecv(side_of(on, to, sent_tag, count, type, STANDARD), RECEIVED, status));
}

static void note_probe(MPI_Comm comm, int from, int tag, const MPI_Message *message, const MPI_Status *status) {
  if (from == MPI_PROC_NULL) return;
  Side side = {.on = follow(comm), .peer = peer_of(from), .tag = tag_of(tag)};
  if (side.on == NONE) return;
  Line line;
  open_call(&line, "probe");
  put_ints(&line, 3, (int[]){side.on, side.peer, side.tag});
  put_match(&line, side, status);
  close_line(&line);
  if (!message) return;
  int number = pool_take(&message_numbers);
  map_set(&messages, KEY(*message), number);
  write_call("claim", number);
}

WRAP(Probe, int from, int tag, MPI_Comm comm, MPI_Status *status) {
  NEED_STATUS(status);
  RECORD(Probe, (from, tag, comm, status), note_probe(comm, from, tag, NULL, status));
}

WRAP(Mprobe, int from, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status) {
  NEED_STATUS(status);
  RECORD(Mprobe, (from, tag, comm, message, status), note_probe(comm, from, tag, message, status));
}

WRAP(Iprobe, int from, int tag, MPI_Comm comm, int *found, MPI_Status *status) {
  if (!enter_poll()) return REAL(Iprobe)(from, tag, comm, found, status);
  NEED_STATUS(status);
  int result = REAL(Iprobe)(from, tag, comm, found, status);
  if (resume(result) && *found) note_probe(comm, from, tag, NULL, status);
  return leave(result);
}

WRAP(Improbe, int from, int tag, MPI_Comm comm, int *found, MPI_Message *message, MPI_Status *status) {
  if (!enter_poll()) return REAL(Improbe)(from, tag, comm, found, message, status);
  NEED_STATUS(status);
  int result = REAL(Improbe)(from, tag, comm, found, message, status);
  if (resume(result) && *found) note_probe(comm, from, tag, message, status);
  return leave(result);
}

// Before the receive, after which another thread's probe may get the handle.
static int take_message(const MPI_Message *message) {
  pthread_mutex_lock(&lock);
  int number = map_take(&messages, KEY(*message), NONE);
  pthread_mutex_unlock(&lock);
  return number;
}

static void note_matched_receive(int message, int count, MPI_Datatype type, const MPI_Request *handle) {
  // It came from the null process, or its probe was counted as left out.
  if (message == NONE) return;
  Line line;
  open_call(&line, handle ? "imrecv" : "mrecv");
  put(&line, message);
  if (handle) put(&line, activate(add_request(handle)));
  put_buffer(&line, count, type);
  close_line(&line);
  pool_return(&message_numbers, message);
}

WRAP(Mrecv, void *data, int count, MPI_Datatype type, MPI_Message *message, MPI_Status *status) {
  int number = take_message(message);
  RECORD(Mrecv, (data, count, type, message, status), note_matched_receive(number, count, type, NULL));
}

WRAP(Imrecv, void *data, int count, MPI_Datatype type, MPI_Message *message, MPI_Request *handle) {
  int number = take_message(message);
  RECORD(Imrecv, (data, count, type, message, handle), note_matched_receive(number, count, type, handle));
}
