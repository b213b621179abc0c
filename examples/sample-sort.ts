// Sorts random keys across the ranks: samples choose the splitters, and one all-to-all moves the keys.
import { program } from "ranksim";

export default program({ params: { keysEach: 20_000 } }, function* (mpi, { keysEach }) {
  const { world } = mpi;
  const { rank, size } = world;
  const sort = function* (keys: Uint32Array) {
    yield* mpi.compute({ flops: 10 * keys.length * Math.log2(keys.length + 1) });
    return keys.sort();
  };
  const keys = yield* sort(Uint32Array.from({ length: keysEach }, () => mpi.random() * 2 ** 24));

  const samples = new Uint32Array(size * size);
  const own = Uint32Array.from({ length: size }, (_, i) => keys[Math.floor((i * keysEach) / size)]);
  yield* world.allgather(own, samples);
  samples.sort();
  const cuts = Array.from({ length: size }, (_, to) => keys.findLastIndex((key) => key < samples[to * size]) + 1);
  const outgoing = cuts.map((cut, to) => keys.subarray(cut, cuts[to + 1]));

  const counts = Int32Array.from(outgoing, (block) => block.length);
  yield* world.alltoall(counts, counts);
  const starts = [0];
  for (const count of counts) starts.push(starts[starts.length - 1] + count);
  const mine = new Uint32Array(starts[size]);
  const incoming = outgoing.map((_, from) => mine.subarray(starts[from], starts[from + 1]));
  yield* world.alltoallv(outgoing, incoming);
  yield* sort(mine);

  const total = (list: Uint32Array) => list.reduce((sum, key) => sum + key, 0);
  const lost = yield* world.allreduce(total(keys) - total(mine), "sum");
  const largestBefore = yield* world.exscan(mine.at(-1) ?? 0, "max");
  if (lost !== 0 || mine[0] < (largestBefore ?? 0)) throw new Error(`the keys of rank ${rank} are out of order`);
  return mine.length;
});
