// Collective algorithms chosen by name (smpi/<collective>:<algorithm>) or by a selector (smpi/coll-selector).
import { large, odd, powerOfTwo, run } from "./collectives.mjs";
import { family } from "./kit.mjs";

const anyCount = (r) => r.pick([odd, odd, powerOfTwo, () => r.pick([6, 10, 12])])(r);
const even = (r) => r.pick([6, 8, 10, 12]);

/** [collective, algorithm, rank counts that it accepts] */
const NAMED = [
  ["barrier", "ompi_recursivedoubling"],
  ["barrier", "ompi_bruck"],
  ["bcast", "flattree"],
  ["bcast", "binomial_tree"],
  ["bcast", "scatter_LR_allgather"],
  ["bcast", "scatter_rdb_allgather"],
  ["bcast", "ompi_pipeline"],
  ["reduce", "flat_tree"],
  ["reduce", "binomial"],
  ["reduce", "scatter_gather"],
  ["gather", "ompi_binomial"],
  ["scatter", "ompi_binomial"],
  ["allreduce", "redbcast"],
  ["allreduce", "rdb"],
  ["allreduce", "lr"],
  ["allreduce", "rab_rdb"],
  ["allgather", "ring"],
  ["allgather", "rdb"],
  ["allgather", "bruck"],
  ["allgather", "ompi_neighborexchange", even],
  ["allgatherv", "ring"],
  ["alltoall", "basic_linear"],
  ["alltoall", "ring"],
  ["alltoall", "pair", powerOfTwo],
  ["alltoall", "bruck"],
  ["alltoallv", "ring"],
  ["reducescatter", "ompi_ring"],
];

/** [selector, collectives, rank counts]. Left out because SimGrid crashes: mpich's bcast and reductions, ompi's k-nomial bcast. */
const SELECTED = [
  ...["mpich", "ompi"].flatMap((selector) =>
    [["barrier"], ["gather", "scatter"], ["allgather", "allgatherv"], ["reducescatter"]].map((names) => [
      selector,
      names,
    ]),
  ),
  ["mpich", ["alltoall", "alltoallv"], powerOfTwo],
  ["ompi", ["alltoall", "alltoallv"], powerOfTwo],
  ["ompi", ["allreduce"]],
  ["ompi", ["reduce"]],
  ["ompi", ["bcast"], (r) => r.int(4, 7)],
];

const calls = (r, n, names, sizes) =>
  names.flatMap((name) => sizes.map((bytes) => [name, bytes, { root: r.int(0, n - 1) }]));
/** One size in each of the ranges that selectors tell apart. */
const sweep = (r) => [r.size(8, 200), r.size(300, 3000), r.size(4000, 30000), r.size(40000, 1.2e5), large(r)];

export default {
  ...family(NAMED, ([name, algorithm, count = anyCount]) => [
    `${name}-${algorithm}`,
    (r, n = count(r)) =>
      run(r, n, calls(r, n, [name], [r.size(200, 8000), large(r)]), [
        `smpi/${name.replace("reducescatter", "reduce_scatter")}:${algorithm}`,
      ]),
  ]),
  ...family(SELECTED, ([selector, names, count = anyCount]) => [
    `selector-${selector}-${names.join("-")}`,
    (r, n = count(r)) => run(r, n, calls(r, n, names, sweep(r)), [`smpi/coll-selector:${selector}`]),
  ]),
  "named-algorithm-overrides-selector": (r, n = anyCount(r)) =>
    run(r, n, calls(r, n, ["bcast", "allreduce", "gather", "alltoall"], [r.size(200, 8000)]), [
      "smpi/bcast:flattree",
      "smpi/coll-selector:mpich",
      "smpi/allreduce:rdb",
    ]),
};
