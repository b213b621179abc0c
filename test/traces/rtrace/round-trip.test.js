import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { bytes, program } from "../../../index.ts";
import { replay, simulate } from "../../../node/index.ts";
import { flatCluster, ROOT, refusal, temporaryFolder, traceOf, warningCodes, writeFiles } from "../../helpers.js";
import { programFrom, scripts } from "./random-programs.js";

function expectAlike(replayed, direct) {
  expect([replayed.status, replayed.error]).toEqual([direct.status, direct.error]);
  expect(direct.status).toBe("finished");
  for (const [rank, { finishTime }] of direct.ranks.entries()) {
    expect(Math.abs(replayed.ranks[rank].finishTime - finishTime)).toBeLessThanOrEqual(1e-9 * finishTime);
  }
}

/** A replay sleeps through a loop of probes, so none of those ends within a nanosecond of another event and moves it. */
const FINE = { "surf/precision": 1e-13 };

const OTHER = {
  platform: "fat-tree",
  cfg: {
    ...FINE,
    "smpi/coll-selector": "ompi",
    "smpi/os": "0:1e-6:1e-10",
    "smpi/ois": "0:2e-6:0",
    "smpi/or": "0:3e-6:0",
    "smpi/test": "1us",
  },
};

test("a random program recorded on one platform replays on another as it runs there", async () => {
  const folder = temporaryFolder();
  const [first, second] = ["a.rtrace", "b.rtrace"].map((name) => join(folder, name));
  const property = fc.asyncProperty(scripts, fc.integer({ min: 1, max: 7 }), async (script, np) => {
    // A trace does not hold failed polls, so fewer of them only save time.
    const cfg = { "smpi/test": "100us", "smpi/iprobe": "100us" };
    await simulate(programFrom(script), { np, platform: "ethernet", cfg, out: [first] });
    const replayed = await replay(first, { ...OTHER, out: [second] });
    expectAlike(replayed, await simulate(programFrom(script), { np, ...OTHER }));
    expect(warningCodes(replayed)).not.toContain("timing-dependent");
    // A replay is a run too, and its trace loses nothing either.
    expectAlike(await replay(second, { cfg: FINE }), await simulate(programFrom(script), { np, cfg: FINE }));
  });
  await fc.assert(property, { seed: 5, numRuns: Number(process.env.RANKSIM_RUNS ?? 120) });
});

test("a computation's bytes and a loop that watches the clock replay as they ran", async () => {
  const trace = join(temporaryFolder(), "run.rtrace");
  const main = program(function* (mpi) {
    yield* mpi.compute({ flops: 1e6, bytes: 1e8 });
    yield* mpi.compute({ bytes: 1e8, footprint: 2e6 });
    if (mpi.world.rank === 0) while (mpi.time < 1) yield* mpi.world.iprobe("any");
  });
  const options = { platform: "dragonfly" };
  const recorded = await simulate(main, { np: 8, ...options, out: [trace] });
  expectAlike(await replay(trace, options), recorded);
});

// The file stands for those that users have kept. Never write it anew.
test("format 3 replays", async () => {
  const cfg = { "node/core-bandwidth": "1GBps", "node/cache": 1e6 };
  const { simulatedTime } = await replay(join(ROOT, "test/traces/rtrace/format-3.rtrace"), { cfg });
  expect(simulatedTime).toBeCloseTo(2 + 0.75 * 4, 12);
});

// This one too.
test("format 4 replays", async () => {
  const folder = temporaryFolder();
  writeFiles(folder, { "p.xml": flatCluster({ bw: "1MBps", lat: "0s" }) });
  const result = await replay(join(ROOT, "test/traces/rtrace/format-4.rtrace"), { platform: join(folder, "p.xml") });
  // The message of a second leaves when its receive is posted, and only then does rank 0 sleep.
  expect(result.simulatedTime).toBeCloseTo(2 + 1 + 4, 5);
});

test("a .ti trace says that it lacks a computation's bytes", async () => {
  const out = [join(temporaryFolder(), "run.ti")];
  const main = program((mpi) => mpi.compute({ flops: 1, bytes: 8 }));
  expect(warningCodes(await simulate(main, { np: 1, out }))).toEqual(["ti-bytes"]);
});

const examples = readdirSync(join(ROOT, "examples")).filter((name) => name.endsWith(".ts"));

