// Collectives, blocking and not. Arguments that MPI ignores on a rank may hold anything there, and are never read.

typedef struct {
  Line line;
  MPI_Comm comm;
  int rank, peers;
  // Whether this rank holds the blocks of all, and whether it has one of its own.
  bool is_root, has_block;
} Collective;

// The blocks of a buffer. Without `counts` each has `count` items, and without `types` each is of `type`.
typedef struct {
  int count;
  const int *counts;
  MPI_Datatype type;
  const MPI_Datatype *types;
  bool is_in_place;
} Blocks;

#define EQUAL(data, n, of) ((Blocks){.count = n, .type = of, .is_in_place = data == MPI_IN_PLACE})
#define VARIED(data, ns, of) ((Blocks){.counts = ns, .type = of, .is_in_place = data == MPI_IN_PLACE})
#define MIXED(data, ns, ofs) ((Blocks){.counts = ns, .types = ofs, .is_in_place = data == MPI_IN_PLACE})

static int count_at(Blocks blocks, int i) { return blocks.counts ? blocks.counts[i] : blocks.count; }

static void open_collective(Collective *c, const char *action, int on, MPI_Comm comm, const MPI_Request *handle) {
  c->comm = comm;
  c->rank = rank_in(comm);
  if (is_inter(comm)) PMPI_Comm_remote_size(comm, &c->peers);
  else c->peers = ranks_in(comm);
  open_call(&c->line, action);
  put(&c->line, on);
  if (handle) put(&c->line, activate(add_request(handle)));
}

static void put_root(Collective *c, int root) {
  c->is_root = root == (is_inter(c->comm) ? MPI_ROOT : c->rank);
  c->has_block = root != MPI_ROOT && root != MPI_PROC_NULL;
  put(&c->line, root == MPI_ROOT ? ROOT_PEER : peer_of(root));
}

static void put_no_buffer(Collective *c) { put_ints(&c->line, 2, (int[]){NONE, NONE}); }

static void put_commutes(Collective *c, MPI_Op op) {
  int commutes;
  PMPI_Op_commutative(op, &commutes);
  put(&c->line, commutes != 0);
}

static void put_list(Collective *c, int n, Blocks blocks) {
  put(&c->line, n);
  put(&c->line, n == 0 ? 0 : blocks.types ? NONE : type_number(blocks.type));
  for (int i = 0; i < n; i++) put(&c->line, count_at(blocks, i));
  for (int i = 0; blocks.types && i < n; i++) put(&c->line, blocks.counts[i] ? type_number(blocks.types[i]) : 0);
}

// The blocks of all peers: a LIST in the v and w forms, and else one BUFFER.
static void put_all(Collective *c, Blocks all) {
  if (all.counts) put_list(c, c->peers, all);
  else put_buffer(&c->line, (long long)all.count * c->peers, all.type);
}

static void put_own(Collective *c, Blocks own, Blocks all) {
  if (own.is_in_place) put_buffer(&c->line, count_at(all, c->rank), all.type);
  else put_buffer(&c->line, own.count, own.type);
}

static void put_own_if_any(Collective *c, Blocks own, Blocks all) {
  if (c->has_block) put_own(c, own, all);
  else put_no_buffer(c);
}

static void put_all_at_root(Collective *c, Blocks all, bool is_list) {
  if (c->is_root) put_all(c, all);
  else if (is_list) put_list(c, 0, all);
  else put_no_buffer(c);
}

static void put_bcast(Collective *c, int root, int count, MPI_Datatype type) {
  put_root(c, root);
  if (root == MPI_PROC_NULL) put_buffer(&c->line, 0, MPI_BYTE);
  else put_buffer(&c->line, count, type);
}

static void put_reduce(Collective *c, int root, MPI_Op op, int count, MPI_Datatype type) {
  put_root(c, root);
  if (root == MPI_PROC_NULL) op = MPI_SUM, count = 0, type = MPI_BYTE;
  put_commutes(c, op);
  put_buffer(&c->line, count, type);
  if (c->is_root) put_buffer(&c->line, count, type);
  else put_no_buffer(c);
}

static void put_rootless(Collective *c, MPI_Op op, int count, MPI_Datatype type) {
  put_commutes(c, op);
  put_buffer(&c->line, count, type);
  put_buffer(&c->line, count, type);
}

static void put_reduce_scatter(Collective *c, MPI_Op op, Blocks parts) {
  int n = ranks_in(c->comm);
  long long total = 0;
  for (int i = 0; i < n; i++) total += count_at(parts, i);
  put_commutes(c, op);
  put_buffer(&c->line, total, parts.type);
  put_buffer(&c->line, count_at(parts, c->rank), parts.type);
  for (int i = 0; i < n; i++) put(&c->line, count_at(parts, i));
}

