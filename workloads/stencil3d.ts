import { product } from "../base/numbers.ts";
import { type Data, float64, subarray } from "../index.ts";
import { boxOf, haloOf, ranksWithBox } from "./decomposition.ts";
import { amount, count, edge, scaling, workload } from "./parameters.ts";
import { timed, work } from "./timing.ts";

const params = {
  n: edge(512),
  iterations: count(50, "Time steps"),
  flops: amount("8", "Flops for a cell in a step"),
  bytes: amount("24", "Bytes of memory traffic for a cell in a step"),
  scaling: scaling("each rank has n³ cells"),
};

export default workload(
  // Boxes have only a few shapes, so ranks share the buffers of their planes.
  { params, busyRanks: ranksWithBox(3), prepare: () => new Map<string, Data>() },
  function* (mpi, { n, iterations, flops, bytes, scaling }, planes) {
    const box = yield* boxOf(mpi, 3, n, scaling);
    if (!box) return undefined;
    const { grid, own, whole } = box;

    // The array has a layer of ghost cells all round.
    const sizes = own.map((cells) => cells + 2);
    const plane = (dimension: number, at: number) => {
      const key = `${own} ${dimension} ${at}`;
      const part = { sizes, subsizes: own.with(dimension, 1), starts: [1, 1, 1].with(dimension, at) };
      if (!planes.has(key)) planes.set(key, subarray(float64, part).sizeOnly());
      return planes.get(key) as Data;
    };
    const halo = haloOf(mpi, box, (d, isHigh) => ({
      outgoing: plane(d, isHigh ? own[d] : 1),
      incoming: plane(d, isHigh ? own[d] + 1 : 0),
    }));

    // A step reads one array of doubles and writes the other.
    const cells = product(own);
    const update = { flops: flops * cells, bytes: bytes * cells, footprint: 16 * cells };

    return yield* timed(mpi, grid, iterations * flops * product(whole), function* () {
      for (let i = 0; i < iterations; i++) {
        yield* mpi.region("halo", halo);
        yield* work(mpi, "update", update);
      }
    });
  },
);
