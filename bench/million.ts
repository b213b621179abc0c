// A halo exchange with uneven computation, then a broadcast.
import { bytes, program } from "ranksim";

export default program(function* (mpi) {
  const { world } = mpi;
  const { rank, size } = world;
  const [left, right] = [(rank + size - 1) % size, (rank + 1) % size];
  const halo = bytes("8KiB");
  for (let step = 0; step < 3; step++) {
    yield* mpi.compute({ flops: 1e6 * (1 + mpi.random()) });
    yield* mpi.waitAll([
      yield* world.irecv(halo, left),
      yield* world.irecv(halo, right),
      yield* world.isend(halo, left),
      yield* world.isend(halo, right),
    ]);
  }
  yield* world.bcast(bytes("1KiB"), 0);
});
