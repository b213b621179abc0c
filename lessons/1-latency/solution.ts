import { program } from "ranksim";

const ROWS = 50;
const COLUMNS = 1000;

export default program(function* (mpi) {
  const { world } = mpi;
  if (world.rank > 1) return;
  const table = new Float64Array(ROWS * COLUMNS);
  if (world.rank === 0) table.fill(1);

  if (world.rank === 0) yield* world.send(table, 1);
  if (world.rank === 1) yield* world.recv(table, 0);

  return table.reduce((sum, cell) => sum + cell);
});
