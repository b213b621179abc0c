import { program } from "ranksim";

const COUNT = 50_000;

export default program(function* (mpi) {
  const { world } = mpi;
  const { rank, size } = world;
  const data = new Float64Array(COUNT);
  if (rank === 0) data.fill(1);

  const length = COUNT / 20;
  for (let from = 0; from < COUNT; from += length) {
    const piece = data.subarray(from, from + length);
    if (rank > 0) yield* world.recv(piece, rank - 1);
    if (rank < size - 1) yield* world.send(piece, rank + 1);
  }

  let sum = 0;
  for (let i = 0; i < COUNT; i++) sum += data[i];
  return sum;
});
