import { program } from "ranksim";

export default program(function* (mpi) {
  const { world } = mpi;
  const { rank, size } = world;
  const incoming = new Float64Array(1);
  let sum = rank + 1;

  const next = (rank + 1) % size;
  const previous = (rank + size - 1) % size;
  const outgoing = Float64Array.of(sum);
  for (let step = 1; step < size; step++) {
    yield* world.sendrecv(outgoing, next, incoming, previous);
    sum += incoming[0];
    outgoing[0] = incoming[0];
  }

  return sum;
});
