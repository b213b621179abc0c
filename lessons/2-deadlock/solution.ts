import { program } from "ranksim";

const COUNT = 10_000;

export default program(function* (mpi) {
  const { world } = mpi;
  const next = (world.rank + 1) % world.size;
  const previous = (world.rank + world.size - 1) % world.size;
  const mine = new Float64Array(COUNT).fill(world.rank);
  const theirs = new Float64Array(COUNT);

  yield* mpi.compute({ flops: 1e5 * (world.rank + 1) });
  yield* world.sendrecv(mine, next, theirs, previous);

  return theirs[COUNT - 1];
});
