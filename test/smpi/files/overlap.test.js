// Non-blocking collective access. The one server of `withServers` reads 2 MB/s and writes 1 MB/s.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { byte, bytes, contiguous, program, resized } from "../../../index.ts";
import { replay, simulate } from "../../../node/index.ts";
import { CLI } from "../../cli/cli.js";
import { finishTimes, near, needs, SIMGRID, temporaryFolder, writeFiles } from "../../helpers.js";
import { runRanks, values } from "../api/run.js";
import { withServers } from "./storage.js";

const SLOW = withServers(1, { "io/stripe-size": "1MB" });
const everyOther = resized(contiguous(byte, { count: 1000 }), { lb: 0, extent: 2000 });

/** Two ranks run `body` on a file whose blocks they see in turn, so that a collective access takes two phases. */
function onFile(body, options) {
  function* main(mpi, world) {
    const file = yield* world.open("f", { mode: "update" });
    yield* file.setView({ displacement: 1000 * world.rank, type: everyOther });
    const value = yield* body(file, mpi, world);
    yield* file.close();
    return value;
  }
  return runRanks([main, main], { platform: SLOW, ...options });
}

test("four writes of 1 GB hide behind a sleep of 0.3 s", async () => {
  const main = program(function* (mpi) {
    const file = yield* mpi.world.open("f", { mode: "write" });
    const request = yield* file.iwriteAll(bytes(1e9), { at: mpi.world.rank * 1e9 });
    yield* mpi.sleep({ seconds: 0.3 });
    yield* mpi.wait(request);
    yield* file.close();
  });
  const { simulatedTime } = await simulate(main, { np: 4, platform: "parallel-fs", mapBy: "node" });
  expect(simulatedTime).toBeCloseTo(0.3, 2);
});

test("what a computation does not hide of a write counts as I/O", async () => {
  const { simulatedTime, time, analysis } = await onFile(
    function* (file, mpi) {
      const request = yield* file.iwriteAll(bytes(5e5));
      yield* mpi.compute({ flops: 0.75e9 });
      yield* mpi.wait(request);
    },
    { explain: true },
  );
  expect([simulatedTime, time.computing, time.io, analysis.criticalPath.io]).toEqual(near([1, 0.75, 0.25, 0.25], 2));
});

test.each(["writeAll", "readAll"])(
  "an i%s that is waited for at once takes as long as the blocking call",
  async (call) => {
    const timesOf = async (blocks) =>
      finishTimes(
        await onFile(function* (file, mpi) {
          yield* file.resize(1e6);
          yield* blocks ? file[call](bytes(5e5)) : mpi.wait(yield* file[`i${call}`](bytes(5e5)));
        }),
      );
    expect(await timesOf(false)).toEqual(near(await timesOf(true)));
  },
);

test("several are under way at once, and may be polled in any order", async () => {
  const result = await onFile(function* (file, mpi, { rank }) {
    const requests = [];
    for (let i = 0; i < 3; i++) requests.push(yield* file.iwriteAll(new Uint8Array(1e5).fill(10 * rank + i)));
    const startedAt = mpi.time;
    for (const request of rank ? requests : requests.reverse()) while (!(yield* mpi.test(request)));
    const found = new Uint8Array(3e5);
    yield* mpi.wait(yield* file.ireadAll(found, { at: 0 }));
    return [startedAt, found[0], found[1e5], found[2e5]];
  });
  expect(values(result)).toEqual([near([0, 0, 1, 2], 3), near([0, 10, 11, 12], 3)]);
  // The server writes 600 kB and reads them. Polls that fail grow longer, so the last ends a little late.
  expect(result.simulatedTime).toBeCloseTo(0.6 + 0.3, 1);
});