static void put_gather(Collective *c, int root, Blocks own, Blocks all, bool is_list) {
  put_root(c, root);
  put_own_if_any(c, own, all);
  put_all_at_root(c, all, is_list);
}

static void put_scatter(Collective *c, int root, Blocks all, Blocks own, bool is_list) {
  put_root(c, root);
  put_all_at_root(c, all, is_list);
  put_own_if_any(c, own, all);
}

static void put_allgather(Collective *c, Blocks own, Blocks all) {
  put_own(c, own, all);
  put_all(c, all);
}

static void put_alltoall(Collective *c, Blocks outgoing, Blocks incoming) {
  put_all(c, outgoing.is_in_place ? incoming : outgoing);
  put_all(c, incoming);
}

static void put_neighbor_allgather(Collective *c, Blocks own, Blocks incoming) {
  put_buffer(&c->line, own.count, own.type);
  put_list(c, degrees_of(c->comm).sources, incoming);
}

static void put_neighbor_alltoall(Collective *c, Blocks outgoing, Blocks incoming) {
  Degrees degrees = degrees_of(c->comm);
  put_list(c, degrees.destinations, outgoing);
  put_list(c, degrees.sources, incoming);
}

#define NOTE_COLLECTIVE(action, handle, fields)   \
  {                                               \
    Collective collective, *c = &collective;      \
    open_collective(c, action, on, comm, handle); \
    fields;                                       \
    close_line(&c->line);                         \
  }

// Both forms of a collective. `fields` writes what follows the communicator and the request to `c`.
#define COLLECTIVE(blocking, immediate, action, parameters, arguments, fields)                     \
  WRAP(blocking, SPREAD parameters) {                                                              \
    RECORD_ON(blocking, arguments, NOTE_COLLECTIVE(action, NULL, fields));                         \
  }                                                                                                \
  WRAP(immediate, SPREAD parameters, MPI_Request *handle) {                                        \
    RECORD_ON(immediate, (SPREAD arguments, handle), NOTE_COLLECTIVE("i" action, handle, fields)); \
  }

// Each way to give a buffer: its parameters, the same as arguments, and its Blocks.
#define OUT const void *out, int out_count, MPI_Datatype out_type
#define OUT_ARGUMENTS out, out_count, out_type
#define OUT_BLOCKS EQUAL(out, out_count, out_type)
#define IN void *in, int in_count, MPI_Datatype in_type
#define IN_ARGUMENTS in, in_count, in_type
#define IN_BLOCKS EQUAL(in, in_count, in_type)
#define OUT_V const void *out, const int out_counts[], const int out_places[], MPI_Datatype out_type
#define OUT_V_ARGUMENTS out, out_counts, out_places, out_type
#define OUT_V_BLOCKS VARIED(out, out_counts, out_type)
#define IN_V void *in, const int in_counts[], const int in_places[], MPI_Datatype in_type
#define IN_V_ARGUMENTS in, in_counts, in_places, in_type
#define IN_V_BLOCKS VARIED(in, in_counts, in_type)
#define BOTH_W(Place)                                                                                  \
  const void *out, const int out_counts[], const Place out_places[], const MPI_Datatype out_types[], \
      void *in, const int in_counts[], const Place in_places[], const MPI_Datatype in_types[]
#define BOTH_W_ARGUMENTS out, out_counts, out_places, out_types, in, in_counts, in_places, in_types
#define BOTH_W_BLOCKS MIXED(out, out_counts, out_types), MIXED(in, in_counts, in_types)
#define REDUCED const void *out, void *in, int count, MPI_Datatype type, MPI_Op op
#define REDUCED_ARGUMENTS out, in, count, type, op

COLLECTIVE(Barrier, Ibarrier, "barrier", (MPI_Comm comm), (comm), (void)c)
COLLECTIVE(Bcast, Ibcast, "bcast", (void *data, int count, MPI_Datatype type, int root, MPI_Comm comm),
           (data, count, type, root, comm), put_bcast(c, root, count, type))

COLLECTIVE(Reduce, Ireduce, "reduce", (REDUCED, int root, MPI_Comm comm), (REDUCED_ARGUMENTS, root, comm),
           put_reduce(c, root, op, count, type))
COLLECTIVE(Allreduce, Iallreduce, "allreduce", (REDUCED, MPI_Comm comm), (REDUCED_ARGUMENTS, comm),
           put_rootless(c, op, count, type))
