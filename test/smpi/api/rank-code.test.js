import { expect, test, vi } from "vitest";
import { program, simulate } from "../../../index.ts";
import { finishTimes, flatCluster, near, refusal } from "../../helpers.js";
import { runRanks, values } from "./run.js";

test("the clock moves with computing and sleeping, and a pstate changes the speed", async () => {
  function* rank(mpi) {
    yield* mpi.compute({ flops: 1e9 });
    yield* mpi.setPstate(1);
    yield* mpi.compute({ flops: 1e9 });
    yield* mpi.sleep({ seconds: 0.5 });
    return [mpi.time, mpi.host];
  }
  const [[time, host]] = values(await runRanks([rank], { platform: flatCluster({ speed: "1Gf,250Mf" }) }));
  expect(time).toBeCloseTo(5.5, 12);
  expect(host).toEqual({ name: "h0", cores: 1, speeds: [1e9, 2.5e8], pstate: 1 });
});

test("each rank's random numbers follow the seed and the rank, and nothing else", async () => {
  const draws = program(function* (mpi) {
    yield* mpi.sleep({ seconds: (mpi.world.size - mpi.world.rank) % 3 });
    return [mpi.random(), mpi.random()];
  });
  const [few, many, other] = await Promise.all(
    [{ np: 2 }, { np: 500 }, { np: 2, seed: 1 }].map(async (options) => values(await simulate(draws, options))),
  );
  expect(many.slice(0, 2)).toEqual(few);
  expect(new Set([...many, ...other].flat()).size).toBe(1004);
  // The mean of 500 uniform draws has a deviation of 0.013.
  expect(Math.abs(many.reduce((sum, [first]) => sum + first, 0) / 500 - 0.5)).toBeLessThan(0.05);
});

test("log stamps a line with the time and the rank", async () => {
  const print = vi.spyOn(console, "log").mockImplementation(() => {});
  await runRanks([
    function* (mpi) {
      yield* mpi.sleep({ seconds: 0.25 });
      mpi.log("done", 3);
    },
  ]);
  expect(print.mock.calls).toEqual([["[0.250000000 s, rank 0]", "done", 3]]);
  print.mockRestore();
});

test("a region gives its body's result and costs nothing", async () => {
  const result = await runRanks([
    function* (mpi) {
      return yield* mpi.region("outer", function* () {
        yield* mpi.region("inner", () => mpi.compute({ flops: 1e9 }));
        return 7;
      });
    },
  ]);
  expect([values(result), finishTimes(result)]).toEqual([[7], near([1])]);
});

test("what a region's body throws after a wait comes out of the region, which is then over", async () => {
  function* rank(mpi) {
    const caught = yield* mpi.region("outer", function* () {
      try {
        yield* mpi.region("inner", function* () {
          yield* mpi.compute({ flops: 1e9 });
          throw new Error("late");
        });
      } catch ({ message }) {
        yield* mpi.compute({ flops: 2e9 });
        return message;
      }
    });
    yield* mpi.compute({ flops: 4e9 });
    return caught;
  }
  const result = await runRanks([rank], { explain: true });
  expect([values(result), finishTimes(result)]).toEqual([["late"], near([7])]);
  const times = Object.fromEntries(result.analysis.regions.map(({ name, time }) => [name, time.computing]));
  expect([times["outer/inner"], times.outer]).toEqual(near([1, 2]));
});

test.each([
  [{ "map-by": "core" }, 'did you mean "mapBy"?'],
  [{ mapBy: "cores" }, '"core", "node" or "random"'],
  [{ np: "2" }, "a whole number"],
  [{ cfg: ["network/model:raw"] }, "values by name"],
])("simulate refuses %j", async (options, hint) => {
  const empty = program(function* () {});
  expect((await refusal(() => simulate(empty, options))).hint).toContain(hint);
});
