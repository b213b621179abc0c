// Every collective of the replay format, with SimGrid's default algorithms. Ranks arrive at different times.
import { collective, family, range, Trace } from "./kit.mjs";
import { backbone, blocks, cluster, loopback } from "./platforms.mjs";

export const ROOTED = ["bcast", "reduce", "gather", "gatherv", "scatter", "scatterv"];
const ALL = [
  "barrier",
  ...ROOTED,
  "allreduce",
  "allgather",
  "allgatherv",
  "alltoall",
  "alltoallv",
  "reducescatter",
  "scan",
  "exscan",
];

export const small = (r) => r.size(8, 4000);
export const large = (r) => r.size(1.5e5, 1e6);
export const powerOfTwo = (r) => r.pick([4, 8, 16]);
export const odd = (r) => r.pick([5, 7, 9, 11, 13]);

/** Runs `calls` ([name, bytes, options]) on n ranks, with uneven computation before each. */
export function run(r, n, calls, cfg) {
  const trace = new Trace(n);
  for (const call of calls) collective(r, trace.work(r, 1e5, 1e6), ...call);
  return { platform: cluster(r, n, backbone(r)), trace, cfg };
}

const everything = (r, n, list = ALL) =>
  r.shuffle(list).map((name) => [name, r.size(8, 2e5), { root: r.int(0, n - 1) }]);

export default {
  ...family(ALL, (name) => [`${name}-small`, (r) => run(r, powerOfTwo(r), [[name, small(r)]])]),
  ...family(ALL, (name) => [
    `${name}-large-odd${ROOTED.includes(name) ? "-other-root" : ""}`,
    (r, n = odd(r)) => run(r, n, [[name, large(r), { root: r.other(n, 0) }]]),
  ]),
  "reductions-with-computation": (r) =>
    run(
      r,
      r.int(4, 7),
      ["reduce", "allreduce", "reducescatter", "scan", "exscan"].map((name) => [
        name,
        small(r),
        { flops: r.int(1e5, 5e6) },
      ]),
    ),
  "reducescatter-uneven-counts": (r) =>
    run(
      r,
      odd(r),
      [small(r), large(r)].map((bytes) => ["reducescatter", bytes, { uneven: true }]),
    ),
  "optional-root-and-datatype-omitted": (r, n = r.int(4, 7), s = small(r)) => ({
    platform: cluster(r, n),
    trace: new Trace(n)
      .work(r)
      .each(
        () =>
          `bcast ${s}; reduce ${s} 0; allreduce ${s} 0; gather ${s} ${s}; scatter ${s} ${s}; allgather ${s} ${s}; alltoall ${s} ${s}`,
      ),
  }),
  "alltoall-size-sweep": (r) =>
    run(
      r,
      r.int(17, 32),
      [4, 100, 3000, 40000].map((bytes) => ["alltoall", r.size(bytes, 3 * bytes)]),
    ),
  "back-to-back-with-rotating-root": (r, n = odd(r)) => ({
    platform: cluster(r, n),
    trace: range(8).reduce(
      (trace, i) => collective(r, trace, r.pick(ROOTED), r.size(100, 2e5), { root: i % n }),
      new Trace(n).work(r),
    ),
  }),
  "all-on-two-ranks": (r) => run(r, 2, everything(r, 2)),
  "all-with-overheads-and-eager": (r) =>
    run(r, 6, everything(r, 6), [
      `smpi/async-small-thresh:${r.size(1000, 30000)}`,
      ...["os", "or", "ois"].map((key) => `smpi/${key}:0:${r.real(1e-6, 2e-5)}:${r.real(1e-11, 2e-10)}`),
    ]),
  "all-with-ranks-sharing-hosts": (r, platform = cluster(r, 3, { core: 4, ...loopback(r) })) => ({
    ...run(r, 12, everything(r, 12)),
    platform,
    hosts: blocks(platform.hosts, 4),
  }),
  "many-ranks": (r) => run(r, 64, everything(r, 64, ["barrier", "bcast", "allreduce", "gather", "scatter"])),
};
