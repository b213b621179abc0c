/* Groups, communicators, intercommunicators, topologies and the collectives among neighbours. */
#include "check.h"

#define WORLD MPI_COMM_WORLD
#define INTS(...) ((int[]){__VA_ARGS__})
/* These make an object, whose argument is left out, say what it is, and free it. */
#define GROUP(call, ...) (call(__VA_ARGS__, &group), say_group(#call "(" #__VA_ARGS__ ")", group), MPI_Group_free(&group))
#define COMM(call, ...) (call(__VA_ARGS__, &comm), say_comm(#call "(" #__VA_ARGS__ ")", comm), drop(&comm))
static MPI_Group world, group;
static MPI_Comm comm;

static void say_group(const char *label, MPI_Group each) {
  int length, own, members[RANKS], relation;
  MPI_Group_size(each, &length);
  MPI_Group_rank(each, &own);
  MPI_Group_translate_ranks(each, length, INTS(0, 1, 2, 3), world, members);
  MPI_Group_compare(each, world, &relation);
  say_ints(label, members, length);
  say("rank %s, %s, empty %d", rank_name(own), comparison_name(relation), each == MPI_GROUP_EMPTY);
}

static const char *topology_name(int value) {
  NAME(MPI_CART); NAME(MPI_GRAPH); NAME(MPI_DIST_GRAPH);
  return count_name(value);
}

static void say_comm(const char *label, MPI_Comm each) {
  int is_inter, relation, sum, topology;
  MPI_Group members;
  if (each == MPI_COMM_NULL) {
    say("%s: null", label);
    return;
  }
  MPI_Comm_test_inter(each, &is_inter);
  for (int side = 0; side <= is_inter; side++) {
    (side ? MPI_Comm_remote_group : MPI_Comm_group)(each, &members);
    say_group(label, members);
    MPI_Group_free(&members);
  }
  MPI_Comm_compare(each, WORLD, &relation);
  MPI_Topo_test(each, &topology);
  MPI_Allreduce(INTS(1 << rank), &sum, 1, MPI_INT, MPI_SUM, each);
  say("inter %d, %s, topology %s, sum %d", is_inter, comparison_name(relation), topology_name(topology), sum);
}

static void drop(MPI_Comm *each) {
  if (*each != MPI_COMM_NULL) MPI_Comm_free(each);
  REQUIRE(*each == MPI_COMM_NULL);
}

static void groups(void) {
  MPI_Group a, b;
  int translated[3];
  MPI_Group_incl(world, 3, INTS(3, 0, 2), &a);
  MPI_Group_excl(world, 2, INTS(3, 0), &b);
  GROUP(MPI_Group_union, a, b);
  GROUP(MPI_Group_union, MPI_GROUP_EMPTY, b);
  GROUP(MPI_Group_intersection, a, world);
  GROUP(MPI_Group_intersection, a, MPI_GROUP_EMPTY);
  GROUP(MPI_Group_difference, a, b);
  GROUP(MPI_Group_difference, a, a);
  GROUP(MPI_Group_incl, a, 0, translated);
  GROUP(MPI_Group_excl, world, 0, translated);
  GROUP(MPI_Group_range_incl, world, 2, (int[][3]){{3, 0, -2}, {0, 0, 5}});
  GROUP(MPI_Group_range_excl, world, 1, (int[][3]){{0, 3, 2}});
  MPI_Group_translate_ranks(world, 3, INTS(1, MPI_PROC_NULL, 2), a, translated);
  for (int i = 0; i < 3; i++) say("translated %s", rank_name(translated[i]));
  COMM(MPI_Comm_create, WORLD, a);
  COMM(MPI_Comm_create, WORLD, MPI_GROUP_EMPTY);
  MPI_Group_free(&a);
  MPI_Group_incl(world, 2, INTS(3, 0), &a);
  COMM(MPI_Comm_create, WORLD, rank % 3 ? b : a);
  if (rank % 3) COMM(MPI_Comm_create_group, WORLD, b, 7);
  COMM(MPI_Comm_create_group, WORLD, rank % 3 ? b : a, 7);
  COMM(MPI_Comm_create_group, WORLD, MPI_GROUP_EMPTY, 7);
  MPI_Group_free(&a);
  MPI_Group_free(&b);
  SHOW(a == MPI_GROUP_NULL);
}

