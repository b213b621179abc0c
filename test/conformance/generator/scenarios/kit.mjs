// Random numbers and trace building. A scenario is a function: random stream -> { platform, trace, cfg?, hosts?, ... }.
import { createHash } from "node:crypto";

export const range = (n) => Array.from({ length: n }, (_, i) => i);
export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
/** Builds several scenarios: `entry` maps each item to [title, scenario]. */
export const family = (items, entry) => Object.fromEntries(items.map(entry));

export function random(seed) {
  let counter = 0;
  const next = () => createHash("sha256").update(`${seed}#${counter++}`).digest().readUInt32BE() / 2 ** 32;
  const r = {
    int: (low, high) => low + Math.floor(next() * (high - low + 1)),
    real: (low, high) => Number((low + next() * (high - low)).toPrecision(4)),
    size: (low, high) => Math.round(low * (high / low) ** next()), // log-uniform
    pick: (items) => items[r.int(0, items.length - 1)],
    shuffle: (items) =>
      items
        .map((item) => [next(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
    other: (n, not) => (not + r.int(1, n - 1)) % n,
  };
  return r;
}

export class Trace {
  constructor(n) {
    this.n = n;
    this.init = "init";
    this.actions = range(n).map(() => []);
  }

  /** Appends actions, separated by "; ", to one rank. */
  add(rank, actions) {
    this.actions[rank].push(...actions.split("; "));
    return this;
  }

  /** Appends `actionsOf(rank)` to every rank. */
  each(actionsOf) {
    for (const rank of range(this.n)) this.add(rank, actionsOf(rank));
    return this;
  }

  /** A different amount of computation on each rank. */
  work(r, low = 2e5, high = 2e6) {
    return this.each(() => `compute ${r.int(low, high)}`);
  }

  /** One blocking message. */
  message(src, dst, bytes, tag = 0) {
    return this.add(src, `send ${dst} ${tag} ${bytes}`).add(dst, `recv ${src} ${tag} ${bytes}`);
  }

  /** Concurrent messages [src, dst, bytes]: irecv, isend, then `meanwhile()` and waitall. */
  exchange(messages, meanwhile) {
    for (const [tag, [src, dst, bytes]] of messages.entries()) this.add(dst, `irecv ${src} ${tag} ${bytes}`);
    for (const [tag, [src, dst, bytes]] of messages.entries()) this.add(src, `isend ${dst} ${tag} ${bytes}`);
    meanwhile?.();
    for (const rank of new Set(messages.flatMap((message) => message.slice(0, 2)))) this.add(rank, "waitall");
    return this;
  }

  /** trace.txt: either the merged trace or an index of per-rank files. */
  files(perRank) {
    const texts = this.actions.map((actions, rank) =>
      [this.init, ...actions, "finalize"]
        .map((action) => (/^(#|$)/.test(action) ? `${action}\n` : `${rank} ${action}\n`))
        .join(""),
    );
    if (!perRank) return { "trace.txt": texts.join("") };
    const files = family(texts, (text, rank) => [`ranks/${rank}.txt`, text]);
    return { "trace.txt": `${Object.keys(files).join("\n")}\n`, ...files };
  }
}

/** A token visits every rank `laps` times in random order: one message in flight, so only routes matter. */
export function tour(r, n, laps = 2) {
  const trace = new Trace(n);
  range(laps)
    .flatMap(() => r.shuffle(range(n)))
    .reduce((from, to) => {
      if (from !== to) trace.message(from, to, r.size(100, 1e6));
      return to;
    });
  return trace;
}

/** Every rank sends to `fanout` random others at about the same time: which links are shared matters. */
export function load(r, n, { fanout = 2, low = 1e5, high = 4e6 } = {}) {
  const messages = range(n * fanout).map((i) => [i % n, r.other(n, i % n), r.size(low, high)]);
  return new Trace(n).work(r).exchange(messages);
}

const TYPES = [
  [0, 8],
  [1, 4],
  [2, 1],
  [5, 4],
  [6, 1],
]; // [id, bytes] of double, int, char, float, byte

/** Appends one collective whose blocks hold about `bytes`. */
export function collective(r, trace, name, bytes, { root = 0, flops = 0, uneven = false } = {}) {
  const [type, width] = r.pick(TYPES);
  const count = Math.ceil(bytes / width);
  const ranks = range(trace.n);
  const matrix = ranks.map(() => ranks.map(() => r.int(Math.ceil(count / 2), Math.ceil(count * 1.5))));
  const counts = matrix[0];
  const withTotal = (list) => [sum(list), ...list];
  const argsOf = {
    barrier: () => [],
    bcast: () => [count, root, type],
    reduce: () => [count, flops, root, type],
    allreduce: () => [count, flops, type],
    scan: () => [count, flops, type],
    exscan: () => [count, flops, type],
    gather: () => [count, count, root, type, type],
    scatter: () => [count, count, root, type, type],
    allgather: () => [count, count, type, type],
    alltoall: () => [count, count, type, type],
    gatherv: (me) => [counts[me], ...counts, root, type, type],
    scatterv: (me) => [...counts, counts[me], root, type, type],
    allgatherv: (me) => [counts[me], ...counts, type, type],
    alltoallv: (me) => [...withTotal(matrix[me]), ...withTotal(matrix.map((row) => row[me])), type, type],
    reducescatter: () => [...(uneven ? counts : ranks.map(() => count)), flops, type],
  }[name];
  return trace.each((me) => [name, ...argsOf(me)].join(" "));
}
