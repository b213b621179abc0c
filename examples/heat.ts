// Heat spreads over a square plate, which is cut into one strip of columns for each rank.
import { float64, program, vector } from "ranksim";

export default program({ params: { n: 2048, steps: 5 } }, function* (mpi, { n, steps }) {
  const { world } = mpi;
  const { rank, size } = world;
  const left = rank > 0 ? rank - 1 : null;
  const right = rank < size - 1 ? rank + 1 : null;

  // The strip is stored by rows, with a halo column on each side. So a column is not contiguous.
  const first = Math.floor((rank * n) / size);
  const columns = Math.floor(((rank + 1) * n) / size) - first;
  const width = columns + 2;
  const column = vector(float64, { count: n, blockLength: 1, stride: width });

  // A plate whose edges are at 0, and whose heat is a sine, keeps that shape and fades by a known factor.
  const wave = Array.from({ length: n }, (_, i) => Math.sin((Math.PI * (i + 1)) / (n + 1)));
  const fading = Math.cos(Math.PI / (n + 1));
  const eachCell = (visit: (cell: number, shape: number) => void) => {
    for (let y = 0; y < n; y++) for (let x = 0; x < columns; x++) visit(y * width + x + 1, wave[y] * wave[first + x]);
  };
  let grid = new Float64Array(n * width);
  let next = new Float64Array(n * width);
  eachCell((cell, shape) => {
    grid[cell] = shape;
  });

  for (let step = 0; step < steps; step++) {
    yield* mpi.region("halo", function* () {
      yield* mpi.waitAll([
        yield* world.irecv(column.at(grid, 0), left),
        yield* world.irecv(column.at(grid, columns + 1), right),
        yield* world.isend(column.at(grid, 1), left),
        yield* world.isend(column.at(grid, columns), right),
      ]);
    });
    eachCell((i) => {
      next[i] = (grid[i - 1] + grid[i + 1] + (grid[i - width] ?? 0) + (grid[i + width] ?? 0)) / 4;
    });
    [grid, next] = [next, grid];
    // Ranks differ by up to a half in speed, as they do on a busy machine.
    yield* mpi.region("stencil", () => mpi.compute({ flops: 8 * n * columns * (1 + mpi.random() / 2) }));
  }

  let error = 0;
  eachCell((cell, shape) => {
    error = Math.max(error, Math.abs(grid[cell] - shape * fading ** steps));
  });
  error = yield* world.allreduce(error, "max");
  if (error > 1e-12) throw new Error(`the solution is off by ${error}`);
  return error;
});