static void communicators(void) {
  MPI_Comm copies[2];
  MPI_Request requests[2];
  int value = 0, flag;
  COMM(MPI_Comm_dup, WORLD);
  COMM(MPI_Comm_dup, MPI_COMM_SELF);
  COMM(MPI_Comm_dup_with_info, WORLD, MPI_INFO_NULL);
  COMM(MPI_Comm_split, WORLD, 5, -rank);
  COMM(MPI_Comm_split, WORLD, rank == 1 ? MPI_UNDEFINED : rank % 2, 0);
  /* Which ranks share a host depends on the machine. */
  MPI_Comm_split_type(WORLD, rank ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED, 0, MPI_INFO_NULL, &comm);
  SHOW(comm == MPI_COMM_NULL);
  drop(&comm);
  /* Rank 1 starts its duplicates only once rank 0 is past its own. */
  if (rank == 1) MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < 2; i++) MPI_Comm_idup(WORLD, &copies[i], &requests[i]);
  if (rank == 0) MPI_Ssend(NULL, 0, MPI_INT, 1, 0, WORLD);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  say_comm("idup", copies[1]);
  MPI_Isend(&rank, 1, MPI_INT, rank ^ 1, 0, copies[0], requests);
  MPI_Probe(MPI_ANY_SOURCE, 0, copies[0], MPI_STATUS_IGNORE);
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, copies[1], &flag, MPI_STATUS_IGNORE);
  MPI_Irecv(&value, 1, MPI_INT, rank ^ 1, 0, copies[0], requests + 1);
  drop(&copies[0]), drop(&copies[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  say("contexts: %d %d", flag, value);
}

static void intercommunicators(void) {
  MPI_Comm half, inter;
  MPI_Group own, first;
  MPI_Request request;
  MPI_Status status;
  int value, relation;
  MPI_Comm_split(WORLD, rank % 2, -rank, &half);
  MPI_Intercomm_create(half, 1, rank < 2 ? WORLD : MPI_COMM_NULL, rank ^ 1, 3, &inter);
  say_comm("inter", inter);
  MPI_Comm_remote_size(inter, &value);
  SHOW(value);
  MPI_Sendrecv(&rank, 1, MPI_INT, rank / 2, 1, &value, 1, MPI_INT, MPI_ANY_SOURCE, 1, inter, &status);
  say_status("across", &status, MPI_INT);
  SHOW(value);
  COMM(MPI_Intercomm_merge, inter, rank % 2);
  COMM(MPI_Intercomm_merge, inter, rank % 2 ? 0 : 9);
  COMM(MPI_Comm_dup, inter);
  COMM(MPI_Comm_split, inter, rank / 2, 0);
#ifndef MPICH /* It hangs when a colour is missing from one group. */
  MPI_Comm_split(inter, rank == 3, rank, &comm);
  REQUIRE((comm == MPI_COMM_NULL) == (rank == 3));
  drop(&comm);
  MPI_Comm_split(inter, rank % 2 ? MPI_UNDEFINED : 0, 0, &comm);
  REQUIRE(comm == MPI_COMM_NULL);
#endif
  MPI_Comm_group(inter, &own);
  MPI_Group_incl(own, 1, INTS(0), &first);
  COMM(MPI_Comm_create, inter, rank % 2 ? own : first);
  COMM(MPI_Comm_create, inter, rank % 2 ? own : MPI_GROUP_EMPTY);
  MPI_Comm_idup(inter, &comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_compare(inter, comm, &relation);
  say("%s", comparison_name(relation));
  MPI_Group_free(&own), MPI_Group_free(&first);
  drop(&comm), drop(&inter), drop(&half);
}

static void among_neighbours(MPI_Comm each) {
  int out[8], in[8], ones[] = {1, 1, 1, 1}, places[] = {6, 4, 2, 0};
  MPI_Aint bytes[] = {12, 0, 8, 4};
  MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};
  MPI_Request request = MPI_REQUEST_NULL;
  for (int call = 0; call < 7; call++) {
    for (int i = 0; i < 8; i++) out[i] = 10 * rank + i, in[i] = -1;
    if (call == 0) MPI_Neighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, each);
    if (call == 1) MPI_Neighbor_allgatherv(out, 1, MPI_INT, in, ones, places, MPI_INT, each);
    if (call == 2) MPI_Neighbor_alltoall(out, 2, MPI_INT, in, 2, MPI_INT, each);
    if (call == 3) MPI_Neighbor_alltoallv(out, ones, places, MPI_INT, in, ones, places, MPI_INT, each);
    if (call == 4) MPI_Neighbor_alltoallw(out, ones, bytes, types, in, ones, bytes, types, each);
    if (call == 5) MPI_Ineighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, each, &request);
    if (call == 6) MPI_Ineighbor_alltoallw(out, ones, bytes, types, in, ones, bytes, types, each, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    say_ints("neighbours", in, 8);
  }
}

