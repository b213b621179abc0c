import { describe, expect, test } from "vitest";
import { compareRuns, describeChange } from "../../../traces/analysis/differences.ts";
import { trafficOf } from "../../../traces/analysis/traffic.ts";
import { flatCluster, flowOf } from "../../helpers.js";
import { wholeRun } from "../saved.js";

const rowsOf = (runs, heading) => compareRuns(...runs).find((section) => section.heading === heading).rows;

describe("differences", () => {
  test.each([
    [2, 2 + 1e-12, "same"],
    [0, 1, "new"],
    [4, 5, "+25%"],
    [4, 1, "−75%"],
    [4, 0, "−100%"],
    [2, 7, "× 3.5"],
  ])("from %d to %d is %s", (from, to, words) => expect(describeChange(from, to)).toBe(words));

  test("rounding in one run is not the base of a factor", async () => {
    const size = flowOf(1e6);
    const [send, receive] = [`compute 1e8;send 0 0 ${size}`, (from) => `irecv ${from} 0 ${size}`];
    const alone = await wholeRun([`${receive(1)};waitall`, send]);
    const shared = await wholeRun([`${receive(1)};${receive(2)};waitall`, send, send]);
    for (const contention of [1e-16, -1e-16]) {
      const analysis = { ...alone.analysis, criticalPath: { ...alone.analysis.criticalPath, contention } };
      expect(rowsOf([{ ...alone, analysis }, shared], "The critical path")).toContainEqual([
        "contention",
        "0 s",
        "1 s",
        "new",
      ]);
    }
  });

  test("of many regions, those that changed most are shown", async () => {
    const main = (last) =>
      function* (mpi) {
        for (let i = 1; i <= 20; i++) yield* mpi.region(`r${i}`, () => mpi.sleep({ seconds: i === 20 ? last : 1 }));
      };
    const rows = rowsOf([await wholeRun(main(1)), await wholeRun(main(2))], "Regions");
    expect([rows.length, rows[0]]).toEqual([12, ["r20", "1 s", "2 s", "+100%"]]);
  });

  test("two host files of one name are told apart by where a rank ran", async () => {
    const on = (hosts) => wholeRun(["compute 1", "compute 1"], { hostfile: "h", files: { h: hosts } });
    const runs = [await on("h0\nh1\n"), await on("h0\nh2\n")];
    expect(rowsOf(runs, "Settings that differ")).toEqual([["host of rank 1", "h1", "h2", ""]]);
  });

  test("inputs that a run does not tell are not said to differ", async () => {
    const run = await wholeRun(["compute 1"], { mapBy: "node" });
    expect(rowsOf([{ ...run, inputs: undefined }, run], "Settings that differ")).toEqual([
      ["parameters and arguments", "unknown", "known", ""],
    ]);
  });

  test("shares change by points", async () => {
    const runs = [await wholeRun(["compute 1e9", "compute 1e9"]), await wholeRun(["compute 2e9", "compute 1e9"])];
    expect(rowsOf(runs, "The run")).toContainEqual(["load balance", "100%", "75%", "−25 pt"]);
  });

  test("a run that stopped does not pass for a faster one", async () => {
    const runs = [await wholeRun(["compute 2e9", "compute 1e9"]), await wholeRun(["compute 1e9", "recv 0 0 8"])];
    expect(rowsOf(runs, "The run").slice(0, 2)).toEqual([
      ["ending", "finished", "deadlock", ""],
      ["time reached", "2 s", "1 s", "−50%"],
    ]);
  });

  test("threads are counted apart from ranks", async () => {
    const main = (threads) => (mpi) => mpi.endpoints(mpi.world, threads, (thread) => thread.world.barrier());
    const rows = rowsOf([await wholeRun(main(1)), await wholeRun(main(3))], "The run");
    expect(rows.slice(1, 3)).toEqual([
      ["ranks", "2", "2", "same"],
      ["further threads", "0", "4", "new"],
    ]);
  });
});

describe("traffic", () => {
  test("is by sender and receiver, of the messages that left in the range", async () => {
    const { timeline } = await wholeRun([
      "send 1 0 100;sleep 1;send 1 0 20;recv 1 0 3;send 1 9 5000",
      "recv 0 0 100;recv 0 0 20;send 0 0 3",
    ]);
    expect(trafficOf(timeline)).toEqual({ size: 2, step: 1, bytes: [0, 120, 3, 0], counts: [0, 2, 1, 0] });
    expect(trafficOf(timeline, 0, 0.5).bytes).toEqual([0, 100, 0, 0]);
    expect(trafficOf(timeline, 0.5).bytes).toEqual([0, 20, 3, 0]);
  });

  test.each([
    [128, 128, 1],
    [129, 65, 2],
    [257, 65, 4],
  ])("of %d ranks has %d groups of %d", async (np, size, step) => {
    const ranks = Array(np)
      .fill("")
      .with(0, `recv ${np - 1} 0 8`)
      .with(-1, "send 0 0 8");
    const { timeline } = await wholeRun(ranks, { platform: flatCluster({ radical: `1-${np}` }) });
    const bytes = Array(size * size)
      .fill(0)
      .with((size - 1) * size, 8);
    expect(trafficOf(timeline)).toMatchObject({ size, step, bytes });
  });
});
