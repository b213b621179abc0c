// Solves A x = 1, where A is the 1-D Laplacian (-1, 2, -1). Each rank holds a stretch of the vectors.
import { program, type Steps } from "ranksim";

export default program({ params: { n: 200 } }, function* (mpi, { n }) {
  const { world } = mpi;
  const { rank, size } = world;
  const left = rank > 0 ? rank - 1 : null;
  const right = rank < size - 1 ? rank + 1 : null;
  const first = Math.floor((rank * n) / size);
  const count = Math.floor(((rank + 1) * n) / size) - first;

  function* multiply(v: Float64Array): Steps<Float64Array> {
    const [before, after] = [new Float64Array(1), new Float64Array(1)];
    yield* world.sendrecv(v.subarray(-1), right, before, left);
    yield* world.sendrecv(v.subarray(0, 1), left, after, right);
    yield* mpi.compute({ flops: 3 * count });
    return v.map((value, i) => 2 * value - (v[i - 1] ?? before[0]) - (v[i + 1] ?? after[0]));
  }

  function* dot(a: Float64Array, b: Float64Array): Steps<number> {
    const own = a.reduce((sum, value, i) => sum + value * b[i], 0);
    yield* mpi.compute({ flops: 2 * count });
    return yield* world.allreduce(own, "sum");
  }

  const x = new Float64Array(count);
  const residual = new Float64Array(count).fill(1);
  const direction = residual.slice();
  let iterations = 0;
  for (let norm = yield* dot(residual, residual); norm > 1e-18; iterations++) {
    const image = yield* multiply(direction);
    const step = norm / (yield* dot(direction, image));
    for (let i = 0; i < count; i++) {
      x[i] += step * direction[i];
      residual[i] -= step * image[i];
    }
    const next = yield* dot(residual, residual);
    for (let i = 0; i < count; i++) direction[i] = residual[i] + (next / norm) * direction[i];
    yield* mpi.compute({ flops: 6 * count });
    norm = next;
  }

  // The solution is a parabola.
  for (const [i, value] of x.entries()) {
    const exact = ((first + i + 1) * (n - first - i)) / 2;
    if (Math.abs(value / exact - 1) > 1e-8) throw new Error(`x[${first + i}] is ${value}, not ${exact}`);
  }
  return iterations;
});
