// Processor sharing, pstates, resources that change over time, and host energy.
import { family, load, range, Trace } from "./kit.mjs";
import { blocks, cluster, loopback, star, tag } from "./platforms.mjs";

const ENERGY = ["plugin:host_energy"];

/** Computation only: about a second per step, with pauses if asked. */
function crunch(r, n, { steps = 1, pauses = false } = {}) {
  const trace = new Trace(n);
  for (const _ of range(steps)) {
    if (pauses) trace.each(() => `sleep ${r.real(0.01, 0.6)}`);
    trace.work(r, 5e8, 3e9);
  }
  return trace;
}

/** Three rounds of computation and ring exchange. */
const ring = (r, n) =>
  range(3).reduce(
    (trace) => trace.work(r, 2e8, 1e9).exchange(range(n).map((i) => [i, (i + 1) % n, r.size(1e6, 5e7)])),
    new Trace(n),
  );

const onOneHost = (r, core, trace) => ({ platform: star(r, 2, { hostOf: () => ({ core }) }), trace, hosts: ["h0"] });
const pstates = (r) => ({ speed: `${r.real(3, 4)}Gf,${r.real(2, 3)}Gf,${r.real(0.8, 2)}Gf`, pstate: r.int(0, 2) });
const watts = (r) => `${r.real(60, 100)}:${r.real(105, 130)}:${r.real(180, 260)}`;
const wattage = (wattage_per_state) => ({ properties: { wattage_per_state } });
const poweredPstates = (r) => ({
  ...pstates(r),
  ...wattage(
    range(3)
      .map(() => watts(r))
      .join(", "),
  ),
});

/** Lines "date value", `step` seconds apart on average, then `last(final date)` if given. */
function profile(r, step, [low, high], { from = r.real(step / 2, step), last } = {}) {
  const dates = range(4).map((i) => (i ? r.real(from + (i - 0.4) * step, from + (i + 0.4) * step) : from));
  return `${[...dates.map((date) => `${date} ${r.real(low, high)}`), ...(last ? [last(dates[3])] : [])].join("\n")}\n`;
}
const periodic = (r, step) => ({ from: 0, last: (date) => `PERIODICITY ${r.real(date + step / 2, date + step)}` });
const loopAfter = (r, step) => ({ from: 0, last: () => `LOOPAFTER ${r.real(step / 2, step)}` });

/** A star whose host or link i follows the file profile<i>.txt. */
function profiled(r, n, attribute, text, extra = () => ({})) {
  const attributesOf = (i) => ({ [attribute]: `profile${i}.txt`, ...extra() });
  const files = family(range(n), (i) => [`profile${i}.txt`, text()]);
  return star(r, n, { [attribute === "speed_file" ? "hostOf" : "linkOf"]: attributesOf, files });
}
const speeds = (r, n, options = () => ({}), extra) =>
  profiled(r, n, "speed_file", () => profile(r, 0.15, [0.2, 1], options()), extra);
const bandwidths = (r, n, values, options = () => ({})) =>
  profiled(
    r,
    n,
    "bandwidth_file",
    () => profile(r, 0.1, values, options()),
    () => ({ bandwidth: "100MBps" }),
  );
const latencies = (r, n, options = () => ({})) =>
  profiled(r, n, "latency_file", () => profile(r, 0.2, [1e-4, 2e-3], options()));

/** Short messages, so that few are in flight when a link changes. */
const occasionalMessages = (r) =>
  range(8).reduce(
    (trace, i) => trace.add(i % 2, `sleep ${r.real(0.05, 0.15)}`).message(i % 2, 1 - (i % 2), r.size(7e4, 2e5)),
    new Trace(2),
  );
const oneLongMessage = (r) => new Trace(2).message(0, 1, r.size(4e7, 8e7));

