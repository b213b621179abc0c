import { program } from "ranksim";

const COUNT = 100_000;
const FIELDS = 4; // Mass, x, y and z.

export default program(function* (mpi) {
  const { world } = mpi;
  if (world.rank > 1) return;
  const particles = new Float64Array(COUNT * FIELDS);

  // All the masses come first, then every x, and so on.
  const massAt = (i: number) => i;
  const masses = particles.subarray(0, COUNT);

  if (world.rank === 0) {
    for (let i = 0; i < COUNT; i++) particles[massAt(i)] = 2;
    yield* world.send(masses, 1);
  }
  if (world.rank === 1) yield* world.recv(masses, 0);

  let total = 0;
  for (let i = 0; i < COUNT; i++) total += particles[massAt(i)];
  return total;
});
