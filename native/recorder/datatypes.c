// Describes a datatype when a call first uses it.

// The names that a reader knows, by the size that it gives them. Any other predefined type is written as opaque.
static const char *const NAMES_BY_SIZE[] = {
    [0] = " LB UB ",
    [1] = " CHAR SIGNED_CHAR UNSIGNED_CHAR INT8_T UINT8_T C_BOOL CXX_BOOL PACKED CHARACTER INTEGER1 ",
    [2] = " SHORT UNSIGNED_SHORT INT16_T UINT16_T INTEGER2 ",
    [4] = " INT UNSIGNED INT32_T UINT32_T FLOAT WCHAR INTEGER INTEGER4 REAL REAL4 LOGICAL ",
    [6] = " SHORT_INT ",
    [8] = " LONG UNSIGNED_LONG LONG_LONG LONG_LONG_INT UNSIGNED_LONG_LONG INT64_T UINT64_T AINT COUNT OFFSET DOUBLE"
          " C_COMPLEX C_FLOAT_COMPLEX CXX_FLOAT_COMPLEX FLOAT_INT 2INT INTEGER8 DOUBLE_PRECISION REAL8 COMPLEX COMPLEX8"
          " 2REAL 2INTEGER ",
    [12] = " DOUBLE_INT LONG_INT ",
    [16] = " LONG_DOUBLE C_DOUBLE_COMPLEX CXX_DOUBLE_COMPLEX REAL16 DOUBLE_COMPLEX COMPLEX16 2DOUBLE_PRECISION ",
    [20] = " LONG_DOUBLE_INT ",
    [32] = " C_LONG_DOUBLE_COMPLEX CXX_LONG_DOUBLE_COMPLEX COMPLEX32 ",
};

static Map types;
static Pool type_numbers = {.next = 1};

typedef struct {
  int ints, addresses, types, combiner;
  bool has_large_counts;
} Envelope;

static Envelope envelope_of(MPI_Datatype type) {
  Envelope envelope = {0};
#if MPI_VERSION >= 4
  MPI_Count ints, addresses, counts, parts;
  PMPI_Type_get_envelope_c(type, &ints, &addresses, &counts, &parts, &envelope.combiner);
  envelope.has_large_counts = counts > 0;
  if (envelope.has_large_counts) return envelope;
#endif
  PMPI_Type_get_envelope(type, &envelope.ints, &envelope.addresses, &envelope.types, &envelope.combiner);
  return envelope;
}

static bool is_predefined(Envelope envelope) {
  return envelope.types == 0 && envelope.combiner != MPI_COMBINER_STRUCT && !envelope.has_large_counts;
}

static MPI_Count size_of(MPI_Datatype type) {
  MPI_Count size;
  PMPI_Type_size_x(type, &size);
  return size;
}

static int open_type(Line *line, const char *action) {
  int number = pool_take(&type_numbers);
  open_line(line, action);
  put(line, number);
  return number;
}

static int describe_opaque(MPI_Datatype type) {
  Line line;
  int number = open_type(&line, "opaque");
  put(&line, size_of(type));
  close_line(&line);
  return number;
}

static int describe_predefined(MPI_Datatype type) {
  char name[MPI_MAX_OBJECT_NAME], word[MPI_MAX_OBJECT_NAME + 2];
  int length;
  PMPI_Type_get_name(type, name, &length);
  size_t size = size_of(type);
  const char *known = size < sizeof NAMES_BY_SIZE / sizeof *NAMES_BY_SIZE ? NAMES_BY_SIZE[size] : NULL;
  if (!known || strncmp(name, "MPI_", 4) != 0) return describe_opaque(type);
  snprintf(word, sizeof word, " %s ", name + 4);
  if (!strstr(known, word)) return describe_opaque(type);
  int number = pool_take(&type_numbers);
  write_text("predefined", number, name);
  return number;
}

static const char *constructor_of(int combiner) {
  switch (combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_CONTIGUOUS: return "contiguous";
    case MPI_COMBINER_VECTOR: return "vector";
    case MPI_COMBINER_HVECTOR: return "hvector";
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_INDEXED_BLOCK: return "indexed";
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_HINDEXED_BLOCK: return "hindexed";
    case MPI_COMBINER_STRUCT: return "struct";
    case MPI_COMBINER_SUBARRAY: return "subarray";
    case MPI_COMBINER_DARRAY: return "darray";
    case MPI_COMBINER_RESIZED: return "resized";
    default: return NULL;
  }
}

