// Rank 0 hands out tasks of uneven length to whichever worker is free. It needs two ranks or more.
import { type Mpi, program, type Steps } from "ranksim";

const [TASK, STOP] = [1, 2];

function* master({ world }: Mpi, tasks: number): Steps<number> {
  const cell = new Float64Array(1);
  let total = 0;
  // A worker asks by sending its last answer, or 0 at first. Each is told to stop once.
  for (let task = 1; task < tasks + world.size; task++) {
    const { source } = yield* world.recv(cell, "any");
    total += cell[0];
    yield* world.send(Float64Array.of(task), source, { tag: task <= tasks ? TASK : STOP });
  }
  const expected = (tasks * (tasks + 1) * (2 * tasks + 1)) / 6;
  if (total !== expected) throw new Error(`the squares add up to ${total}, not ${expected}`);
  return total;
}

function* worker(mpi: Mpi): Steps<number> {
  const cell = new Float64Array(1);
  for (let done = 0; ; done++) {
    const { tag } = yield* mpi.world.sendrecv(cell, 0, cell, 0);
    if (tag === STOP) return done;
    yield* mpi.compute({ flops: 1e6 + 2e7 * mpi.random() ** 3 });
    cell[0] **= 2;
  }
}

export default program({ params: { tasks: 40 } }, function* (mpi, { tasks }) {
  return yield* mpi.world.rank === 0 ? master(mpi, tasks) : worker(mpi);
});
