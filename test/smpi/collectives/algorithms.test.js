import fc from "fast-check";
import { expect, test } from "vitest";
import { Buffer } from "../../../src/smpi/buffer.ts";
import { listAlgorithms } from "../../../src/smpi/collectives/catalogue.ts";
import * as operations from "../../../src/smpi/collectives/operations.ts";
import { collectiveOptions } from "../../../src/smpi/collectives/selection.ts";
import { ELEMENT_TYPES } from "../../../src/smpi/datatypes/predefined.ts";
import { runCall } from "./harness.js";

const WORD = ELEMENT_TYPES.uint32;
const MOST_RANKS = 33;
const OPERATIONS = { ...operations, reduce_scatter: operations.reduceScatter };

const add = (a, b) => (a + b) >>> 0;
/** A word is the map x → high·x + low, modulo 2^16. Composing maps is associative and not commutative. */
const compose = (a, b) =>
  ((((a >>> 16) * (b >>> 16)) << 16) | (((a & 0xffff) * (b >>> 16) + (b & 0xffff)) & 0xffff)) >>> 0;

function reductionOf(apply) {
  const words = ({ data }) => new Uint32Array(data.buffer, data.byteOffset, data.length / 4);
  const combine = (lower, higher) => {
    if (!lower.data || !higher.data) return;
    const [from, into] = [words(lower), words(higher)];
    if (from.length !== into.length) throw new Error("the operands differ in length");
    for (let i = 0; i < into.length; i++) into[i] = apply(from[i], into[i]);
  };
  return { name: apply.name, unit: 4, commutative: apply === add, combine };
}

/** Distinct values. An odd multiplier makes each map invertible, so no operand is forgotten. */
function vector(id, length) {
  const words = new Uint32Array(length);
  for (let i = 0; i < length; i++) words[i] = Math.imul(id * 7919 + i * 104729 + 1, 0x9e3779b1) | 0x10000;
  return words;
}

const upTo = (count) => Array.from({ length: count }, (_, i) => i);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

function concat(vectors) {
  const all = new Uint32Array(sum(vectors.map(({ length }) => length)));
  let offset = 0;
  for (const each of vectors) {
    all.set(each, offset);
    offset += each.length;
  }
  return all;
}

const reduced = (vectors, apply) => vectors.reduce((a, b) => a.map((value, i) => apply(value, b[i])));

/**
 * For each collective: a rank's call, and by sequential arithmetic what that call must leave in the buffers that it made
 * with `out`. `put` makes an input, and `out` takes the length of an output or its first contents.
 */
function problemOf(collective, { ranks, root, count, apply, skew }) {
  const op = reductionOf(apply);
  const all = upTo(ranks);
  const isV = collective.endsWith("v") || (collective === "reduce_scatter" && skew % 3 > 0);
  const length = (i, j = 0) => (isV ? Math.floor((count * ((i * skew + j * 3 + (skew >> 2)) % 4)) / 3) : count);
  const counts = all.map((i) => length(i));
  const own = all.map((i) => vector(i, collective === "reduce_scatter" ? sum(counts) : counts[i]));
  const sent = (from, to) => vector(from * ranks + to, length(from, to));
  const atRoot = (r, make) => (r === root ? make() : undefined);
  const total = /reduce/.test(collective) ? reduced(own, apply) : undefined;
  const gathered = /gather/.test(collective) ? concat(own) : undefined;
  const rootGets = (value) => (r) => (r === root ? value : concat([]));
  return {
    barrier: [() => [], () => concat([])],
    bcast: [(r, _, out) => [out(r === root ? own[root] : count), root], () => own[root]],
    reduce: [(r, put, out) => [put(own[r]), atRoot(r, () => out(count)), op, root], rootGets(total)],
    allreduce: [(r, _, out) => [...Array(2).fill(out(own[r])), op], () => total],
    scan: [(r, put, out) => [put(own[r]), out(count), op], (r) => reduced(own.slice(0, r + 1), apply)],
    exscan: [(r, _, out) => [...Array(2).fill(out(own[r])), op], (r) => reduced(own.slice(0, r || 1), apply)],
    reduce_scatter: [
      (r, put, out) => [put(own[r]), out(counts[r]), counts, op],
      (r) => total.subarray(sum(counts.slice(0, r)), sum(counts.slice(0, r + 1))),
    ],
    gather: [(r, put, out) => [put(own[r]), atRoot(r, () => out(ranks * count)), root], rootGets(gathered)],
    gatherv: [(r, put, out) => [put(own[r]), atRoot(r, () => counts.map(out)), root], rootGets(gathered)],
    scatter: [(r, put, out) => [atRoot(r, () => put(concat(own))), out(count), root], (r) => own[r]],
    scatterv: [(r, put, out) => [atRoot(r, () => own.map(put)), out(counts[r]), root], (r) => own[r]],
    allgather: [(r, put, out) => [put(own[r]), out(ranks * count)], () => gathered],
    allgatherv: [(r, put, out) => [put(own[r]), counts.map(out)], () => gathered],
    alltoall: [
      (r, _, out) => Array(2).fill(out(concat(all.map((to) => sent(r, to))))),
      (r) => concat(all.map((from) => sent(from, r))),
    ],
    alltoallv: [
      (r, put, out) => [all.map((to) => put(sent(r, to))), all.map((from) => out(length(from, r)))],
      (r) => concat(all.map((from) => sent(from, r))),
    ],
  }[collective];
}

