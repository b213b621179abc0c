// An ocean and an atmosphere run on different processes, as different numbers of threads, and trade heat at each step.
import { program } from "ranksim";

export default program({ params: { cells: 720_720, steps: 4 } }, function* (mpi, { cells, steps }) {
  if (mpi.world.size < 2) throw new Error("this needs at least 2 ranks");
  const isOcean = mpi.world.rank < mpi.world.size / 2;

  const [gap] = yield* mpi.endpoints(mpi.world, isOcean ? 2 : 3, function* (mpi) {
    const { world } = mpi;
    const model = yield* world.split(isOcean ? 0 : 1, { name: isOcean ? "ocean" : "atmosphere" });
    // The ocean has the lowest ranks, so the atmosphere's leader comes right after them.
    const other = yield* model.intercommunicator(world, isOcean ? model.size : 0);

    const first = Math.floor((model.rank * cells) / model.size);
    const field = new Float64Array(Math.floor(((model.rank + 1) * cells) / model.size) - first).fill(
      isOcean ? 280 : 296,
    );
    const shareOfMean = () => field.reduce((sum, value) => sum + value, 0) / cells;

    for (let step = 0; step < steps; step++) {
      yield* mpi.region("model", () => mpi.compute({ flops: (isOcean ? 40 : 90) * field.length }));
      // On an intercommunicator, each group gets the sum of the other.
      const theirs = yield* mpi.region("coupling", () => other.allreduce(shareOfMean(), "sum"));
      field.set(field.map((value) => value + (theirs - value) / 4));
    }

    const both = yield* other.merge({ high: !isOcean });
    return yield* both.allreduce(isOcean ? -shareOfMean() : shareOfMean(), "sum");
  });

  // Each side closes a quarter of the gap, so it halves at every step.
  if (Math.abs(gap - 16 / 2 ** steps) > 1e-6) throw new Error(`the gap is ${gap} K`);
  return gap;
});
