// On this cluster a message of n bytes is on the network for 1 ms + (n + 16) µs.
import { describe, expect, test } from "vitest";
import { finishTimes, near, PLAIN, props, replayRanks, twoHosts } from "../helpers.js";

const OPTIONS = {
  defaults: {},
  eager: { "smpi/async-small-thresh": 1000 },
  overheads: { "smpi/os": "0:0.01:1e-6", "smpi/ois": "0:0.02:2e-6", "smpi/or": "0:0.04:4e-6" },
};

const timesOf = async (ranks, cfg, options) =>
  finishTimes(await replayRanks(ranks, { cfg: { ...PLAIN, ...cfg }, ...options }));

// Measured on smpirun 3.32.
test.each([
  ["send 1 0 0", 1, "defaults", 0, 1.001016],
  ["send 1 0 984", 1, "defaults", 0, 1.002],
  ["send 1 0 65535", 1, "defaults", 0, 1.066551],
  ["send 1 0 65536", 1, "defaults", 1.066552, 1.066552],
  ["send 1 0 984", 1, "eager", 0, 1],
  ["send 1 0 984", 0.0015, "eager", 0, 0.002],
  ["send 1 0 984", 0, "overheads", 0.010984, 0.05692],
  ["send 1 0 99984", 0, "overheads", 0.101, 0.101],
  ["isend 1 0 99984;wait 0 1 0", 0, "overheads", 0.320968, 0.320968],
])("%j, received from %d s on, with %s, ends at %d and %d", async (sender, posted, options, ...ends) => {
  expect(await timesOf([sender, `sleep ${posted};recv 0 0 1e5`], OPTIONS[options])).toEqual(near(ends));
});

test("a message moves once both sides are posted, whether or not they wait", async () => {
  const ranks = ["isend 1 0 99984;sleep 1;wait 0 1 0", "irecv 0 0 99984;sleep 0.05;wait 0 1 0"];
  expect(await timesOf(ranks)).toEqual(near([1, 0.101]));
});

test("a send of more than 2^31 bytes is a large one", async () => {
  expect(await timesOf(["send 1 0 3e9", "recv 0 0 3e9"])).toEqual(near([3000.001016, 3000.001016], 8));
});

test("a sendrecv with oneself is free", async () => {
  expect(await timesOf(["sendRecv 1e6 0 1e6 0 6 6"], OPTIONS.overheads)).toEqual([0]);
});

test("with a finalization barrier, no rank ends before the last has arrived", async () => {
  const [early] = await timesOf(["", "sleep 1"], { "smpi/finalization-barrier": "yes" });
  expect(early).toBeCloseTo(1.001016, 10);
});

describe("overheads", () => {
  test("of receives that complete together are paid in turn", async () => {
    const ranks = ["irecv 1 0 984;irecv 2 0 984;waitall", "send 0 0 984", "send 0 0 984"];
    expect((await timesOf(ranks, OPTIONS.overheads))[0]).toBeCloseTo(0.013984 + 2 * 0.043936, 10);
  });

  test("of a receive are paid in the wait, however long ago the data came", async () => {
    const ranks = ["irecv 1 0 984;sleep 1;wait 1 0 0", "send 0 0 984"];
    expect((await timesOf(ranks, OPTIONS.overheads))[0]).toBeCloseTo(1.043936, 10);
  });

  test.each([
    [5, 1],
    [100, 1],
    [101, 2],
    [1000, 2],
    [1001, 4],
  ])("of %d bytes come from the piece that starts strictly below, or else the lowest: %d s", async (size, seconds) => {
    const [sender] = await timesOf([`send 1 0 ${size}`, "recv 0 0 2000"], { "smpi/os": "100:2:0;10:1:0;1000:4:0" });
    expect(sender).toBe(seconds);
  });

  test("of a host's own replace the option", async () => {
    const platform = twoHosts({ a: { inside: props({ "smpi/os": "0:2ms:0" }) } });
    const [sender] = await timesOf(["send 1 0 8", "recv 0 0 8"], OPTIONS.overheads, { platform });
    expect(sender).toBeCloseTo(0.002, 12);
  });
});

describe("polling", () => {
  // The send to rank 1 is detached and makes its receive end 1.016 ms after the last test.
  const failing = (tests) => [`irecv 1 0 0;${"test 1 0 0;".repeat(tests)}send 1 0 0`, "recv 0 0 0;send 0 0 0"];

  test("the k-th failed test in a row costs k times 100 µs", async () => {
    expect((await timesOf(failing(3)))[1]).toBeCloseTo(0.0006 + 0.001016, 12);
  });

  test("without grow-injected-times, each costs the same", async () => {
    expect((await timesOf(failing(3), { "smpi/grow-injected-times": "no" }))[1]).toBeCloseTo(0.0003 + 0.001016, 12);
  });

  test("one rank's failures raise the cost for the others", async () => {
    const ranks = ["irecv 1 0 0;test 1 0 0;test 1 0 0;waitall", "sleep 1;isend 0 0 0;test 1 0 0"];
    expect((await timesOf(ranks))[1]).toBeCloseTo(1.0003, 12);
  });

  test("a probe sees at 600 µs a message posted at 550 µs", async () => {
    expect((await timesOf(["sleep 0.00055;send 1 0 984", "recv 0 0 -1"]))[1]).toBeCloseTo(0.0006 + 0.002, 12);
  });
});
