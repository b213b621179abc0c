// Cartesian topologies. Ranks are never reordered.
import { checkRank, createDims, type Grid, gridOf } from "../../calls/communicators.ts";
import { type Job, Mistake } from "../../calls/job.ts";
import { NO_PEER } from "../../calls/messages.ts";
import { MPI } from "../abi/constants.ts";
import { check, MpiError } from "../abi/errors.ts";
import { type Binding, local, timed } from "../binding.ts";
import type { Pointer } from "../guest/memory.ts";
import type { Comm } from "../objects/objects.ts";
import { derive } from "./communicators.ts";
import { GRAPH_CALLS } from "./graphs.ts";

const GRID = "MPI_Comm comm, int ndims, const int dims[], const int periods[]";

/** The communicator's grid. The caller has `room` for this many dimensions. */
function gridIn({ member, graph }: Comm, room = Number.POSITIVE_INFINITY): Grid {
  check(member.communicator.topology && !graph, "ERR_TOPOLOGY", "the communicator has no Cartesian topology");
  const grid = gridOf(member);
  check(
    room >= grid.dims.length,
    "ERR_ARG",
    `the grid has ${grid.dims.length} dimensions, and there is room for ${room}`,
  );
  return grid;
}

function readGrid({ member }: Comm, ndims: number, lengths: Pointer, periods: Pointer) {
  check(ndims >= 0, "ERR_DIMS", `a grid cannot have ${ndims} dimensions`);
  const [dims, periodic] = [lengths.read(ndims), periods.read(ndims).map(Boolean)];
  check(
    dims.every((length) => length > 0),
    "ERR_DIMS",
    `a grid cannot be ${dims.join(" × ")}`,
  );
  const size = dims.reduce((product, length) => product * length, 1);
  const { length } = member.communicator.ranks;
  check(size <= length, "ERR_ARG", `a grid of ${size} needs more than ${length} ranks`);
  return { dims, periodic, size };
}

function fill(job: Job, ranks: number, dims: number[]): number[] {
  try {
    return createDims(job, ranks, dims);
  } catch (error) {
    throw error instanceof Mistake ? new MpiError("ERR_DIMS", error.message, error.hint) : error;
  }
}

export const TOPOLOGY_CALLS: readonly Binding[] = [
  local("MPI_Topo_test(MPI_Comm comm, int *topology)", (_, { member, graph }, out) => {
    const kind = graph ? { graph: MPI.GRAPH, distributed: MPI.DIST_GRAPH }[graph.kind] : MPI.CART;
    out.set(member.communicator.topology ? kind : MPI.UNDEFINED);
  }),
  local("MPI_Dims_create(int nnodes, int ndims, int dims[])", (p, ranks, ndims, dims) => {
    check(ndims >= 0, "ERR_DIMS", `a grid cannot have ${ndims} dimensions`);
    const given = dims.read(ndims);
    check(ranks > 0, "ERR_ARG", `a grid cannot have ${ranks} ranks`);
    check(!given.some((length) => length < 0), "ERR_DIMS", "a dimension is negative");
    dims.write(fill(p.rank.job, ranks, given));
  }),
  timed(
    `MPI_Cart_create(${GRID}, int reorder, MPI_Comm *newcomm)`,
    (_, comm, ndims, lengths, periods, _reorder, newcomm) => {
      const { dims, periodic } = readGrid(comm, ndims, lengths, periods);
      return derive(comm, { how: "cartesian", dims, periodic }, newcomm);
    },
  ),
  timed("MPI_Cart_sub(MPI_Comm comm, const int keep[], MPI_Comm *newcomm)", (_, comm, keep, newcomm) =>
    derive(comm, { how: "sub", keep: keep.read(gridIn(comm).dims.length).map(Boolean) }, newcomm),
  ),
  local(`MPI_Cart_map(${GRID}, int *rank)`, (_, comm, ndims, dims, periods, rank) => {
    const { index } = comm.member;
    rank.set(index < readGrid(comm, ndims, dims, periods).size ? index : MPI.UNDEFINED);
  }),
  local("MPI_Cartdim_get(MPI_Comm comm, int *ndims)", (_, comm, ndims) => ndims.set(gridIn(comm).dims.length)),
  local(
    "MPI_Cart_get(MPI_Comm comm, int maxdims, int dims[], int periods[], int coords[])",
    (_, comm, room, dims, periods, coords) => {
      const grid = gridIn(comm, room);
      dims.write(grid.dims);
      periods.write(grid.periodic);
      coords.write(grid.coordsOf(comm.member.index));
    },
  ),
  local("MPI_Cart_rank(MPI_Comm comm, const int coords[], int *rank)", (_, comm, coords, out) => {
    const grid = gridIn(comm);
    const rank = grid.rankAt(coords.read(grid.dims.length));
    check(rank !== NO_PEER, "ERR_ARG", "the coordinates are outside the grid");
    out.set(rank);
  }),
  local("MPI_Cart_coords(MPI_Comm comm, int rank, int maxdims, int coords[])", (_, comm, rank, room, coords) => {
    const grid = gridIn(comm, room);
    checkRank(comm.member, rank, "rank");
    coords.write(grid.coordsOf(rank));
  }),
  local(
    "MPI_Cart_shift(MPI_Comm comm, int direction, int steps, int *source, int *dest)",
    (_, comm, direction, steps, ...ends) => {
      const grid = gridIn(comm);
      check(direction >= 0 && direction < grid.dims.length, "ERR_ARG", `the grid has no dimension ${direction}`);
      for (const [i, distance] of [-steps, steps].entries()) {
        const rank = grid.beside(comm.member.index, direction, distance);
        ends[i].set(rank === NO_PEER ? MPI.PROC_NULL : rank);
      }
    },
  ),
  ...GRAPH_CALLS,
];
