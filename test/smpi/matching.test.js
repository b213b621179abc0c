import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { program, simulate } from "../../index.ts";
import { ANY } from "../../smpi/messages/envelope.ts";
import { MatchQueues } from "../../smpi/messages/match-queues.ts";
import { finishTimes, near, replayRanks } from "../helpers.js";

describe("a match queue", () => {
  const agree = (a, b) => a === b || a === ANY || b === ANY;
  const fits = (a, b) => a.context === b.context && agree(a.source, b.source) && agree(a.tag, b.tag);

  function envelopes(wildcards) {
    const field = (values) => {
      const plain = fc.nat(values - 1);
      return wildcards ? fc.oneof({ arbitrary: plain, weight: 5 }, fc.constant(ANY)) : plain;
    };
    return fc.record({ context: fc.nat(1), source: field(7), tag: field(5) });
  }

  // Bursts of one operation make the queue grow long, drain and grow again.
  function scripts(holdsWildcards) {
    const burst = (operation, wildcards) =>
      fc.tuple(fc.constant(operation), fc.array(envelopes(wildcards), { maxLength: 120, size: "max" }));
    const searches = ["take", "take", "peek"].map((operation) => burst(operation, !holdsWildcards));
    const bursts = fc.oneof({ arbitrary: burst("add", holdsWildcards), weight: 4 }, ...searches, burst("takeOldest"));
    return fc.array(bursts, { minLength: 4, maxLength: 16, size: "max" });
  }

  test.each([
    ["posted receives, which hold wildcards", true],
    ["unmatched sends, asked for with wildcards", false],
  ])("of %s, finds what a plain list finds", (_, holdsWildcards) => {
    let longest = 0;
    const sameAsList = (script) => {
      const queue = new MatchQueues(holdsWildcards, 1);
      const list = [];
      for (const [operation, burst] of script) {
        for (const envelope of burst) {
          if (operation === "add") {
            const entry = { ...envelope };
            queue.add(0, entry);
            longest = Math.max(longest, list.push(entry));
            continue;
          }
          const place = operation === "takeOldest" ? 0 : list.findIndex((entry) => fits(entry, envelope));
          if (queue[operation](0, envelope) !== list[place]) return false;
          if (operation !== "peek" && place >= 0) list.splice(place, 1);
        }
        const left = queue.list(0);
        if (left.length !== list.length || left.some((entry, i) => entry !== list[i])) return false;
      }
      return true;
    };
    fc.assert(fc.property(scripts(holdsWildcards), sameAsList), { seed: 1, numRuns: 100 });
    expect(longest).toBeGreaterThan(256);
  });

  test.each([true, false])("looks at a few of 100,000 entries to find one (wildcards held: %s)", (holdsWildcards) => {
    const count = 100_000;
    let looks = 0;
    class Watched {
      context = 0;
      source = 0;
      constructor(number) {
        this.number = number;
      }
      get tag() {
        looks++;
        return this.number;
      }
    }
    const queue = new MatchQueues(holdsWildcards, 1);
    for (let tag = 0; tag < count; tag++) queue.add(0, new Watched(tag));
    let found = 0;
    for (let tag = count - 1; tag >= 0; tag--)
      if (queue.take(0, { context: 0, source: 0, tag }).number === tag) found++;
    expect(found).toBe(count);
    expect(looks / count).toBeLessThan(20);
  });
});

describe("messages", () => {
  const valueOfRank0 = async (main, options) => (await simulate(program(main), options)).ranks[0].value;

  test.each([0, 1000])("of one sender are received in order, with an eager threshold of %d", async (eager) => {
    const main = function* (mpi) {
      const { world } = mpi;
      if (world.rank === 1) {
        const large = yield* world.isend(new Uint8Array(1e5), 0, { tag: 1 });
        yield* world.send(new Uint8Array(8), 0, { tag: 2 });
        return yield* mpi.wait(large);
      }
      yield* mpi.compute({ flops: 1e9 });
      return [yield* world.recv(new Uint8Array(1e5), 1), yield* world.recv(new Uint8Array(1e5), 1)];
    };
    expect(await valueOfRank0(main, { np: 2, cfg: { "smpi/async-small-thresh": eager } })).toEqual([
      { source: 1, tag: 1, count: 1e5 },
      { source: 1, tag: 2, count: 8 },
    ]);
  });

  test("from any source are received in the order in which they were posted", async () => {
    const main = function* (mpi) {
      const { world } = mpi;
      yield* mpi.compute({ flops: 1e9 * [9, 2, 3, 1][world.rank] });
      if (world.rank > 0) return yield* world.send(new Uint8Array(1), 0);
      const sources = [];
      while (sources.length < 3) sources.push((yield* world.recv(new Uint8Array(1), "any")).source);
      return sources;
    };
    expect(await valueOfRank0(main, { np: 4 })).toEqual([3, 1, 2]);
  });

  test("of a collective do not match a receive of any source and tag", async () => {
    const result = await replayRanks(["bcast 984;sleep 1;send 1 0 984", "irecv -555 -444 984;bcast 984;waitall"]);
    expect(finishTimes(result)[1]).toBeGreaterThan(1.002 - 1e-12);
  });

  test("take the time of the size sent, not of the room to receive", async () => {
    expect(finishTimes(await replayRanks(["send 1 0 984", "recv 0 0 1e9"]))).toEqual(near([0, 0.002]));
  });

  test.each([
    ["are larger than the receive", ["send 1 0 9", "recv 0 0 8"], "truncation"],
    ["are of another type", ["send 1 0 1 1", "recv 0 0 1 5"], "type-mismatch"],
    ["belong to collectives with different roots", ["bcast 8 0", "bcast 8 1"], "collective-mismatch"],
    ["belong to different collectives", ["barrier", "bcast 8 0"], "collective-mismatch"],
  ])("fail the run when they %s, naming both lines", async (_, ranks, code) => {
    expect(await replayRanks(ranks)).toMatchObject({
      status: "failed",
      error: { code, message: expect.stringContaining("trace.txt:2"), at: { file: "trace.txt", line: 5 } },
    });
  });

  test("that nobody receives are a warning", async () => {
    const { status, warnings } = await replayRanks(["send 1 0 8", ""]);
    expect([status, warnings]).toMatchObject(["finished", [{ code: "never-received", at: { line: 2 } }]]);
  });
});
