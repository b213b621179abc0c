import { bytes, program } from "ranksim";

export default program(function* (mpi) {
  const { world } = mpi;
  const next = (world.rank + 1) % world.size;
  const previous = (world.rank + world.size - 1) % world.size;
  // Buffers that have a size, but hold no data.
  const border = bytes("1MB");
  const halo = bytes("1MB");

  for (let step = 0; step < 3; step++) {
    const receiving = yield* world.irecv(halo, previous);
    const sending = yield* world.isend(border, next);
    yield* mpi.compute({ flops: 1e6 }); // The interior.
    yield* mpi.waitAll([sending, receiving]);
    yield* mpi.compute({ flops: 1e5 }); // The edge.
  }
});
