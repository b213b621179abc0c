// Heat spreads over a square plate, cut into one strip of rows for each rank.
import { program } from "ranksim";

export default program({ params: { n: 256, steps: 6 } }, function* (mpi, { n, steps }) {
  const { world } = mpi;
  const { rank, size } = world;
  const above = rank > 0 ? rank - 1 : null;
  const below = rank < size - 1 ? rank + 1 : null;
  const rows = Math.floor(((rank + 1) * n) / size) - Math.floor((rank * n) / size);

  let grid = new Float64Array((rows + 2) * n);
  let next = grid.slice();
  const row = (i: number) => grid.subarray(i * n, (i + 1) * n);
  if (rank === 0) row(1).fill(1);

  for (let step = 0; step < steps; step++) {
    if (above === null) row(0).set(row(1));
    if (below === null) row(rows + 1).set(row(rows));
    yield* mpi.waitAll([
      yield* world.irecv(row(0), above),
      yield* world.irecv(row(rows + 1), below),
      yield* world.isend(row(1), above),
      yield* world.isend(row(rows), below),
    ]);
    for (let i = n; i < (rows + 1) * n; i++) next[i] = (grid[i - n] + 2 * grid[i] + grid[i + n]) / 4;
    [grid, next] = [next, grid];
    yield* mpi.compute({ flops: 400 * rows * n * (1 + rank / size) });
  }

  const own = grid.subarray(n, (rows + 1) * n).reduce((sum, cell) => sum + cell, 0);
  const heat = yield* world.allreduce(own, "sum");
  if (Math.abs(heat - n) > 1e-9 * n) throw new Error(`the plate holds ${heat} of heat, not ${n}`);
  return heat;
});