test("an access keeps the view and the hints of its call", async () => {
  const { simulatedTime } = await onFile(function* (file, mpi, { rank }) {
    yield* mpi.sleep({ seconds: rank });
    const request = yield* file.iwriteAll(bytes(5e5));
    // With these each rank would sieve, and so read and write much more.
    const sparse = resized(byte, { lb: 0, extent: 10 });
    yield* file.setView({ type: sparse, hints: { romio_cb_write: "disable" } });
    yield* mpi.wait(request);
  });
  expect(simulatedTime).toBeCloseTo(1 + 1, 2);
});

function* startsInTurn(file, mpi, world) {
  if (world.rank === 1) yield* world.recv(bytes(8), 0);
  const request = yield* file.iwriteAll(bytes(5e5));
  if (world.rank === 0) yield* world.send(bytes(8), 1);
  yield* mpi.wait(request);
}

test("a rank may start its call only once the other's has returned, and --check finds nothing", async () => {
  const result = await onFile(startsInTurn, { check: true });
  expect([finishTimes(result), result.warnings]).toEqual([near([1, 1], 2), []]);
});

test("--check sees a wait for an access that ends only if a send is buffered", async () => {
  const { error } = await onFile(
    function* (file, mpi, world) {
      if (world.rank === 0) yield* world.send(bytes(8), 1);
      yield* mpi.wait(yield* file.iwriteAll(bytes(1000)));
      if (world.rank === 1) yield* world.recv(bytes(8), 0);
    },
    { check: true },
  );
  expect(error.code).toBe("unsafe-send");
});

test("a wait for an access that the other rank never starts is a deadlock", async () => {
  const { deadlock } = await onFile(function* (file, mpi, world) {
    yield* world.rank === 0 ? mpi.wait(yield* file.iwriteAll(bytes(1000))) : world.recv(bytes(8), 0);
  });
  expect([deadlock.cycle, deadlock.blocked.map(({ call }) => call)]).toEqual([
    [0, 1],
    ["wait", "recv"],
  ]);
});

test("an .rtrace keeps the overlap", async () => {
  const main = program(function* (mpi) {
    const file = yield* mpi.world.open("f", { mode: "write" });
    yield* file.setView({ displacement: 1000 * mpi.world.rank, type: everyOther });
    const request = yield* file.iwriteAll(bytes(5e5), { at: 5e5 });
    yield* startsInTurn(file, mpi, mpi.world);
    yield* mpi.wait(request);
  });
  const trace = join(temporaryFolder(), "t.rtrace");
  const direct = await simulate(main, { np: 2, platform: "parallel-fs", out: [trace] });
  expect(finishTimes(await replay(trace, { platform: "parallel-fs" }))).toEqual(finishTimes(direct));
});

needs("cc")("in C, MPI_File_iwrite_all overlaps a sleep, and a split collective does not", () => {
  const cwd = temporaryFolder();
  writeFiles(cwd, { "p.xml": SLOW });
  const source = fileURLToPath(new URL("overlap.c", import.meta.url));
  const words = [CLI, "run", source, "--np", "2", "--platform", "p.xml"];
  expect(execFileSync(process.execPath, words, { cwd, encoding: "utf8", stdio: "pipe" })).toContain(
    "took 1.00 and 1.50",
  );
});

test("a rank that is granted a lock goes before the one that let it go", async () => {
  const main = program(function* (mpi) {
    const { rank } = mpi.world;
    const file = yield* mpi.world.open("f", { mode: "update" });
    const type = resized(contiguous(byte, { count: 4096 }), { lb: 0, extent: 4 * 4096 });
    yield* file.setView({ displacement: rank * 4096, type });
    const requests = [];
    for (const at of [rank * 1e6, "shared"]) {
      yield* mpi.sleep({ seconds: rank * 1e-4 });
      requests.push(yield* file.iwrite(bytes(1e6), { at }));
    }
    yield* mpi.waitAll(requests);
  });
  // The ranks' sieving windows compete for locks. The times are those of the first release, which has this order.
  const result = await simulate(main, { np: 4, platform: "parallel-fs", mapBy: "node", cfg: SIMGRID });
  expect(finishTimes(result)).toEqual(near([0.013346518, 0.007639097, 0.011932523, 0.010963203], 8));
});
