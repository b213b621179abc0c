import { program } from "ranksim";

export default program(function* (mpi) {
  const { world } = mpi;
  const { rank, size } = world;

  // Slab i belongs to rank holders[i].
  const holders = Array.from({ length: size }, (_, i) => i);
  if (rank === 0) mpi.log("the holders are", holders);

  const slab = holders.indexOf(rank);
  const next = holders[(slab + 1) % size];
  const previous = holders[(slab + size - 1) % size];
  const face = new Float64Array(12_500).fill(slab);
  const halo = new Float64Array(12_500);
  yield* world.sendrecv(face, next, halo, previous);

  // How far back the halo came from.
  return (slab - halo[0] + size) % size;
});