COLLECTIVE(Scan, Iscan, "scan", (REDUCED, MPI_Comm comm), (REDUCED_ARGUMENTS, comm), put_rootless(c, op, count, type))
COLLECTIVE(Exscan, Iexscan, "exscan", (REDUCED, MPI_Comm comm), (REDUCED_ARGUMENTS, comm),
           put_rootless(c, op, count, type))
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, "reduce_scatter", (REDUCED, MPI_Comm comm),
           (REDUCED_ARGUMENTS, comm), put_reduce_scatter(c, op, EQUAL(in, count, type)))
COLLECTIVE(Reduce_scatter, Ireduce_scatter, "reduce_scatter",
           (const void *out, void *in, const int counts[], MPI_Datatype type, MPI_Op op, MPI_Comm comm),
           (out, in, counts, type, op, comm), put_reduce_scatter(c, op, VARIED(in, counts, type)))

COLLECTIVE(Gather, Igather, "gather", (OUT, IN, int root, MPI_Comm comm), (OUT_ARGUMENTS, IN_ARGUMENTS, root, comm),
           put_gather(c, root, OUT_BLOCKS, IN_BLOCKS, false))
COLLECTIVE(Gatherv, Igatherv, "gatherv", (OUT, IN_V, int root, MPI_Comm comm),
           (OUT_ARGUMENTS, IN_V_ARGUMENTS, root, comm), put_gather(c, root, OUT_BLOCKS, IN_V_BLOCKS, true))
COLLECTIVE(Scatter, Iscatter, "scatter", (OUT, IN, int root, MPI_Comm comm), (OUT_ARGUMENTS, IN_ARGUMENTS, root, comm),
           put_scatter(c, root, OUT_BLOCKS, IN_BLOCKS, false))
COLLECTIVE(Scatterv, Iscatterv, "scatterv", (OUT_V, IN, int root, MPI_Comm comm),
           (OUT_V_ARGUMENTS, IN_ARGUMENTS, root, comm), put_scatter(c, root, OUT_V_BLOCKS, IN_BLOCKS, true))

COLLECTIVE(Allgather, Iallgather, "allgather", (OUT, IN, MPI_Comm comm), (OUT_ARGUMENTS, IN_ARGUMENTS, comm),
           put_allgather(c, OUT_BLOCKS, IN_BLOCKS))
COLLECTIVE(Allgatherv, Iallgatherv, "allgatherv", (OUT, IN_V, MPI_Comm comm), (OUT_ARGUMENTS, IN_V_ARGUMENTS, comm),
           put_allgather(c, OUT_BLOCKS, IN_V_BLOCKS))
COLLECTIVE(Alltoall, Ialltoall, "alltoall", (OUT, IN, MPI_Comm comm), (OUT_ARGUMENTS, IN_ARGUMENTS, comm),
           put_alltoall(c, OUT_BLOCKS, IN_BLOCKS))
COLLECTIVE(Alltoallv, Ialltoallv, "alltoallv", (OUT_V, IN_V, MPI_Comm comm), (OUT_V_ARGUMENTS, IN_V_ARGUMENTS, comm),
           put_alltoall(c, OUT_V_BLOCKS, IN_V_BLOCKS))
COLLECTIVE(Alltoallw, Ialltoallw, "alltoallv", (BOTH_W(int), MPI_Comm comm), (BOTH_W_ARGUMENTS, comm),
           put_alltoall(c, BOTH_W_BLOCKS))

COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, "neighbor_allgather", (OUT, IN, MPI_Comm comm),
           (OUT_ARGUMENTS, IN_ARGUMENTS, comm), put_neighbor_allgather(c, OUT_BLOCKS, IN_BLOCKS))
COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, "neighbor_allgatherv", (OUT, IN_V, MPI_Comm comm),
           (OUT_ARGUMENTS, IN_V_ARGUMENTS, comm), put_neighbor_allgather(c, OUT_BLOCKS, IN_V_BLOCKS))
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, "neighbor_alltoall", (OUT, IN, MPI_Comm comm),
           (OUT_ARGUMENTS, IN_ARGUMENTS, comm), put_neighbor_alltoall(c, OUT_BLOCKS, IN_BLOCKS))
COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, "neighbor_alltoallv", (OUT_V, IN_V, MPI_Comm comm),
           (OUT_V_ARGUMENTS, IN_V_ARGUMENTS, comm), put_neighbor_alltoall(c, OUT_V_BLOCKS, IN_V_BLOCKS))
COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, "neighbor_alltoallv", (BOTH_W(MPI_Aint), MPI_Comm comm),
           (BOTH_W_ARGUMENTS, comm), put_neighbor_alltoall(c, BOTH_W_BLOCKS))