static void put_darray(Line *line, const int *ints) {
  int n = ints[2];
  const int *sizes = ints + 3, *distributions = sizes + n, *arguments = distributions + n, *processes = arguments + n;
  put(line, processes[n] == MPI_ORDER_FORTRAN);
  put_ints(line, 2, ints);
  put_ints(line, n, sizes);
  for (int i = 0; i < n; i++) {
    put(line, distributions[i] == MPI_DISTRIBUTE_BLOCK ? 0 : distributions[i] == MPI_DISTRIBUTE_CYCLIC ? 1 : 2);
  }
  for (int i = 0; i < n; i++) put(line, arguments[i] == MPI_DISTRIBUTE_DFLT_DARG ? 0 : arguments[i]);
  put_ints(line, n, processes);
}

static void put_integer_fields(Line *line, Envelope envelope, const int *ints) {
  switch (envelope.combiner) {
    case MPI_COMBINER_DUP: put(line, 1); break;
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_STRUCT: put_ints(line, envelope.ints - 1, ints + 1); break;
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
      for (int i = 0; i < ints[0]; i++) put(line, ints[1]);
      put_ints(line, envelope.ints - 2, ints + 2);
      break;
    case MPI_COMBINER_SUBARRAY:
      put(line, ints[1 + 3 * ints[0]] == MPI_ORDER_FORTRAN);
      put_ints(line, 3 * ints[0], ints + 1);
      break;
    case MPI_COMBINER_DARRAY: put_darray(line, ints); break;
    default: put_ints(line, envelope.ints, ints);
  }
}

static int type_number(MPI_Datatype type);

// Writes the type under a new number, which the caller returns to the pool.
static int describe_type(MPI_Datatype type) {
  Envelope envelope = envelope_of(type);
  if (is_predefined(envelope)) return describe_predefined(type);
  const char *constructor = constructor_of(envelope.combiner);
  if (!constructor || envelope.has_large_counts) {
    caveat("of the datatypes are known only by their size, and cost nothing to pack");
    return describe_opaque(type);
  }
  int *ints = ALLOCATE(int, envelope.ints), *numbers = ALLOCATE(int, envelope.types);
  MPI_Aint *addresses = ALLOCATE(MPI_Aint, envelope.addresses);
  MPI_Datatype *parts = ALLOCATE(MPI_Datatype, envelope.types);
  PMPI_Type_get_contents(type, envelope.ints, envelope.addresses, envelope.types, ints, addresses, parts);
  // The handles of derived parts are ours and end here, so they stay out of the map.
  for (int i = 0; i < envelope.types; i++) {
    numbers[i] = is_predefined(envelope_of(parts[i])) ? type_number(parts[i]) : describe_type(parts[i]);
  }
  Line line;
  int number = open_type(&line, constructor);
  bool is_struct = envelope.combiner == MPI_COMBINER_STRUCT;
  if (!is_struct) put(&line, numbers[0]);
  put_integer_fields(&line, envelope, ints);
  for (int i = 0; i < envelope.addresses; i++) put(&line, addresses[i]);
  if (is_struct) put_ints(&line, envelope.types, numbers);
  close_line(&line);
  for (int i = 0; i < envelope.types; i++) {
    if (is_predefined(envelope_of(parts[i]))) continue;
    pool_return(&type_numbers, numbers[i]);
    REAL(Type_free)(&parts[i]);
  }
  free(ints), free(numbers), free(addresses), free(parts);
  return number;
}

static int type_number(MPI_Datatype type) {
  // Libraries let the null type pass with a count of 0.
  if (type == MPI_BYTE || type == MPI_DATATYPE_NULL) return 0;
  int number = map_get(&types, KEY(type), NONE);
  if (number == NONE) map_set(&types, KEY(type), number = describe_type(type));
  return number;
}

static void put_buffer(Line *line, long long count, MPI_Datatype type) {
  put(line, count);
  put(line, type_number(type));
}

// The next type that is made may get this one's handle.
WRAP(Type_free, MPI_Datatype *type) {
  if (is_recording && type) {
    pthread_mutex_lock(&lock);
    int number = map_take(&types, KEY(*type), NONE);
    if (number != NONE) pool_return(&type_numbers, number);
    pthread_mutex_unlock(&lock);
  }
  return REAL(Type_free)(type);
}

static void note_packing(const char *action, int count, MPI_Datatype type) {
  Line line;
  open_call(&line, action);
  put_buffer(&line, count, type);
  close_line(&line);
}

WRAP(Pack, const void *data, int count, MPI_Datatype type, void *packed, int size, int *position, MPI_Comm comm) {
  RECORD(Pack, (data, count, type, packed, size, position, comm), note_packing("pack", count, type));
}

WRAP(Unpack, const void *packed, int size, int *position, void *data, int count, MPI_Datatype type, MPI_Comm comm) {
  RECORD(Unpack, (packed, size, position, data, count, type, comm), note_packing("unpack", count, type));
}
