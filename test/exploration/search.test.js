import { expect, test } from "vitest";
import { memoryFiles } from "../../base/files.ts";
import { bytes } from "../../index.ts";
import { programSetup } from "../../simulation/simulate.ts";
import { search } from "../../studies/exploration/search.ts";
import { unreadProgram } from "../helpers.js";

async function explore(main, np, options) {
  const setup = programSetup(unreadProgram(main), { np }, memoryFiles({}));
  return (await search({ prepare: () => setup }, options)).exploration;
}

/** Rank 0 takes a message from each other rank, and returns what `use` makes of their sources. */
const gather = (use = () => {}) =>
  function* (mpi) {
    const { world } = mpi;
    if (world.rank > 0) return void (yield* world.send(bytes(8), 0));
    const sources = [];
    for (let i = 1; i < world.size; i++) sources.push((yield* world.recv(bytes(8), "any")).source);
    return use(sources, mpi);
  };

const wordsOf = ({ choices }) => choices.map(({ message }) => message.replace(/ \([^)]*\)/g, ""));

test("a search is complete only if its budget covers every order", async () => {
  expect(await explore(gather(), 5, { maxOrders: 24 })).toMatchObject({ orders: 24, complete: true, gaps: [] });
  const cut = await explore(gather(), 5, { maxOrders: 23 });
  expect(cut).toMatchObject({ status: "finished", orders: 23, complete: false });
  expect(cut.summary).toMatch(/^The search is not complete/);
});

test("a search that is cancelled, or out of time, says what it has done", async () => {
  const stop = new AbortController();
  let runs = 0;
  const main = gather(() => void (++runs === 5 && stop.abort()));
  expect(await explore(main, 6, { signal: stop.signal })).toMatchObject({ orders: 5, gaps: ["it was cancelled"] });
  expect(await explore(gather(), 20, { maxTime: 0.01 })).toMatchObject({ complete: false });
});

test.each([
  ["in a late order", (sources) => sources[0] === 3, "rank 3's send, where a good run takes that of rank 1's send"],
  ["in the first order", (sources) => sources[0] === 1, "rank 1's send, where a good run takes that of rank 2's send"],
])("a failure %s is shortened to the one choice that matters", async (_, isBad, words) => {
  const found = await explore(
    gather((sources) => {
      if (isBad(sources)) throw new Error("bad start");
    }),
    5,
  );
  expect(found).toMatchObject({ status: "failed", complete: false, error: { code: "exception" } });
  expect(wordsOf(found)).toEqual([`rank 0's recv takes the message of ${words}`]);
});

test("a deadlock that buffering hides is made to happen", async () => {
  function* swap({ world }) {
    yield* world.send(bytes(8), 1 - world.rank);
    yield* world.recv(bytes(8), 1 - world.rank);
  }
  const found = await explore(swap, 2);
  expect(found).toMatchObject({ status: "deadlock", orders: 1, error: { code: "deadlock" } });
  expect(wordsOf(found).sort()).toEqual(
    [0, 1].map((rank) => `rank ${rank}'s send is not buffered, and waits for its receive`),
  );
});

test("so is one that needs a collective to wait for all its ranks", async () => {
  function* main({ world }) {
    if (world.rank === 1) yield* world.recv(bytes(8), 0);
    yield* world.bcast(bytes(8), 0);
    if (world.rank === 0) yield* world.send(bytes(8), 1);
  }
  expect(wordsOf(await explore(main, 2))).toEqual(["rank 0's bcast waits until all ranks have entered it"]);
});

test("values and printed lines may not depend on the order, but the order of the lines may", async () => {
  const first = gather(([source]) => source);
  expect((await explore(first, 3)).error.message).toMatch("rank 0 returns 2 in one order, and 1 in another");
  expect(await explore(first, 3, { resultsMayDiffer: true })).toMatchObject({ status: "finished", complete: true });
  const printsFirst = gather(([source], mpi) => mpi.log("from", source));
  expect((await explore(printsFirst, 3)).error.message).toMatch('prints "from 2" in one order, and "from 1"');
  const printsAll = gather((sources, mpi) => sources.forEach((source) => void mpi.log(source)));
  expect(await explore(printsAll, 4)).toMatchObject({ status: "finished", orders: 6, warnings: [] });
});

test("once a program has read the clock, results that differ are a warning", async () => {
  const found = await explore(
    gather(([source], mpi) => mpi.log(source, mpi.time)),
    3,
  );
  expect(found).toMatchObject({ status: "finished", warnings: [{ code: "order-dependent" }] });
  expect(found.summary).toMatch("the results differ");
});

test.each(["exchanges", "only sends"])("a run that %s for ever is cut off and named", async (how) => {
  function* endless({ world }) {
    while (how === "exchanges" || world.rank === 0) {
      yield* world.send(bytes(8), 1 - world.rank);
      if (how === "exchanges") yield* world.recv(bytes(8), "any");
    }
  }
  const found = await explore(endless, 2, { maxCalls: 500 });
  expect(found).toMatchObject({ orders: 0, complete: false, warnings: [{ code: "endless-run" }] });
});

test.each([
  ["each lock their own window", true, false],
  ["lock the same window", false, true],
])("a search is complete only without competition: ranks that %s", async (_, isOwn, competes) => {
  function* main({ world }) {
    const window = yield* world.window(new Int32Array(1));
    const target = isOwn ? world.rank : 0;
    yield* window.lock(target);
    yield* window.unlock(target);
  }
  const { status, complete } = await explore(main, 2);
  expect([status, complete]).toEqual(["finished", !competes]);
});

