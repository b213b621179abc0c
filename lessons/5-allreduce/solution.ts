import { program } from "ranksim";

export default program(function* (mpi) {
  const { world } = mpi;
  const { rank, size } = world;
  const incoming = new Float64Array(1);
  let sum = rank + 1;

  for (let distance = 1; distance < size; distance *= 2) {
    const partner = rank ^ distance;
    const outgoing = Float64Array.of(sum);
    yield* world.sendrecv(outgoing, partner, incoming, partner);
    sum += incoming[0];
  }

  return sum;
});