const same = (a, b) => a.length === b.length && a.every((value, i) => value === b[i]);

function check(collective, cfg, draw) {
  const [argumentsOf, expectedAt] = problemOf(collective, draw);
  const operation = OPERATIONS[collective];
  const [withData, sizeOnly] = [true, false].map((holdsData) => {
    const outputs = upTo(draw.ranks).map(() => []);
    const put = (words) => new Buffer(holdsData ? new Uint8Array(words.buffer) : undefined, 0, words.length, WORD);
    const result = runCall({ ...draw, cfg }, (member) => {
      const out = (first) => {
        const words = new Uint32Array(first);
        outputs[member.index].push(words);
        return put(words);
      };
      return operation(member, ...argumentsOf(member.index, put, out));
    });
    expect(result.error).toBeUndefined();
    return { outputs, result };
  });
  expect(upTo(draw.ranks).filter((r) => !same(concat(withData.outputs[r]), expectedAt(r)))).toEqual([]);
  const times = ({ result }) => result.ranks.map(({ finishTime }) => finishTime);
  expect(times(sizeOnly)).toEqual(times(withData));
  // Any other warning, such as of a message left over, is a fault of the algorithm.
  expect(
    withData.result.warnings.filter(({ code }) => !/algorithm-differs|oversubscribed|host-order/.test(code)),
  ).toEqual([]);
}

/** Long vectors, which reach the segmented paths, go to few ranks or to the collectives that move little. */
function draws(collective, fewest, most) {
  const copies = (ranks) => (/^all[gt]|reduce_scatter|scan/.test(collective) ? ranks * ranks : ranks);
  return fc.integer({ min: fewest, max: most }).chain((ranks) =>
    fc.record({
      ranks: fc.constant(ranks),
      hosts: fc.oneof(fc.constant(ranks), fc.integer({ min: 1, max: ranks })),
      root: fc.nat(ranks - 1),
      count: fc.oneof(fc.nat(2), fc.nat(2 * ranks + 3), fc.nat(Math.floor(100_000 / copies(ranks)))),
      apply: fc.constantFrom(add, compose),
      skew: fc.nat(15),
    }),
  );
}

const named = listAlgorithms().map(({ collective, algorithm }) => [
  collective,
  algorithm,
  collective in collectiveOptions ? { [`smpi/${collective}`]: algorithm } : {},
]);
const selected = Object.keys(collectiveOptions)
  .filter((key) => key !== "selector")
  .flatMap((collective) => ["mpich", "ompi"].map((name) => [collective, name, { "smpi/coll-selector": name }]));

test.each([...named, ...selected])("%s by %s is right, and as fast without data", (collective, name, cfg) => {
  const seed = sum([...`${collective}${name}`].map((letter) => letter.charCodeAt(0)));
  for (const [fewest, most, numRuns] of [
    [1, 1, 2],
    [2, 8, 10],
    [9, MOST_RANKS, 6],
  ]) {
    const property = fc.property(draws(collective, fewest, most), (draw) => check(collective, cfg, draw));
    fc.assert(property, { seed, numRuns, unbiased: true });
  }
});

test.each([
  ["allreduce", "ompi_ring_segmented", 3, 1_400_003],
  ["allgatherv", "mpich_ring", 4, 150_001],
  ["bcast", "ompi_pipeline", 5, 100_001],
  ["reduce", "ompi_chain", 7, 50_001],
  ["reduce_scatter", "default", 3, 400_001],
])("%s by %s is right when it cuts long vectors", (collective, name, ranks, count) => {
  check(collective, { [`smpi/${collective}`]: name }, { ranks, root: 1, count, apply: add, skew: 1 });
});