export default {
  "different-speeds": (r, n = r.int(3, 6)) => ({ platform: star(r, n), trace: crunch(r, n) }),
  "two-ranks-on-one-core": (r) => onOneHost(r, 1, crunch(r, 2)),
  "one-core-staggered-ranks": (r) => onOneHost(r, 1, crunch(r, r.int(3, 6), { steps: 3, pauses: true })),
  "multicore-spare-cores-do-not-help": (r) => onOneHost(r, 8, crunch(r, r.int(2, 7))),
  "multicore-oversubscribed": (r) => onOneHost(r, 4, crunch(r, r.int(5, 11))),
  "multicore-oversubscribed-staggered": (r) =>
    onOneHost(r, r.int(2, 4), crunch(r, r.int(6, 10), { steps: 3, pauses: true })),
  "multicore-cluster-with-messages": (r, platform = cluster(r, 4, { core: r.int(2, 3), ...loopback(r) })) => ({
    platform,
    trace: ring(r, 16),
    hosts: blocks(platform.hosts, 4),
  }),
  "reduction-flops-share-the-core": (r) =>
    onOneHost(
      r,
      2,
      crunch(r, 5).each(() => `allreduce 1000 ${r.int(1e8, 1e9)} 0`),
    ),
  "pstate-defaults-to-first": (r) => ({
    platform: star(r, 3, { hostOf: () => ({ speed: pstates(r).speed }) }),
    trace: crunch(r, 3),
  }),
  "pstate-attribute": (r) => ({ platform: star(r, 6, { hostOf: () => pstates(r) }), trace: crunch(r, 6) }),
  "speed-profile": (r) => ({ platform: speeds(r, 3), trace: crunch(r, 3) }),
  "speed-profile-periodicity": (r) => ({
    platform: speeds(r, 3, () => periodic(r, 0.15)),
    trace: crunch(r, 3, { steps: 3, pauses: true }),
  }),
  "speed-profile-loopafter": (r) => ({
    platform: speeds(r, 3, () => loopAfter(r, 0.15)),
    trace: crunch(r, 3, { steps: 3 }),
  }),
  "speed-profile-inline-trace-connect": (r) => ({
    platform: star(r, 2, {
      after: [
        tag("trace", { id: "slowdown", periodicity: r.real(0.6, 0.8) }, profile(r, 0.15, [0.2, 1], { from: 0 })),
        tag("trace_connect", { kind: "SPEED", trace: "slowdown", element: "h0" }),
      ],
    }),
    trace: crunch(r, 2, { steps: 3 }),
  }),
  "speed-profile-multicore-oversubscribed": (r) => ({
    platform: speeds(
      r,
      2,
      () => periodic(r, 0.15),
      () => ({ core: 2 }),
    ),
    trace: crunch(r, r.int(5, 8), { steps: 2, pauses: true }),
  }),
  "speed-profile-scales-pstate": (r) => ({ platform: speeds(r, 4, undefined, () => pstates(r)), trace: ring(r, 4) }),
  "bandwidth-profile-between-messages": (r) => ({
    platform: bandwidths(r, 2, [1e7, 3e8]),
    trace: occasionalMessages(r),
  }),
  "bandwidth-profile-drops-during-a-flow": (r) => ({
    platform: bandwidths(r, 2, [1e7, 9e7]),
    trace: oneLongMessage(r),
  }),
  "bandwidth-profile-rises-but-flow-keeps-its-initial-cap": (r) => ({
    platform: bandwidths(r, 2, [2e8, 9e8]),
    trace: oneLongMessage(r),
  }),
  "bandwidth-profile-periodic-competing-flows": (r) => ({
    platform: bandwidths(r, 4, [2e7, 1e8], () => periodic(r, 0.1)),
    trace: load(r, 4, { low: 5e6, high: 4e7 }),
    cfg: ["network/model:CM02"],
  }),
  "latency-profile-between-messages": (r) => ({ platform: latencies(r, 2), trace: occasionalMessages(r) }),
  "latency-profile-moves-tcp-window-during-a-flow": (r) => ({
    platform: latencies(r, 2),
    trace: oneLongMessage(r),
    cfg: ["network/TCP-gamma:100000"],
  }),
  "energy-busy-then-idle": (r) => ({
    platform: star(r, 3, { hostOf: () => wattage(watts(r)) }),
    trace: crunch(r, 3),
    cfg: ENERGY,
  }),
  "energy-counts-unused-hosts": (r) => ({
    platform: cluster(r, r.int(5, 9), wattage(watts(r))),
    trace: crunch(r, 2, { pauses: true }),
    cfg: ENERGY,
  }),
  "energy-multicore-partial-load": (r) => ({
    platform: star(r, 2, { hostOf: () => ({ core: 8, ...wattage(watts(r)) }) }),
    trace: crunch(r, r.int(5, 11), { steps: 2, pauses: true }),
    cfg: ENERGY,
  }),
  "energy-two-value-wattage": (r) => ({
    platform: star(r, 2, { hostOf: () => ({ core: 4, ...wattage(`${r.real(60, 100)}:${r.real(180, 260)}`) }) }),
    trace: crunch(r, 5),
    cfg: ENERGY,
  }),
  "energy-oversubscribed": (r) => ({
    platform: star(r, 2, { hostOf: () => ({ core: 2, ...wattage(watts(r)) }) }),
    trace: crunch(r, r.int(7, 11), { steps: 2, pauses: true }),
    cfg: ENERGY,
  }),
  "energy-pstates": (r) => ({
    platform: star(r, 5, { hostOf: () => poweredPstates(r) }),
    trace: crunch(r, 5),
    cfg: ENERGY,
  }),
  "energy-idle-while-communicating": (r) => ({
    platform: star(r, 4, { hostOf: () => wattage(watts(r)) }),
    trace: ring(r, 4),
    cfg: ENERGY,
  }),
  "energy-multicore-pstates-with-messages": (r) => ({
    platform: star(r, 4, { hostOf: () => ({ core: r.int(2, 4), ...poweredPstates(r) }) }),
    trace: ring(r, 12),
    cfg: ENERGY,
  }),
};
