// A halo exchange of sizes only with six neighbours, by non-blocking calls.
import { bytes, program } from "ranksim";

export default program(function* (mpi) {
  const { world } = mpi;
  const { rank, size } = world;
  const neighbours = [1, -1, 8, -8, 64, -64].map((step) => (rank + step + 64 * size) % size);
  const face = bytes("72KiB");
  for (let step = 0; step < 15; step++) {
    yield* mpi.compute({ flops: 8e6 * (0.9 + 0.2 * mpi.random()) });
    const requests = [];
    for (const from of neighbours) requests.push(yield* world.irecv(face, from));
    for (const to of neighbours) requests.push(yield* world.isend(face, to));
    yield* mpi.waitAll(requests);
  }
});
