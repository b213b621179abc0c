import fc from "fast-check";
import { expect, test } from "vitest";
import { bytes, program, simulate } from "../../index.ts";
import { finishTimes } from "../helpers.js";

/** Every rank sends to every other at once, after an uneven computation. Sizes spread over `octaves` doublings. */
const crowd = program({ params: { octaves: 1, salt: 0 } }, function* (mpi, { octaves, salt }) {
  const { world } = mpi;
  const size = (from, to) =>
    Math.round(2000 * 2 ** ((octaves * ((from * 7919 + to * 104729 + from * to * salt) % 1000)) / 1000));
  const blocks = (of) => Array.from({ length: world.size }, (_, peer) => bytes(of(peer)));
  yield* mpi.compute({ flops: 1e6 * mpi.random() });
  yield* world.alltoallv(
    blocks((peer) => size(world.rank, peer)),
    blocks((peer) => size(peer, world.rank)),
  );
});

const AT_ONCE = { "smpi/alltoallv": "ompi_basic_linear", "mpi/transfers": 100_000 };
const run = (options, cfg) =>
  simulate(crowd, { platform: "torus", mapBy: "random", ...options, cfg: { ...AT_ONCE, ...cfg } });
const timesOf = async (options, cfg) => finishTimes(await run(options, cfg));

test("among many messages, batched solves keep every rank's time within 1% of the exact one", async () => {
  const runs = fc.record({
    np: fc.integer({ min: 128, max: 144 }),
    seed: fc.nat(1000),
    params: fc.record({ octaves: fc.integer({ min: 4, max: 9 }), salt: fc.integer({ min: 1, max: 99 }) }),
  });
  let batched = 0;
  const property = fc.asyncProperty(runs, async (options) => {
    const [exact, usual] = [await timesOf(options, { "network/tolerance": 0 }), await run(options)];
    const worst = Math.max(...finishTimes(usual).map((time, rank) => Math.abs(time / exact[rank] - 1)));
    expect(worst).toBeLessThan(0.01);
    expect(usual.warnings.map(({ code }) => code)).toEqual(worst > 0 ? ["inexact-rates"] : []);
    if (worst > 0) batched++;
  });
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 3), endOnFailure: true });
  expect(batched).toBeGreaterThan(0);
});

test("a run of 64 ranks is exact, whatever the tolerance", async () => {
  const options = { np: 64, params: { octaves: 9, salt: 31 } };
  expect(await timesOf(options, { "network/tolerance": 0.5 })).toEqual(
    await timesOf(options, { "network/tolerance": 0 }),
  );
});
