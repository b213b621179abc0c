/* Measures ping-pong and packing times for `ranksim calibrate`.
 *
 *     mpicc -O2 benchmark.c -o benchmark
 *     mpirun -np 2 ./benchmark > measured.txt
 *
 * Each figure is the median of several passes over all sizes, so that a disturbance does not fall on one size alone. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PASSES = 9, LARGEST_MESSAGE = 8 << 20, LARGEST_SPAN = 64 << 20 };
enum { MOST_SIZES = 64, MOST_BLOCKS = 512, LAYOUTS = 7, SPANS = 6 };
/* Long enough for the clock's resolution not to matter. */
static const double BATCH_SECONDS = 1e-3;

static int rank;
static char *scattered, *packed;

typedef struct {
  int count, repeats;
  MPI_Datatype type;
  double seconds[PASSES];
} Case;

/* Returns the time of one of the case's operations, which is the same on all ranks that take part. */
typedef double Batch(const Case *);

static double ping_pong(const Case *c) {
  MPI_Barrier(MPI_COMM_WORLD);
  double start = MPI_Wtime();
  for (int i = 0; i < c->repeats; i++) {
    if (rank == 0) MPI_Send(packed, c->count, c->type, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(scattered, c->count, c->type, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(packed, c->count, c->type, 0, 0, MPI_COMM_WORLD);
  }
  double seconds = (MPI_Wtime() - start) / (2 * c->repeats);
  MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  return seconds;
}

static double pack_and_unpack(const Case *c) {
  double start = MPI_Wtime();
  for (int i = 0; i < c->repeats; i++) {
    int written = 0, read = 0;
    MPI_Pack(scattered, c->count, c->type, packed, LARGEST_SPAN, &written, MPI_COMM_SELF);
    MPI_Unpack(packed, written, &read, scattered, c->count, c->type, MPI_COMM_SELF);
  }
  return (MPI_Wtime() - start) / (2 * c->repeats);
}

static int ascending(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static void measure(Batch *batch, Case *cases, int count) {
  for (Case *c = cases; c < cases + count; c++) {
    c->repeats = 1;
    batch(c); /* The first use sets up connections and registers memory. */
    while (2 * c->repeats * batch(c) < BATCH_SECONDS && c->repeats < 1 << 16) c->repeats *= 2;
  }
  for (int pass = 0; pass < PASSES; pass++) {
    for (Case *c = cases; c < cases + count; c++) {
      batch(&(Case){.count = c->count, .repeats = 1, .type = c->type}); /* Warms the cache. */
      c->seconds[pass] = batch(c);
    }
  }
  for (Case *c = cases; c < cases + count; c++) qsort(c->seconds, PASSES, sizeof(double), ascending);
}

static double median_microseconds(const Case *c) { return 1e6 * c->seconds[PASSES / 2]; }

static void report_ping_pong(void) {
  Case cases[MOST_SIZES] = {{.count = 0, .type = MPI_BYTE}};
  int count = 1;
  for (int size = 1; size <= LARGEST_MESSAGE; size *= 2) {
    cases[count++] = (Case){.count = size, .type = MPI_BYTE};
    if (size > 1 && size < LARGEST_MESSAGE) cases[count++] = (Case){.count = size + size / 2, .type = MPI_BYTE};
  }
  measure(ping_pong, cases, count);
  if (rank != 0) return;
  printf("# bytes one-way-us\n");
  for (int i = 0; i < count; i++) printf("%d %.4f\n", cases[i].count, median_microseconds(&cases[i]));
}

/* Runs of 1 to 4 doubles, in no pattern. A short list would flatter the library, which unrolls those. */
static Case irregular(int span, char *json, size_t room) {
  int lengths[MOST_BLOCKS], starts[MOST_BLOCKS], blocks = 0, end = 0;
  for (unsigned random = 1; blocks < MOST_BLOCKS && 8 * (end + 7) <= span; blocks++) {
    random = random * 1664525 + 1013904223;
    starts[blocks] = end + 1 + (int)(random >> 16) % 3;
    lengths[blocks] = 1 + (int)(random >> 30);
    end = starts[blocks] + lengths[blocks];
  }
  Case c = {.count = span / (8 * end)};
  MPI_Type_indexed(blocks, lengths, starts, MPI_DOUBLE, &c.type);
  int n = snprintf(json, room, "{\"kind\":\"indexed\",\"of\":\"MPI_DOUBLE\",\"blocklengths\":");
  for (int i = 0; i < blocks; i++) n += snprintf(json + n, room - n, "%c%d", i ? ',' : '[', lengths[i]);
  n += snprintf(json + n, room - n, "],\"displacements\":");
  for (int i = 0; i < blocks; i++) n += snprintf(json + n, room - n, "%c%d", i ? ',' : '[', starts[i]);
  snprintf(json + n, room - n, "]}");
  return c;
}

/* The layout `which` over `span` bytes of memory. `json` gets its type as `ranksim datatype` reads it. */
static Case layout(int which, int span, char *json, size_t room) {
  static const int vectors[][2] = {{1, 2}, {1, 16}, {4, 8}, {32, 64}};
  Case c = {.count = 1};
  if (which < 4) {
    int length = vectors[which][0], stride = vectors[which][1], blocks = span / (8 * stride);
    MPI_Type_vector(blocks, length, stride, MPI_DOUBLE, &c.type);
    snprintf(json, room, "{\"kind\":\"vector\",\"count\":%d,\"blocklength\":%d,\"stride\":%d,\"of\":\"MPI_DOUBLE\"}",
             blocks, length, stride);
  } else if (which == 4) {
    MPI_Type_contiguous(span / 8, MPI_DOUBLE, &c.type);
    snprintf(json, room, "{\"kind\":\"contiguous\",\"count\":%d,\"of\":\"MPI_DOUBLE\"}", span / 8);
  } else if (which == 5) {
    c = irregular(span, json, room);
  } else {
    MPI_Datatype members[] = {MPI_INT, MPI_DOUBLE, MPI_CHAR};
    MPI_Type_create_struct(3, (int[]){1, 3, 1}, (MPI_Aint[]){0, 8, 32}, members, &c.type);
    snprintf(json, room, "{\"kind\":\"struct\",\"blocklengths\":[1,3,1],\"displacements\":[0,8,32],"
                         "\"types\":[\"MPI_INT\",\"MPI_DOUBLE\",\"MPI_CHAR\"]}");
    c.count = span / 40;
  }
  MPI_Type_commit(&c.type);
  return c;
}

static void report_packing(void) {
  static const int spans[SPANS] = {1 << 10, 16 << 10, 256 << 10, 2 << 20, 12 << 20, LARGEST_SPAN};
  Case cases[LAYOUTS * SPANS];
  static char types[LAYOUTS * SPANS][200 + 8 * MOST_BLOCKS];
  for (int i = 0; i < LAYOUTS * SPANS; i++) cases[i] = layout(i / SPANS, spans[i % SPANS], types[i], sizeof types[i]);
  measure(pack_and_unpack, cases, LAYOUTS * SPANS);
  printf("# pack count us type\n");
  for (int i = 0; i < LAYOUTS * SPANS; i++) {
    printf("pack %d %.4f %s\n", cases[i].count, median_microseconds(&cases[i]), types[i]);
    MPI_Type_free(&cases[i].type);
  }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int size, on_this_node;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size != 2) {
    if (rank == 0) fprintf(stderr, "benchmark: run it on 2 ranks, not %d\n", size);
    MPI_Finalize();
    return 2;
  }
  scattered = malloc(LARGEST_SPAN);
  packed = malloc(LARGEST_SPAN);
  if (!scattered || !packed) {
    fprintf(stderr, "benchmark: a rank needs %d MiB of memory\n", 2 * (LARGEST_SPAN >> 20));
    MPI_Abort(MPI_COMM_WORLD, 1);
    return 1;
  }
  /* Pages that were never written all share one page of zeros, which is always in the cache. */
  memset(scattered, 1, LARGEST_SPAN);
  memset(packed, 1, LARGEST_SPAN);

  MPI_Comm node;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &on_this_node);
  MPI_Comm_free(&node);
  if (rank == 0) printf("# ranksim benchmark 1, nodes: %d\n", on_this_node == 2 ? 1 : 2);
  report_ping_pong();
  if (rank == 0) report_packing();

  free(scattered);
  free(packed);
  MPI_Finalize();
  return 0;
}
