import fc from "fast-check";
import { expect, test } from "vitest";
import { Kernel } from "../../engine/kernel.ts";
import { Solver } from "../../engine/solver/solver.ts";
import { progressiveFilling } from "./progressive-filling.js";

const RUNS = Number(process.env.FUZZ_RUNS ?? 200);
const UNBOUNDED = Number.POSITIVE_INFINITY;

function setUp(resources) {
  const kernel = new Kernel(1e-9, 2);
  const ends = [];
  const capacities = Float64Array.from(resources, (resource) => resource.capacity);
  const isFatpipe = Uint8Array.from(resources, (resource) => +Boolean(resource.fatpipe));
  const onDone = (transfer) => {
    ends[transfer] = kernel.now;
    kernel.activities--;
  };
  const solver = new Solver(kernel, { capacities, isFatpipe, onDone });
  // Transfers with the same terms share a flow.
  const flows = new Map();
  const start = (id, { uses, penalty = 1, bound = UNBOUNDED, amount = 1e30 }) => {
    const key = JSON.stringify([uses, penalty, bound]);
    if (!flows.has(key)) {
      const [used, weights] = [
        Int32Array.from(uses, ([resource]) => resource),
        Float64Array.from(uses, ([, weight]) => weight),
      ];
      flows.set(key, solver.define(used, weights, uses.length));
      solver.setTerms(flows.get(key), penalty, bound);
    }
    kernel.activities++;
    solver.start(id, flows.get(key), amount);
  };
  return { kernel, solver, ends, start };
}

function finishTimes(resources, flows) {
  const { kernel, ends, start } = setUp(resources);
  for (const [id, flow] of flows.entries()) start(id, flow);
  kernel.advance(10 * flows.length);
  return ends;
}

const near = (times) => times.map((time) => expect.closeTo(time, 12));

test("two flows on one link each get half of it", () => {
  const flows = [1e6, 3e6].map((amount) => ({ uses: [[0, 1]], amount }));
  // Both send 1 MB at half speed (2 ms); the larger sends its last 2 MB alone.
  expect(finishTimes([{ capacity: 1e9 }], flows)).toEqual(near([2e-3, 4e-3]));
});

test("a bounded flow leaves its share to the others", () => {
  const flows = [100, UNBOUNDED].map((bound) => ({ uses: [[0, 1]], amount: 900, bound }));
  expect(finishTimes([{ capacity: 1000 }], flows)).toEqual(near([9, 1]));
});

test("on a fat pipe, the flow with the smallest penalty sets the level of all", () => {
  const flows = [1, 2].map((penalty) => ({ uses: [[0, 1]], amount: 1000, penalty }));
  // The second runs at half speed until the first has ended.
  expect(finishTimes([{ capacity: 1000, fatpipe: true }], flows)).toEqual(near([1, 1.5]));
});

test("flows that end less than the precision apart end together, at the earlier time", () => {
  const resources = [1, 1, 1].map((capacity) => ({ capacity }));
  const flows = [1, 1 + 0.9e-9, 1 + 1.1e-9].map((amount, resource) => ({ uses: [[resource, 1]], amount }));
  expect(finishTimes(resources, flows)).toEqual(near([1, 1, 1 + 1.1e-9]));
});

test("tied links that cross one another do not pass a rounding error round for ever", () => {
  const { kernel, solver, start } = setUp([3 + 3e-14, 23, 2].map((capacity) => ({ capacity })));
  let changes = 0;
  solver.onUsageChange = () => {
    if (++changes > 1e6) throw new Error("the solver does not end");
  };
  const flows = [
    { links: [1, 2, 0], weights: [1, 1, 1] },
    { links: [0, 1], weights: [1, 1] },
    { links: [0, 2, 1], weights: [1, 1, 20] },
    { links: [1], weights: [1] },
  ];
  for (const [id, { links, weights }] of flows.entries()) start(id, { uses: links.map((at, i) => [at, weights[i]]) });
  kernel.advance(1);
  // Each capacity is the sum of its weights.
  expect(flows.map((_, id) => solver.rate(id))).toEqual(flows.map(() => expect.closeTo(1, 9)));
});

