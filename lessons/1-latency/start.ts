import { program } from "ranksim";

const ROWS = 50;
const COLUMNS = 1000;

export default program(function* (mpi) {
  const { world } = mpi;
  if (world.rank > 1) return;
  const table = new Float64Array(ROWS * COLUMNS);
  if (world.rank === 0) table.fill(1);

  for (let i = 0; i < ROWS; i++) {
    const row = table.subarray(i * COLUMNS, (i + 1) * COLUMNS);
    if (world.rank === 0) yield* world.send(row, 1);
    if (world.rank === 1) yield* world.recv(row, 0);
  }

  return table.reduce((sum, cell) => sum + cell);
});
