// The explanation of runs under the realistic timing.
import { expect, test } from "vitest";
import { bytes, float64 } from "../../../index.ts";
import { flowOf, near } from "../../helpers.js";
import { acrossNodes, EIGHT_CORES, NODE, runOn } from "../../models/realistic.js";
import { wholeRun } from "../saved.js";

/** Matches seconds by name, where every name that is not given is 0. */
const only = (all, given) =>
  expect(all).toEqual(
    Object.fromEntries(Object.keys({ ...all, ...given }).map((name) => [name, near([given[name] ?? 0])[0]])),
  );

test("the terms, the critical path and the better machines of a run inside and between nodes", async () => {
  const { simulatedTime, analysis, whatIf } = await runOn(acrossNodes.main, 3, acrossNodes.options);
  const inside = { sendOverhead: 0.001, latency: 0.001, copy: 0.1, receiveOverhead: 0.001 };
  const between = { nic: 0.01, handshake: 0.002, extraTime: 1, size: 0.100968, envelope: 32e-6 };
  only(analysis.messages.terms, { ...inside, ...between, latency: 0.003 });
  const path = { computing: 2, memory: 0.1, overhead: 0.502, contention: 0.01, latency: 0.004, bandwidth: 0.1 };
  only(analysis.criticalPath, path);
  expect(simulatedTime).toBeCloseTo(2.716, 10);
  expect(whatIf.map(({ change, simulatedTime: time }) => [change, simulatedTime - time])).toEqual([
    ["no-latency", ...near([path.latency])],
    ["double-bandwidth", ...near([path.bandwidth / 2])],
    ["double-speed", ...near([0])],
    ["double-memory", ...near([(path.computing + path.memory) / 2])],
  ]);
});

const inNode = (cfg) => ({ platform: EIGHT_CORES, cfg: { ...NODE, ...cfg }, explain: true });
const inPairs = ({ world }) =>
  world.rank % 2 ? world.recv(bytes(1e5), world.rank - 1) : world.send(bytes(1e5), world.rank + 1);
function* gather(mpi) {
  const { world } = mpi;
  if (world.rank > 0) return yield* world.send(bytes(1e5), 0);
  const requests = [];
  for (let from = 1; from < world.size; from++) requests.push(yield* world.irecv(bytes(1e5), from));
  yield* mpi.waitAll(requests);
}

test("messages inside a node lose their time to the memory, and to no link", async () => {
  const { analysis } = await runOn(inPairs, 8, inNode());
  // Each would be through after 101 ms, and four take 400 ms together.
  const each = { sendOverhead: 0.001, latency: 0.001, copy: 0.1, memory: 0.299, receiveOverhead: 0.001 };
  only(analysis.messages.terms, Object.fromEntries(Object.entries(each).map(([name, seconds]) => [name, 4 * seconds])));
  expect(analysis.links).toEqual([]);
});

function* burst(mpi) {
  const { world } = mpi;
  const requests = [];
  for (let i = 0; i < 9; i++) requests.push(yield* world.rank ? world.irecv(bytes(8), 0) : world.isend(bytes(8), 1));
  yield* mpi.waitAll(requests);
}

const slowReduction = { cfg: { "node/reduction-bandwidth": "1kBps" }, explain: true };

test.each([
  [/share it with others.* Faster memory may help/, inPairs, 8, inNode()],
  [/copies them one at a time/, gather, 8, inNode({ "node/memory-bandwidth": "1GBps" })],
  [/75% of it waits for memory/, (mpi) => mpi.compute({ flops: 1e9, bytes: 3e6 }), 4, inNode()],
  [/Faster processors/, (mpi) => mpi.compute({ flops: 1e9, bytes: 3e5 }), 4, inNode()],
  [/^Combining and copying/, ({ world }) => world.allreduce(float64.sizeOnly(100), "sum"), 2, slowReduction],
  [/overheads/, burst, 2, { cfg: { "mpi/overhead": 1 }, explain: true }],
  [/NICs/, burst, 2, { cfg: { "mpi/message-rate": 1 }, explain: true }],
])("the finding says %s", async (words, main, np, options) => {
  expect((await runOn(main, np, options)).analysis.finding).toMatch(words);
});

test("like calls in a row are recorded apart, also if each is for several messages", async () => {
  function* main(mpi) {
    for (let i = 0; i < 3; i++) yield* mpi.world.sendrecv(bytes(8), 1 - mpi.world.rank, bytes(8), 1 - mpi.world.rank);
  }
  const { timeline } = await wholeRun(main, { cfg: { "mpi/overhead": 1e-6 } });
  for (const { callStarts } of timeline.ranks) expect(callStarts.join("")).toMatch(/^(10+){3}$/);
});

test("the critical path follows a probe to the sender that it waited for", async () => {
  function* main(mpi) {
    const [{ world }, data] = [mpi, bytes(flowOf(1e5))];
    if (world.rank === 1) {
      yield* mpi.compute({ flops: 1e6 });
      return yield* world.send(data, 0);
    }
    while (!(yield* world.iprobe(1)));
    yield* world.recv(data, 1);
  }
  const { criticalPath } = (await runOn(main, 2, { cfg: { "smpi/iprobe": "7us" }, explain: true })).analysis;
  expect([criticalPath.computing, criticalPath.waiting]).toEqual(near([0.001, 0]));
});