const real = (min, max) => fc.integer({ min: 0, max: 1e6 }).map((step) => min * (max / min) ** (step / 1e6));
const KINDS = {
  "many ties": {
    capacity: fc.constantFrom(1, 2, 3),
    penalty: fc.constantFrom(1, 2),
    bound: fc.constantFrom(0.25, 1),
    amount: fc.constantFrom(0.25, 0.5, 1),
  },
  "all different": {
    capacity: real(1e6, 1e10),
    penalty: real(1e-6, 1e-2),
    bound: real(1e5, 1e10),
    amount: real(1e5, 1e8),
  },
  "starved flows": {
    capacity: fc.constantFrom(0, 1e8, 1e9),
    penalty: fc.constantFrom(1, 2e-5),
    bound: real(1e7, 1e9),
    amount: real(1e6, 1e8),
  },
};

/** Resources, and transfers that start at several times. Many share their terms with another. */
function histories({ capacity, penalty, bound, amount }) {
  const fatpipe = fc.integer({ min: 0, max: 4 }).map((draw) => draw === 0);
  return fc.array(fc.record({ capacity, fatpipe }), { minLength: 1, maxLength: 16, size: "max" }).chain((resources) => {
    const use = fc.tuple(fc.nat(resources.length - 1), fc.constantFrom(1, 1, 1.05, 0.05, 2));
    const terms = fc.record({
      uses: fc.uniqueArray(use, { minLength: 1, maxLength: 6, selector: ([resource]) => resource }),
      penalty,
      bound: fc.oneof(fc.constant(UNBOUNDED), fc.constant(UNBOUNDED), bound),
    });
    const transfer = fc.record({ terms: fc.nat(), amount, at: fc.nat(6) });
    const lists = [terms, transfer].map((each) => fc.array(each, { minLength: 1, maxLength: 60, size: "max" }));
    return fc.tuple(fc.constant(resources), ...lists);
  });
}

test.each(Object.keys(KINDS))("the rates are those of progressive filling, and fit every resource: %s", (kind) => {
  const property = fc.property(histories(KINDS[kind]), ([resources, terms, transfers]) => {
    const { kernel, solver, start, ends } = setUp(resources);
    const started = [];
    const begin = kernel.addHandler((id) => {
      const { amount, terms: draw } = transfers[id];
      started.push({ ...terms[draw % terms.length], id, amount, moved: 0 });
      start(id, started.at(-1));
      kernel.activities--;
    });
    for (const [id, { at }] of transfers.entries()) kernel.schedule(at, begin, id);
    kernel.activities += transfers.length;

    for (let goesOn = true; goesOn; ) {
      goesOn = kernel.advance(1);
      const active = started.filter(({ id }) => ends[id] === undefined);
      const expected = progressiveFilling(resources, active);
      const wrong = active.filter(({ id }, i) => !(Math.abs(solver.rate(id) - expected[i]) <= 1e-8 * expected[i]));
      const overloaded = resources.filter(({ capacity }, i) => !(solver.usage(i) <= capacity * (1 + 1e-9)));
      expect({ wrong, overloaded }).toEqual({ wrong: [], overloaded: [] });
      for (const [i, each] of active.entries()) {
        each.moved += expected[i] * (kernel.now - kernel.lastInstant);
        each.slip = (each.slip ?? 0) + expected[i] * kernel.precision;
      }
    }
    // Each has ended when those rates had moved its amount, and only one that is starved has not.
    const isRight = ({ id, amount, moved, slip = 0 }) =>
      ends[id] === undefined ? solver.rate(id) === 0 : Math.abs(moved - amount) <= 1e-6 * amount + slip;
    expect(started.filter((each) => !isRight(each))).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: RUNS });
});
