// The calls of a conjugate gradient, with real data: an exchange of borders and two dot products an iteration.
import { program } from "ranksim";

export default program(function* (mpi) {
  const { world } = mpi;
  const { rank, size } = world;
  const [left, right] = [(rank + size - 1) % size, (rank + 1) % size];
  const [border, ghost] = [new Float64Array(64), new Float64Array(64)];
  for (let step = 0; step < 100; step++) {
    yield* world.sendrecv(border, right, ghost, left);
    yield* world.sendrecv(border, left, ghost, right);
    for (const flops of [4e6, 1e6]) {
      yield* mpi.compute({ flops: flops * (0.95 + 0.1 * mpi.random()) });
      yield* world.allreduce(rank, "sum");
    }
  }
});
