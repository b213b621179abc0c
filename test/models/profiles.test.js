import { describe, expect, test } from "vitest";
import { finishTimes, flowOf, near, replayRanks, twoHosts } from "../helpers.js";

const message = (bytes) => [`send 1 0 ${flowOf(bytes)}`, `recv 0 0 ${flowOf(bytes)}`];

/** Replays `ranks` with `profile` as that attribute of host a or of the wire. */
function withProfile(element, attribute, profile, ranks, options) {
  const platform = twoHosts({ [element]: { [attribute]: "profile.txt" } });
  return replayRanks(ranks, { platform, files: { "profile.txt": profile }, ...options });
}

describe("a speed profile", () => {
  test.each([
    ["applies from date 0", "0 0.5", 6],
    ["keeps the work already done", "1 0.5", 1 + 2 / 0.5],
    ["stops the work while it is 0", "1 0\n11 1", 13],
    ["repeats with its period", "PERIODICITY 2\n0 1\n1 0.25", 4 + 0.5],
    ["loops after its last event", "LOOPAFTER 3\n0 1\n1 0", 9],
    ["does not prolong the run", "100 0.5", 3],
  ])("%s", async (_, profile, seconds) => {
    const result = await withProfile("a", "speed_file", profile, ["compute 3e9"]);
    expect([...finishTimes(result), result.simulatedTime]).toEqual(near([seconds, seconds]));
  });
});

describe("a stochastic profile", () => {
  const profile = "STOCHASTIC LOOP\nUNIF 0.1 0.3 UNIF 0.2 1\nEXP 5 NORM 0.6 0.05";
  const timeWith = async (seed) =>
    finishTimes(await withProfile("a", "speed_file", profile, ["compute 3e9"], { seed }))[0];

  test("gives smpirun's time with the default seed", async () => {
    expect(await timeWith(undefined)).toBeCloseTo(4.37867296373, 9);
  });

  test("repeats with the same seed, and differs with another", async () => {
    const [first, again, other] = [await timeWith(7), await timeWith(7), await timeWith(8)];
    expect(again).toBe(first);
    expect(other).not.toBe(first);
  });
});

describe("a bandwidth profile", () => {
  test.each([
    ["slows a flow under way", "1.001 5e5", 1.001 + 2],
    ["never lifts a flow above the bandwidth that it began with", "1.001 4e6", 2.001],
    ["stops a flow while it is 0", "1.001 0\n6.001 1e6", 7.001],
    ["acts on a flow that is still in its latency", "0.0005 5e5", 4.001],
    ["sets the bandwidth of later flows", "0 4e6", 0.501],
  ])("%s", async (_, profile, seconds) => {
    expect(finishTimes(await withProfile("wire", "bandwidth_file", profile, message(2e6)))[1]).toBeCloseTo(seconds, 10);
  });
});

describe("a latency profile", () => {
  test.each([
    ["delays later flows", "0 0.5", 2.5],
    ["makes no flow wait again", "1 0.5", 2.001],
    ["tightens the TCP window's cap on a flow under way", "1.001 4.194304", 1.001 + 1e6 / 5e5],
  ])("%s", async (_, profile, seconds) => {
    expect(finishTimes(await withProfile("wire", "latency_file", profile, message(2e6)))[1]).toBeCloseTo(seconds, 10);
  });
});

describe("a run fails, saying what and when,", () => {
  const late = ["sleep 2;send 1 0 8", "recv 0 0 8"];

  test.each([
    ["a", "state_file", ["compute 3e9"], "host-off", 1.5, 'host "a" went off at 1.5 s, under rank 0'],
    ["wire", "state_file", message(2e6), "link-off", 1.5, 'link "wire" went off at 1.5 s'],
    ["wire", "state_file", late, "link-off", 2, 'link "wire" was off at 2 s'],
    ["a", "speed_file", ["compute 3e9"], "stalled", 1.5, 'the speed of host "a" stays 0'],
    ["wire", "bandwidth_file", message(2e6), "stalled", 1.5, 'the bandwidth of link "wire" stays 0'],
  ])("when %s's %s drops to 0 under %j", async (element, attribute, ranks, code, simulatedTime, words) => {
    const result = await withProfile(element, attribute, "1.5 0", ranks);
    expect(result).toMatchObject({
      status: "failed",
      simulatedTime,
      error: { code, message: expect.stringContaining(words), at: { file: "profile.txt" } },
    });
    expect(result.ranks.at(-1).finishTime).toBeNull();
  });

  test.each(["PERIODICITY 1\n0 0", "STOCHASTIC LOOP\nDET 1 UNIF 0 0", "STOCHASTIC LOOP\nDET 1 NORM 0 0"])(
    "when the repeating profile %j is always 0",
    async (profile) => {
      const { error } = await withProfile("a", "speed_file", profile, ["compute 3e9"]);
      expect(error.code).toBe("stalled");
    },
  );
});

test("another host's periodic profile does not hide a stall", async () => {
  const platform = twoHosts({ a: { speed_file: "a.txt" }, b: { speed_file: "b.txt" } });
  const files = { "a.txt": "1 0", "b.txt": "PERIODICITY 2\n0 1\n1 0.5" };
  const result = await replayRanks(["compute 3e9"], { platform, files });
  expect(result).toMatchObject({ simulatedTime: 1, error: { code: "stalled" } });
});

test("a host may go off once its ranks have finished", async () => {
  const result = await withProfile("a", "state_file", "1.5 0", ["compute 1e9", "compute 3e9"]);
  expect(finishTimes(result)).toEqual(near([1, 3]));
});

test("a link may be off while no message needs it", async () => {
  const result = await withProfile("wire", "state_file", "0.5 0\n1 1", ["sleep 2;send 1 0 984", "recv 0 0 984"]);
  expect(finishTimes(result)).toEqual(near([2, 2.002]));
});

test("a periodic profile does not hide a deadlock", async () => {
  const result = await withProfile("a", "speed_file", "PERIODICITY 2\n0 1\n1 0.5", ["recv 1 0 8", "recv 0 0 8"]);
  expect(result).toMatchObject({ status: "deadlock", simulatedTime: 0 });
});

test("a value that holds for no time does not keep a stalled run alive", async () => {
  const { error } = await withProfile("a", "speed_file", "PERIODICITY 1\n0 0\n1 1", ["compute 1e9"]);
  expect(error.code).toBe("stalled");
});
