// A long ring of few ranks, where the cost of each call weighs most.
import { bytes, program } from "ranksim";

export default program(function* (mpi) {
  const { world } = mpi;
  const { rank, size } = world;
  for (let step = 0; step < 30_000; step++) {
    const message = bytes(128 + 8 * (step % 1000));
    const receive = yield* world.irecv(message, (rank + size - 1) % size);
    yield* mpi.compute({ flops: 2e5 * (0.8 + 0.4 * mpi.random()) });
    yield* world.send(message, (rank + 1) % size);
    yield* mpi.wait(receive);
  }
});