test.each(examples)("%s replays as it runs, on another platform unless it depends on wildcards", async (name) => {
  const trace = join(temporaryFolder(), "run.rtrace");
  const path = join(ROOT, "examples", name);
  const params = name === "heat.ts" ? { n: 256 } : {};
  const recorded = await simulate(path, { np: 6, params, platform: "ethernet", out: [trace] });
  const here = await replay(trace, { platform: "ethernet" });
  expectAlike(here, recorded);
  expect(warningCodes(here)).toEqual(name === "master-workers.ts" ? ["timing-dependent"] : []);
  if (here.warnings.length === 0)
    expectAlike(await replay(trace, OTHER), await simulate(path, { np: 6, params, ...OTHER }));
});

test("choices by timing are replayed as they were made, and counted", async () => {
  const trace = join(temporaryFolder(), "run.rtrace");
  const racing = program(function* (mpi) {
    const { world } = mpi;
    if (world.rank > 0) {
      yield* mpi.compute({ flops: 1e7 / world.rank });
      return yield* world.send(bytes(1e5), 0, { tag: world.rank });
    }
    const requests = [yield* world.irecv(bytes(1e5), 1), yield* world.irecv(bytes(1e5), "any")];
    yield* mpi.testAll(requests);
    yield* mpi.compute({ flops: 1 });
    for (const _ of requests) yield* mpi.waitAny(requests);
  });
  const recorded = await simulate(racing, { np: 3, out: [trace] });
  expect(readFileSync(trace, "utf8")).toContain(
    "0 irecv 0 1 -1 -1 100000 0 2 2\n0 test 0 0 1\n0 compute 1\n0 waitany 1 1 0\n0 waitany 1 0\n",
  );
  const replayed = await replay(trace);
  expectAlike(replayed, recorded);
  expect(replayed.warnings[0].message).toMatch(/: 1 receive or probe .*; 1 wait or test .*; 1 poll /);
});

test("a trace of SimGrid converts, with its loose sizes", async () => {
  const folder = temporaryFolder();
  const [text, trace] = ["t.txt", "t.rtrace"].map((name) => join(folder, name));
  const lines = (rank) =>
    `isend ${1 - rank} 3 70000 0;irecv ${1 - rank} 3 70000 0;reduce 9 1e6 1 1;gather 5 ${rank ? 0 : 7} 0 1 1;allgatherv 3 3 3;waitall`;
  writeFileSync(text, traceOf([lines(0), lines(1)]));
  await replay(text, { out: [trace] });
  expectAlike(await replay(trace, OTHER), await replay(text, OTHER));
});

test("the trace of a deadlock replays to the deadlock, and says that the run had stopped", async () => {
  const trace = join(temporaryFolder(), "run.rtrace");
  const stuck = program(function* ({ world }) {
    yield* world.recv(bytes(1), 1 - world.rank);
  });
  expect(warningCodes(await simulate(stuck, { np: 2, out: [trace] }))).toEqual(["unfinished-trace"]);
  const { status, deadlock, warnings } = await replay(trace);
  expect([status, deadlock.cycle]).toEqual(["deadlock", [0, 1]]);
  expect(warnings.map(({ message }) => message)).toEqual([
    "2 of the ranks had not finished when the recorded run stopped",
  ]);
});

test("a refused run leaves the earlier trace whole, and no draft", async () => {
  const folder = temporaryFolder();
  const [text, trace, platform] = ["t.txt", "t.rtrace", "p.xml"].map((name) => join(folder, name));
  for (const [path, content] of [
    [text, "0 compute 1\n0 compte 1\n"],
    [trace, "earlier"],
    [platform, flatCluster()],
  ])
    writeFileSync(path, content);
  expect((await refusal(() => replay(text, { platform, out: [trace] }))).code).toBe("unknown-action");
  expect([readFileSync(trace, "utf8"), readdirSync(folder).length]).toEqual(["earlier", 3]);
});

test("a waitall of SimGrid's format stays one call in .rtrace, so it takes its messages as they come", async () => {
  const folder = temporaryFolder();
  const lines = [
    "0 irecv 1 0 8 0",
    "0 irecv 2 0 8 0",
    "0 waitall",
    "1 compute 1e6",
    "1 send 0 0 8 0",
    "2 send 0 0 8 0",
  ];
  const [given, written] = ["t.txt", "t.rtrace"].map((name) => join(folder, name));
  writeFileSync(given, lines.join("\n"));
  const options = { np: 3, cfg: { "mpi/overhead": "1us" } };
  const direct = await replay(given, { ...options, out: [written] });
  expectAlike(await replay(written, options), direct);
});
