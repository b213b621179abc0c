// Sends, receives and packing.

#define SEND_PARAMETERS const void *data, Count count, MPI_Datatype type, int to, int tag, MPI_Comm comm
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

WRAP(Buffer_detach, void *buffer, Count *size) { RECORD(Buffer_detach, (buffer, size), note_buffer_flush()); }

#define RECEIVE_PARAMETERS void *data, Count count, MPI_Datatype type, int from, int tag, MPI_Comm comm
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

WRAP(Sendrecv, const void *sent, Count sent_count, MPI_Datatype sent_type, int to, int sent_tag, RECEIVE_PARAMETERS,
     MPI_Status *status) {
  NEED_STATUS(status);
  RECORD_ON(Sendrecv, (sent, sent_count, sent_type, to, sent_tag, data, count, type, from, tag, comm, status),
            note_sendrecv(side_of(on, to, sent_tag, sent_count, sent_type, STANDARD), RECEIVED, status));
}

WRAP(Sendrecv_replace, void *data, Count count, MPI_Datatype type, int to, int sent_tag, int from, int tag,
     MPI_Comm comm, MPI_Status *status) {
  NEED_STATUS(status);
  RECORD_ON(Sendrecv_replace, (data, count, type, to, sent_tag, from, tag, comm, status),
            note_sendrecv(side_of(on, to, sent_tag, count, type, STANDARD), RECEIVED, status));
}

#if HAS_MPI_4
WRAP(Isendrecv, const void *sent, Count sent_count, MPI_Datatype sent_type, int to, int sent_tag, RECEIVE_PARAMETERS,
     MPI_Request *handle) {
  RECORD_ON(Isendrecv, (sent, sent_count, sent_type, to, sent_tag, data, count, type, from, tag, comm, handle),
            note_isendrecv(side_of(on, to, sent_tag, sent_count, sent_type, STANDARD), RECEIVED, handle));
}

WRAP(Isendrecv_replace, void *data, Count count, MPI_Datatype type, int to, int sent_tag, int from, int tag,
     MPI_Comm comm, MPI_Request *handle) {
  RECORD_ON(Isendrecv_replace, (data, count, type, to, sent_tag, from, tag, comm, handle),
            note_isendrecv(side_of(on, to, sent_tag, count, type, STANDARD), RECEIVED, handle));
}
#endif

WRAP(Mrecv, void *data, Count count, MPI_Datatype type, MPI_Message *message, MPI_Status *status) {
  int number = take_message(message);
  RECORD(Mrecv, (data, count, type, message, status), note_matched_receive(number, count, type, NULL));
}

WRAP(Imrecv, void *data, Count count, MPI_Datatype type, MPI_Message *message, MPI_Request *handle) {
  int number = take_message(message);
  RECORD(Imrecv, (data, count, type, message, handle), note_matched_receive(number, count, type, handle));
}

WRAP(Pack, const void *data, Count count, MPI_Datatype type, void *packed, Count size, Count *position, MPI_Comm comm) {
  RECORD(Pack, (data, count, type, packed, size, position, comm), note_packing("pack", count, type));
}

WRAP(Unpack, const void *packed, Count size, Count *position, void *data, Count count, MPI_Datatype type,
     MPI_Comm comm) {
  RECORD(Unpack, (packed, size, position, data, count, type, comm), note_packing("unpack", count, type));
}
