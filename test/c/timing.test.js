import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { float64, int64, program, vector } from "../../index.ts";
import { replay, simulate } from "../../node/index.ts";
import { runCompiler } from "../../node/native/compile/build.ts";
import { finishTimes, flatCluster, near, needs, refusal, SIMGRID, temporaryFolder, writeFiles } from "../helpers.js";

const source = (name) => fileURLToPath(new URL(`timing/${name}`, import.meta.url));
const withCompiler = needs("cc");
const withBoth = withCompiler === test ? needs("smpirun") : withCompiler;
const NO_COMPUTATION = { "smpi/simulate-computation": "no" };

/** A folder with a platform, and the program built in it. */
function prepare(name, cluster) {
  const folder = temporaryFolder();
  writeFiles(folder, { "p.xml": flatCluster(cluster) });
  if (name) runCompiler("c", ["-O2", source(name), "-o", join(folder, "app")]);
  return { folder, app: join(folder, "app"), platform: join(folder, "p.xml") };
}

withBoth.each(["farm.c", "heat.c", "nbody.c", "samplesort.c"])("%s gets smpirun's times", async (file) => {
  const name = `../../conformance/generator/programs/${file}`;
  const { folder, app, platform } = prepare(name, { bw: "125MBps", lat: "20us", bb_bw: "300MBps", bb_lat: "5us" });
  execFileSync("smpicc", ["-O2", source(name), "-o", "native"], { cwd: folder });
  for (const [np, length] of [
    [8, 100],
    [5, 30_000],
  ]) {
    const cfg = ["smpi/simulate-computation:no", "network/optim:Full", "smpi/display-timing:yes"].map(
      (each) => `--cfg=${each}`,
    );
    const words = ["-np", np, "-platform", platform, ...cfg, "--log=root.fmt:%.12r%e%m%n", "./native", length].map(
      String,
    );
    const { stderr } = spawnSync("smpirun", words, { cwd: folder, encoding: "utf8" });
    const theirs = Number(/^(\S+) Simulated time/m.exec(stderr)[1]);
    const { simulatedTime } = await simulate(app, {
      np,
      platform,
      args: [`${length}`],
      cfg: { ...SIMGRID, ...NO_COMPUTATION },
    });
    expect(Math.abs(simulatedTime / theirs - 1)).toBeLessThan(1e-6);
  }
});

withCompiler("a C program gets the times of its TypeScript twin", async () => {
  const twin = program(function* (mpi) {
    const { world } = mpi;
    const { rank, size } = world;
    const column = vector(float64, { count: 64, blockLength: 1, stride: 64 }).sizeOnly();
    const half = yield* world.split(rank % 2, { key: -rank });
    const requests = [
      yield* world.irecv(column, (rank + size - 1) % size, { tag: 3 }),
      yield* world.isend(column, (rank + 1) % size, { tag: 3, mode: "synchronous" }),
      yield* half.iallreduce(int64.sizeOnly(3000), "sum"),
    ];
    while (!(yield* mpi.test(requests[0])));
    yield* mpi.waitAll(requests);
    yield* world.bcast(int64.sizeOnly(3000), size - 1);
  });
  const options = { np: 7, platform: "ethernet", cfg: NO_COMPUTATION };
  expect(finishTimes(await simulate(source("twin.c"), options))).toEqual(finishTimes(await simulate(twin, options)));
});

withCompiler("computation is counted, repeats bit for bit, scales, and is traced", async () => {
  const { folder, app, platform } = prepare("counted.c");
  const run = (cfg, out) => simulate(app, { np: 3, platform, args: ["1000000"], cfg, out });
  const trace = join(folder, "t.rtrace");
  const times = finishTimes(await run({}, [trace]));
  // A step multiplies, flips bits, counts, compares and branches: five instructions, on hosts of 1 Gflop/s.
  expect([times[1] - times[0], times[2] - times[1]]).toEqual(near([5e-3, 5e-3], 12));
  expect(finishTimes(await run())).toEqual(times);
  expect(finishTimes(await replay(trace, { platform }))).toEqual(times);
  expect(finishTimes(await run({ "c/flops-per-instruction": 2 }))).toEqual(times.map((time) => 2 * time));
  expect(finishTimes(await run(NO_COMPUTATION))).toEqual([0, 0, 0]);
  const timed = await run({ "c/computation": "time", "c/flops-per-instruction": 0 });
  expect(timed.time.computing).toBeGreaterThan(0);
});

