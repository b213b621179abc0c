import { expect, test } from "vitest";
import { replayRanks } from "../helpers.js";

test("two large sends to each other are a cycle, explained by the threshold", async () => {
  const result = await replayRanks(["sleep 2;send 1 0 65536;recv 1 0 65536", "send 0 0 65536;recv 0 0 65536"]);
  expect(result).toMatchObject({ status: "deadlock", simulatedTime: 2, deadlock: { cycle: [0, 1] } });
  expect(result.error.message.split("\n")).toEqual([
    "deadlock at 2 s, with 2 of 2 ranks blocked",
    "  cycle: 0 → 1 → 0",
    "  rank 0 waits in send (trace.txt:3) for rank 1 to receive 64 KiB with tag 0 on the world",
    "  rank 1 waits in send (trace.txt:7) for rank 0 to receive 64 KiB with tag 0 on the world",
  ]);
  expect(result.error.hint).toContain("smpi/send-is-detached-thresh");
});

test("a wait for a rank that has finished says so, and that rank keeps its time", async () => {
  const { error, deadlock, ranks } = await replayRanks(["recv 1 4 8", "sleep 1"]);
  expect(error.message).toContain("for rank 1 to send with tag 4 on the world, but rank 1 has finished");
  expect(deadlock).toMatchObject({
    cycle: [],
    blocked: [{ rank: 0, call: "recv", at: { line: 2 }, waitsFor: [{ kind: "receive", peer: 1, tag: 4 }] }],
  });
  expect(ranks.map(({ finishTime }) => finishTime)).toEqual([null, 1]);
});

test("a message that differs only by its tag is pointed out", async () => {
  const { error } = await replayRanks(["send 1 7 8", "recv 0 8 8"]);
  expect(error.hint).toContain("has tag 7, and the receive wants tag 8");
});

test("a collective that a rank skips is named", async () => {
  const { error } = await replayRanks(["barrier", "barrier", ""]);
  expect(error).toMatchObject({
    message: expect.stringContaining("waits in barrier"),
    hint: "every rank of a communicator must call its collectives",
  });
});

test("a probe for a message that never comes is a deadlock, not an endless run", async () => {
  expect((await replayRanks(["recv 1 0 -1", ""])).status).toBe("deadlock");
});

test("a cycle of a thousand ranks is told in a few lines", async () => {
  const ranks = Array.from({ length: 1000 }, (_, rank) => `recv ${(rank + 1) % 1000} 0 8`);
  const { error, deadlock } = await replayRanks(ranks);
  expect(deadlock.cycle).toHaveLength(1000);
  expect(error.message.split("\n").length).toBeLessThan(12);
});
