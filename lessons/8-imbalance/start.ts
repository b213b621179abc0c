import { program } from "ranksim";

const ROWS = 64;

export default program(function* (mpi) {
  const { world } = mpi;
  const { rank, size } = world;

  // Reading the input cannot be shared, and all wait for it.
  if (rank === 0) yield* mpi.compute({ flops: 2e6 });
  yield* world.barrier();

  let sum = 0;
  for (let row = 0; row < ROWS; row++) {
    const owner = Math.floor((row * size) / ROWS);
    if (owner !== rank) continue;
    yield* mpi.compute({ flops: 2e4 * (row + 1) });
    sum += row;
  }

  return yield* world.allreduce(sum, "sum");
});
