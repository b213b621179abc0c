// Sends, receives and probes.

// Room for " source tag", which an irecv learns only when it completes.
static const char MATCH_BLANK[] = "                      ";

static Map messages;
static Pool message_numbers;

// A wildcard's match is in the status, so there has to be one.
#define NEED_STATUS(status)                             \
  MPI_Status own_status;                                \
  if (status == MPI_STATUS_IGNORE) status = &own_status

static int peer_of(int rank) { return rank == MPI_ANY_SOURCE ? ANY : rank == MPI_PROC_NULL ? NULL_PEER : rank; }

static int tag_of(int tag) { return tag == MPI_ANY_TAG ? ANY : tag; }

static Side side_of(int on, int rank, int tag, MPI_Count count, MPI_Datatype type, int mode) {
  return (Side){on, peer_of(rank), tag_of(tag), count, type_number(type), mode};
}

static bool is_wildcard(Side side) { return side.peer == ANY || (side.tag == ANY && side.peer != NULL_PEER); }

static void put_side(Line *line, Side side) {
  put_longs(line, 4, (long long[]){side.peer, side.tag, side.count, side.type});
}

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

static void note_sendrecv(Side sent, Side received, const MPI_Status *status) {
  Line line;
  open_call(&line, "sendrecv");
  put(&line, sent.on);
  put_side(&line, sent);
  put_side(&line, received);
  put_match(&line, received, status);
  close_line(&line);
}

#if HAS_MPI_4
// MPICH 4.0 leaves the status of this request unset, so what a wildcard matched is not known.
static void note_isendrecv(Side sent, Side received, const MPI_Request *handle) {
  Request *request = add_request(handle);
  note_start(request, sent);
  request->send_number = request->number;
  note_start(request, received);
  request->match_at = 0;
  if (received.peer == ANY) caveat("of the calls were MPI_Isendrecv from any source, which a replay matches by itself");
}
#endif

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

static void note_buffer_flush(void) {
  Line line;
  open_call(&line, "buffer_flush");
  close_line(&line);
}

#if HAS_MPI_4_1
WRAP(Buffer_flush, void) { RECORD(Buffer_flush, (), note_buffer_flush()); }
#endif

WRAP(Probe, int from, int tag, MPI_Comm comm, MPI_Status *status) {
  NEED_STATUS(status);
  RECORD(Probe, (from, tag, comm, status), note_probe(comm, from, tag, NULL, status));
}

WRAP(Mprobe, int from, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status) {
  NEED_STATUS(status);
  RECORD(Mprobe, (from, tag, comm, message, status), note_probe(comm, from, tag, message, status));
}

WRAP(Iprobe, int from, int tag, MPI_Comm comm, int *found, MPI_Status *status) {
  if (!ENTER_POLL()) return REAL(Iprobe)(from, tag, comm, found, status);
  NEED_STATUS(status);
  int result = REAL(Iprobe)(from, tag, comm, found, status);
  if (resume(result) && *found) note_probe(comm, from, tag, NULL, status);
  return leave(result);
}

WRAP(Improbe, int from, int tag, MPI_Comm comm, int *found, MPI_Message *message, MPI_Status *status) {
  if (!ENTER_POLL()) return REAL(Improbe)(from, tag, comm, found, message, status);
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

static void note_matched_receive(int message, MPI_Count count, MPI_Datatype type, const MPI_Request *handle) {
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