test.each([
  ["100 polls", (turn) => turn < 100, false],
  ["a second", (_, mpi) => mpi.time < 1, false],
  ["ever", () => true, true],
])("a search is complete only if no long loop gives up: one that waits for %s", async (_, goesOn, complete) => {
  function* main(mpi) {
    const { world } = mpi;
    if (world.rank === 1) return yield* world.send(bytes(8), 0);
    for (let turn = 0; !(yield* world.iprobe(1)); turn++) if (!goesOn(turn, mpi)) throw new Error("gave up");
    yield* world.recv(bytes(8), 1);
  }
  expect(await explore(main, 2)).toMatchObject({ status: "finished", orders: 1, complete });
  expect(await explore(main, 2, { maxCalls: 80 })).toMatchObject({ orders: 1, complete: false });
});

/** Rank 0 polls for a message, which rank 1 may send only after a poll of its own, and hands `use` the failed turns. */
const polling = (use, senderPolls) =>
  function* ({ world }) {
    if (world.rank === 1) {
      if (senderPolls) yield* world.iprobe(0);
      return void (yield* world.send(bytes(8), 0));
    }
    let turns = 0;
    while (!(yield* world.iprobe(1))) turns++;
    yield* world.recv(bytes(8), 1);
    return use(turns);
  };

const failsIf = (isBad) => (turns) => {
  if (isBad(turns)) throw new Error("bad turn");
};

test.each([
  ["nothing depends on it", () => {}, { status: "finished", orders: 1, complete: true }],
  ["the first fails", failsIf((turns) => turns === 0), { status: "failed", error: { code: "exception" } }],
  ["the second fails", failsIf((turns) => turns === 1), { status: "failed", error: { code: "exception" } }],
  ["it is the result", (turns) => turns, { status: "failed", error: { code: "order-dependent" } }],
  ["a late one fails", failsIf((turns) => turns > 1000), { complete: false, warnings: [{ code: "exception" }] }],
  ["a late one has another result", (turns) => turns > 1000, { status: "finished", complete: false }],
])("the turn in which a long loop of polls ends is varied: %s", async (_, use, expected) => {
  for (const senderPolls of [false, true]) expect(await explore(polling(use, senderPolls), 2)).toMatchObject(expected);
});

test.each([
  ["all of them end at once", (turns) => turns.every((each) => each === 0)],
  ["only the third does", (turns) => turns[2] === 0 && turns[0] > 0],
])("of six loops of polls at one line, %s in some order", async (_, isBad) => {
  function* main({ world }) {
    const turns = [];
    for (let i = 0; i < 6; i++) {
      if (world.rank === 1) yield* world.send(bytes(8), 0);
      if (world.rank === 1) continue;
      for (turns[i] = 0; !(yield* world.iprobe(1)); ) turns[i]++;
      yield* world.recv(bytes(8), 1);
    }
    if (world.rank === 0) failsIf(isBad)(turns);
  }
  expect(await explore(main, 2)).toMatchObject({ status: "failed", error: { code: "exception" } });
});

test("a rank that a collective holds waits for one that has yet to enter", async () => {
  function* main({ world }) {
    if (world.rank === 1) yield* world.recv(bytes(8), 0);
    yield* world.scatter(world.rank === 0 ? bytes(32) : undefined, bytes(8), 0);
    if (world.rank === 0) yield* world.send(bytes(8), 1);
  }
  expect((await explore(main, 4)).error.message).toMatch(/cycle: 0 → 1 → 0\n.*rank 0 waits .* for rank 1 to enter it/);
});

test.each([true, false])("a ready send is cleared only if it must follow its receive: %s", async (hasBarrier) => {
  function* main(mpi) {
    const { world } = mpi;
    const receive = world.rank === 1 && (yield* world.irecv(bytes(8), 0));
    yield* hasBarrier ? world.barrier() : mpi.sleep({ seconds: 1 });
    yield* receive ? mpi.wait(receive) : world.send(bytes(8), 1, { mode: "ready" });
  }
  expect(await explore(main, 2)).toMatchObject({ status: "finished", complete: hasBarrier });
});

test.each(["wait", "waitAny"])(
  "a root can stick in %s for its ibcast, before a send that others need first",
  async (how) => {
    const mainOf = (isSafe) =>
      function* (mpi) {
        const { world } = mpi;
        const pass = () => (world.rank === 0 ? world.send(bytes(8), 1) : world.recv(bytes(8), 0));
        if (world.rank === 1 || isSafe) yield* pass();
        const request = yield* world.ibcast(bytes(8), 0);
        yield* how === "wait" ? mpi.wait(request) : mpi.waitAny([request]);
        if (world.rank === 0 && !isSafe) yield* pass();
      };
    expect(await explore(mainOf(true), 2)).toMatchObject({ status: "finished", orders: 1, complete: true });
    expect(await explore(mainOf(false), 2)).toMatchObject({ status: "deadlock" });
  },
);

test("a poll that finds nothing is set against the message that it could find", async () => {
  function* main({ world }) {
    if (world.rank === 1) return yield* world.send(bytes(8), 0);
    if (!(yield* world.iprobe(1))) throw new Error("too early");
    yield* world.recv(bytes(8), 1);
  }
  expect(wordsOf(await explore(main, 2))).toEqual([
    "rank 0's iprobe finds nothing yet, where a good run finds the message of rank 1's send",
  ]);
});