static void grids(void) {
  int wishes[][4] = {{12, 0, 0, 0}, {7, 0, 0, 0}, {36, 0, 2, 0}, {1, 0, 0, 0}, {120, 0, 0, 0}, {16, 4, 4, 0}, {1024, 0, 0, 0}};
  int dims[2], periods[2], coords[2], from, to, value;
  MPI_Comm grid, copy;
  for (int i = 0; i < COUNT(wishes); i++) {
    MPI_Dims_create(wishes[i][0], 3, wishes[i] + 1);
    say_ints("dims", wishes[i], 4);
  }
  MPI_Dims_create(1, 0, dims);
  COMM(MPI_Cart_create, WORLD, 1, INTS(3), INTS(0), 0);
  COMM(MPI_Cart_create, WORLD, 0, dims, periods, 0);
  MPI_Cart_map(WORLD, 1, INTS(3), INTS(1), &value);
  say("map %s", rank_name(value));
  MPI_Cart_create(WORLD, 2, INTS(2, 2), INTS(0, 1), 0, &grid);
  MPI_Comm_dup(grid, &copy);
  MPI_Cartdim_get(copy, &value);
  MPI_Cart_get(copy, 2, dims, periods, coords);
  say("%d: %d %d, %d %d, %d %d", value, dims[0], dims[1], periods[0], periods[1], coords[0], coords[1]);
  MPI_Cart_rank(grid, INTS(1, -3), &value);
  MPI_Cart_coords(grid, 2, 2, coords);
  say("rank %d, coords %d %d", value, coords[0], coords[1]);
  for (int i = 0; i < 8; i++) {
    MPI_Cart_shift(grid, i % 2, i / 2 - 1, &from, &to);
    say("shift %s %s", rank_name(from), rank_name(to));
  }
  COMM(MPI_Cart_sub, grid, INTS(1, 0));
  COMM(MPI_Cart_sub, grid, INTS(1, 1));
  COMM(MPI_Comm_split, grid, 0, 0);
  MPI_Cart_sub(grid, INTS(0, 1), &comm);
  MPI_Cart_get(comm, 1, dims, periods, coords);
  say("row: %d %d %d", dims[0], periods[0], coords[0]);
  drop(&comm);
#ifndef MPICH /* It gives a communicator to one rank only. */
  MPI_Cart_sub(grid, INTS(0, 0), &comm);
  MPI_Cartdim_get(comm, &value);
  MPI_Comm_size(comm, &to);
  REQUIRE(value == 0 && to == 1);
  drop(&comm);
#endif
  drop(&copy), drop(&grid);
  MPI_Cart_create(WORLD, 2, INTS(4, 1), INTS(1, 0), 0, &grid);
  among_neighbours(grid);
  drop(&grid);
#ifndef MPICH /* Where both neighbours are one rank, its calls disagree on which block comes from which side. */
  int in[4];
  MPI_Cart_create(WORLD, 2, INTS(2, 1), INTS(1, 1), 0, &grid);
  if (rank < 2) MPI_Neighbor_alltoall(INTS(0, 1, 2, 3), 1, MPI_INT, in, 1, MPI_INT, grid);
  REQUIRE(rank >= 2 || (in[0] == 1 && in[1] == 0 && in[2] == 3 && in[3] == 2));
  drop(&grid);
#endif
}

