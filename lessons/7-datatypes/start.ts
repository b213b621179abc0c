import { float64, program, vector } from "ranksim";

const COUNT = 100_000;
const FIELDS = 4; // Mass, x, y and z.

export default program(function* (mpi) {
  const { world } = mpi;
  if (world.rank > 1) return;
  const particles = new Float64Array(COUNT * FIELDS);

  // Each particle's fields lie together.
  const massAt = (i: number) => i * FIELDS;
  const shape = { count: COUNT, blockLength: 1, stride: FIELDS };
  const type = vector(float64, shape);
  const masses = type.at(particles);

  if (world.rank === 0) {
    for (let i = 0; i < COUNT; i++) particles[massAt(i)] = 2;
    yield* world.send(masses, 1);
  }
  if (world.rank === 1) yield* world.recv(masses, 0);

  let total = 0;
  for (let i = 0; i < COUNT; i++) total += particles[massAt(i)];
  return total;
});
