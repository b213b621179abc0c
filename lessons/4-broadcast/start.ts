import { program } from "ranksim";

const COUNT = 50_000;

export default program(function* (mpi) {
  const { world } = mpi;
  const { rank, size } = world;
  const data = new Float64Array(COUNT);
  if (rank === 0) data.fill(1);

  if (rank === 0) {
    for (let to = 1; to < size; to++) yield* world.send(data, to);
  } else {
    yield* world.recv(data, 0);
  }

  let sum = 0;
  for (let i = 0; i < COUNT; i++) sum += data[i];
  return sum;
});
