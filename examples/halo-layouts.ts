// The same halo of particles, kept in two layouts. As records, each particle's position must be picked out from among
// its other fields; as one array for each field, the positions already lie together, but take three messages.
// Run it with --cfg packing/enabled:no too: without the cost of packing, the other layout wins.
import { type Data, float64, program, resized, type Steps, struct } from "ranksim";

const FIELDS = 8;

export default program({ params: { particles: 1000 } }, function* (mpi, { particles }) {
  const { world } = mpi;
  const { rank, size } = world;
  const [next, previous] = [(rank + 1) % size, (rank + size - 1) % size];

  function* timed(name: string, parts: [Data, Data][]): Steps<number> {
    yield* world.barrier();
    const start = mpi.time;
    yield* mpi.region(name, function* () {
      for (const [own, halo] of parts) yield* world.sendrecv(own, next, halo, previous);
    });
    return yield* world.allreduce(mpi.time - start, "max");
  }

  // A record is x, vx, y, vy, z, vz, mass and charge.
  const position = struct({ blockLengths: [1, 1, 1], displacements: [0, 16, 32], types: [float64, float64, float64] });
  const record = resized(position, { lb: 0, extent: 8 * FIELDS });
  const [ownRecords, haloRecords] = [rank, -1].map((value) => new Float64Array(FIELDS * particles).fill(value));
  const records = yield* timed("records", [
    [record.at(ownRecords, 0, particles), record.at(haloRecords, 0, particles)],
  ]);

  const axes = ["x", "y", "z"].map((): [Float64Array, Float64Array] => [
    new Float64Array(particles).fill(rank),
    new Float64Array(particles),
  ]);
  const arrays = yield* timed("arrays", axes);

  const isRight = (value: number, i: number) => value === ([0, 2, 4].includes(i % FIELDS) ? previous : -1);
  if (!haloRecords.every(isRight) || !axes.every(([, halo]) => halo.every((value) => value === previous))) {
    throw new Error("a halo is wrong");
  }
  const winner = records < arrays ? "records" : "arrays";
  const inMicroseconds = (seconds: number) => `${(1e6 * seconds).toFixed(0)} µs`;
  if (rank === 0) console.log(`records ${inMicroseconds(records)}, arrays ${inMicroseconds(arrays)}: ${winner} win`);
  return winner;
});
