import fc from "fast-check";
import { expect, test } from "vitest";
import { bytes, float64, program, simulate } from "../../../index.ts";
import { flowOf, near } from "../../helpers.js";
import { runRanks, values } from "./run.js";

const EDITS = ["keep", "splice", "swap", "reverse", "twice", "wait", "other"];
const turn = fc.record({ edit: fc.constantFrom(...EDITS), pause: fc.nat(3), some: fc.boolean() });
const scripts = fc.record({
  tags: fc.shuffledSubarray([...Array(24).keys()], { minLength: 24 }),
  turns: fc.array(turn, { minLength: 24, maxLength: 24 }),
});

test("waitAny and waitSome give the first complete requests of a list, however it changes between calls", async () => {
  const property = fc.asyncProperty(scripts, async ({ tags, turns }) => {
    // The message with the tag t has arrived 2 ms after t + 1 seconds.
    function* sender(mpi, world) {
      for (let tag = 0; tag < tags.length; tag++) {
        yield* mpi.sleep({ seconds: 1 });
        yield* world.send(bytes(flowOf(1000)), 0, { tag });
      }
    }
    function* receiver(mpi, world) {
      const tagOf = new Map();
      for (const tag of tags) tagOf.set(yield* world.irecv(bytes(1000), 1, { tag }), tag);
      const all = [...tagOf.keys()];
      const list = [...all];
      const open = new Set(all);
      const [got, expected] = [[], []];
      for (const { edit, pause, some } of turns) {
        yield* mpi.sleep({ seconds: pause / 2 });
        const listed = edit === "other" ? list.slice(0, 5) : list;
        const first = Math.min(...listed.filter((each) => open.has(each)).map((each) => tagOf.get(each)));
        if (first === Infinity) continue;
        const end = Math.max(mpi.time, first + 1.002);
        const due = [...listed.keys()].filter((i) => open.has(listed[i]) && tagOf.get(listed[i]) + 1.002 < end + 1e-6);
        const done = some ? yield* mpi.waitSome(listed) : [yield* mpi.waitAny(listed)];
        got.push([done.map(({ index }) => index), Math.round(1e6 * mpi.time)]);
        expected.push([due.slice(0, some ? Infinity : 1), Math.round(1e6 * end)]);
        for (const { index } of done) open.delete(listed[index]);

        const [{ index }] = done;
        if (edit === "splice") list.splice(index, 1);
        if (edit === "swap") list.splice(index, 1, ...list.slice(index + 1).slice(-1));
        if (edit === "reverse") list.reverse();
        if (edit === "twice") list.push(list.at(-1));
        if (edit === "wait" && open.delete(list[0])) yield* mpi.wait(list[0]);
      }
      yield* mpi.waitAll(all);
      return { got, expected };
    }
    const [{ got, expected }] = values(await runRanks([receiver, sender]));
    expect(got).toEqual(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("a rank in waitAny is transferring while a message of its list is on the network, and else waiting", async () => {
  const sender = (seconds) =>
    function* (mpi, world) {
      yield* mpi.sleep({ seconds });
      yield* world.send(bytes(flowOf(999_000)), 0);
    };
  function* receiver(mpi, world) {
    const requests = [];
    for (const peer of [1, 2, 3]) requests.push(yield* world.irecv(bytes(1e6), peer));
    const unlisted = requests.pop();
    yield* mpi.waitAny(requests);
    yield* mpi.waitAny(requests);
    yield* mpi.wait(unlisted);
  }
  // Each message takes a second. The one from rank 3, in the fourth, is not in the list.
  const { time } = (await runRanks([receiver, sender(1), sender(5), sender(3)])).ranks[0];
  expect([time.transferring, time.waiting]).toEqual(near([2, 4]));
});

test("a rank in waitAny shows what its collective does, also while a message of the list is on the network", async () => {
  const waiting = (isAny) =>
    function* (mpi, world) {
      const long = bytes("100MB");
      const requests = [yield* world.rank === 0 ? world.isend(long, 1) : world.irecv(long, 0)];
      requests.push(yield* world.iallreduce(float64.sizeOnly(1e5), "sum"));
      yield* isAny ? mpi.waitAny(requests) : mpi.wait(requests[1]);
      yield* mpi.waitAll(requests);
    };
  const [any, alone] = await Promise.all(
    [true, false].map((isAny) =>
      simulate(
        program((mpi) => waiting(isAny)(mpi, mpi.world)),
        { np: 2 },
      ),
    ),
  );
  expect(alone.time.copying).toBeGreaterThan(0);
  expect(any.time.copying).toBeCloseTo(alone.time.copying, 12);
});