static int ascending(const void *a, const void *b) {
  return *(const int *)a - *(const int *)b;
}

static void say_edges(MPI_Comm each, int is_ordered) {
  int ins, outs, is_weighted, lists[4][4] = {{0}};
  MPI_Dist_graph_neighbors_count(each, &ins, &outs, &is_weighted);
  MPI_Dist_graph_neighbors(each, ins, lists[0], lists[1], outs, lists[2], lists[3]);
  SHOW(is_weighted);
  for (int i = 0; i < 4; i += is_weighted ? 1 : 2) {
    if (!is_ordered) qsort(lists[i], i < 2 ? ins : outs, sizeof(int), ascending);
    say_ints("edges", lists[i], i < 2 ? ins : outs);
  }
}

static void graphs(void) {
  int index[4], edges[8], nodes, count, next = (rank + 1) % 4, across = rank ^ 2, last = (rank + 3) % 4;
  MPI_Comm graph;
  COMM(MPI_Graph_create, WORLD, 3, INTS(1, 2, 2), INTS(1, 0), 0);
  COMM(MPI_Graph_create, WORLD, 0, index, edges, 0);
  MPI_Graph_map(WORLD, 3, INTS(1, 2, 2), INTS(1, 0), &count);
  say("map %s", rank_name(count));
  MPI_Graph_create(WORLD, 4, INTS(3, 4, 6, 8), INTS(3, 1, 2, 0, 3, 0, 0, 2), 0, &graph);
  MPI_Comm_dup(graph, &comm);
  MPI_Graphdims_get(comm, &nodes, &count);
  MPI_Graph_get(comm, nodes, count, index, edges);
  say_ints("index", index, nodes);
  say_ints("edges", edges, count);
  MPI_Graph_neighbors_count(comm, next, &count);
  MPI_Graph_neighbors(comm, next, count, edges);
  say_ints("adjacent", edges, count);
  among_neighbours(comm);
  drop(&comm), drop(&graph);
  MPI_Dist_graph_create_adjacent(WORLD, 2, INTS(last, across), INTS(5, 6), 2, INTS(across, next), INTS(6, 5),
                                 MPI_INFO_NULL, 0, &graph);
  say_comm("adjacent", graph);
  say_edges(graph, 1);
  among_neighbours(graph);
  drop(&graph);
  MPI_Dist_graph_create_adjacent(WORLD, 0, NULL, MPI_WEIGHTS_EMPTY, 0, NULL, MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 0, &graph);
  say_edges(graph, 1);
  drop(&graph);
  MPI_Dist_graph_create(WORLD, rank == 2 ? 2 : 0, INTS(0, 3), INTS(3, 1), INTS(1, 1, 2, 0),
                        rank == 2 ? INTS(7, 8, 9, 4) : MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 0, &graph);
  say_edges(graph, 0);
  drop(&graph);
  MPI_Dist_graph_create(WORLD, 1, &next, INTS(1), &rank, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph);
  say_edges(graph, 0);
  drop(&graph);
}

int main(void) {
  start();
  MPI_Comm_group(WORLD, &world);
  groups();
  communicators();
  intercommunicators();
  grids();
  graphs();
  MPI_Group_free(&world);
  return finish();
}
