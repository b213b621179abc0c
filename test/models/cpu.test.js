import { expect, test } from "vitest";
import { finishTimes, flowOf, near, PLAIN, replayRanks, twoHosts } from "../helpers.js";

const onOneHost = async (ranks, a, cfg) =>
  finishTimes(await replayRanks(ranks, { platform: twoHosts({ a }), hosts: ["a"], cfg }));

test("a computation uses one core, however many are idle", async () => {
  expect(await onOneHost(["compute 3e9"], { core: 8 })).toEqual(near([3]));
});

test("three computations share two cores equally, until two are done", async () => {
  expect(await onOneHost(["compute 1e9", "compute 1e9", "compute 2e9"], { core: 2 })).toEqual(near([1.5, 1.5, 2.5]));
});

test("a computation that joins later slows the one under way, and a sleep does not", async () => {
  expect(await onOneHost(["compute 3e9", "sleep 1;compute 1e9"], {})).toEqual(near([4, 3]));
});

test("a host runs at the speed of its pstate", async () => {
  expect(await onOneHost(["compute 1e9"], { speed: "1Gf,250Mf", pstate: 1 })).toEqual(near([4]));
});

test("a message in flight uses no processor", async () => {
  const result = await replayRanks([`isend 1 0 ${flowOf(1e6)};compute 2e9;waitall`, "recv 0 0 1e6"]);
  expect(finishTimes(result)).toEqual(near([2, 1.001]));
});

test("without simulate-computation a compute is free, but a reduction's flops are still charged", async () => {
  const cfg = { ...PLAIN, "smpi/simulate-computation": "no" };
  expect(await onOneHost(["compute 5e9;allreduce 1 2e9"], {}, cfg)).toEqual(near([2]));
});