withCompiler("a deadlock names each rank's call, line and function", async () => {
  const { status, error, deadlock } = await simulate(source("counted.c"), { np: 2, args: ["1", "stuck"] });
  const line =
    1 +
    readFileSync(source("counted.c"), "utf8")
      .split("\n")
      .findIndex((text) => text.includes("MPI_Recv"));
  expect([status, deadlock.cycle]).toEqual(["deadlock", [0, 1]]);
  expect(deadlock.blocked[1]).toMatchObject({
    call: "MPI_Recv",
    at: { file: expect.stringMatching(/counted\.c$/), line, function: "wait_for" },
  });
  expect(error.message).toContain(`counted.c:${line}, in wait_for`);
});

withCompiler("a split of an intercommunicator by host keeps both sides", async () => {
  const { folder } = prepare();
  writeFiles(folder, {
    "split.c": `#include <mpi.h>
      int main(void) {
        int me, near, far;
        MPI_Comm side, bridge, node;
        MPI_Init(0, 0);
        MPI_Comm_rank(MPI_COMM_WORLD, &me);
        MPI_Comm_split(MPI_COMM_WORLD, me > 0, me, &side);
        MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, !me, 7, &bridge);
        MPI_Comm_split_type(bridge, MPI_COMM_TYPE_SHARED, me, MPI_INFO_NULL, &node);
        MPI_Comm_size(node, &near);
        MPI_Comm_remote_size(node, &far);
        MPI_Finalize();
        return near != (me ? 3 : 1) || far != (me ? 1 : 3);
      }`,
  });
  expect(await simulate(join(folder, "split.c"), { np: 4, platform: "laptop" })).toMatchObject({ status: "finished" });
});

test("a module of the first release is refused", async () => {
  const { code, hint } = await refusal(() => simulate(source("format-1.wasm"), { np: 2 }));
  expect([code, hint]).toEqual(["older-format", expect.stringContaining("build it again")]);
});

withCompiler("ranks that compute at the same time get the times and the order of ranks that take turns", async () => {
  const { folder, app, platform } = prepare("overlap.c", { core: 2 });
  for (const cfg of [{}, { "noise/computation": 0.1 }, SIMGRID]) {
    // A run that writes a trace needs each length at once, so its ranks take turns.
    const run = async (name, out) => {
      const result = await simulate(app, { np: 5, platform, cfg, out, args: [join(folder, name)] });
      return [finishTimes(result), readFileSync(join(folder, name), "utf8")];
    };
    const inTurns = await run("turns", [join(folder, "t.rtrace")]);
    expect(inTurns[1]).toHaveLength(40);
    for (let i = 0; i < 3; i++) expect(await run("together")).toEqual(inTurns);
  }
});

withCompiler("a program's own operators serve non-blocking reductions that run a library's algorithms", async () => {
  const { app, platform } = prepare("pending-operators.c");
  for (const selector of ["ompi", "mpich"]) {
    const result = await simulate(app, { np: 5, platform, cfg: { "smpi/coll-selector": selector } });
    expect([result.error, result.status]).toEqual([undefined, "finished"]);
    expect(result.algorithms.map(({ algorithm }) => algorithm)).not.toContain("linear");
  }
});

withCompiler(
  "loops of polls end when a wait or the clock would have them, and an endless one is a deadlock",
  async () => {
    const { app, platform } = prepare("poll.c");
    const [byClock, answered] = finishTimes(await simulate(app, { np: 2, platform }));
    // Each message takes 1 ms + 24 µs, and under a microsecond of overheads.
    expect(answered).toBeCloseTo(1 + 2 * 1.024e-3, 5);
    expect([byClock > 2.001, byClock < 2.012]).toEqual([true, true]);
    expect((await simulate(app, { np: 2, platform, args: ["never"] })).status).toBe("deadlock");
  },
);
