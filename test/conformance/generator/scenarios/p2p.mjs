// Point-to-point semantics, on networks where messages rarely compete.
import { family, load, range, Trace, tour } from "./kit.mjs";
import { blocks, cluster, loopback, star } from "./platforms.mjs";

const ENVELOPE = 16; // bytes that SMPI adds to every message
const FACTOR_BOUNDARIES = [257, 732, 1426, 3484, 5776, 9376, 15424, 65472];
const ANY_SOURCE = -555;
const ANY_TAG = -444;

const small = (r) => r.size(100, 60000);
const large = (r) => r.size(1e5, 4e6);
const both = (r) => [small(r), large(r)];
const around = (size) => [size - 1, size, size + 1];
const busy = (r) => `compute ${r.int(1e7, 3e7)}`;
const overhead = (r, from = 0) => `${from}:${r.real(1e-5, 9e-5)}:${r.real(1e-10, 9e-10)}`;
const overheads = (r) => ["os", "or", "ois"].map((key) => `smpi/${key}:${overhead(r)}`);

/** Ranks 2i and 2i+1, alone on their hosts, play `script` with sizes[i]. "me" and "peer" stand for their numbers. */
function pairs(r, sizes, script, cfg) {
  const scripts = sizes.flatMap((size) => script(size, r));
  const trace = new Trace(scripts.length).each((me) =>
    scripts[me].replaceAll(/\bme\b/g, me).replaceAll("peer", me ^ 1),
  );
  return { platform: cluster(r, trace.n), trace, cfg };
}
const repeat = (times, actions) =>
  range(times)
    .map(() => actions)
    .join("; ");
const oneWay = (s) => [`send peer 0 ${s}`, `recv peer 0 ${s}`];
const pingPong = (s) => [
  repeat(4, `send peer 0 ${s}; recv peer 1 ${s}`),
  repeat(4, `recv peer 0 ${s}; send peer 1 ${s}`),
];
const lateSender = (s, r) => [`${busy(r)}; send peer 0 ${s}`, `recv peer 0 ${s}`];
const lateReceiver = (s, r) => [`send peer 0 ${s}`, `${busy(r)}; recv peer 0 ${s}`];
const isendThenSend = (s, r) => [
  `isend peer 0 ${s}; wait me peer 0; send peer 1 ${s}`,
  `recv peer 0 ${s}; ${busy(r)}; recv peer 1 ${s}`,
];
const polling = (tests) => (s, r) => [
  `sleep ${r.real(3e-3, 6e-3)}; send peer 0 ${s}`,
  `irecv peer 0 ${s}; ${repeat(tests, "test peer me 0")}; compute 4e7; waitall`,
];

/** Random messages in one global order (so no deadlock), each end blocking or not. */
function randomTraffic(r, n, count) {
  const trace = new Trace(n).work(r);
  for (const _ of range(count)) {
    const src = r.int(0, n - 1);
    const [dst, tag, size] = [r.other(n, src), r.int(0, 3), r.size(1, 1e6)];
    trace
      .add(src, `${r.pick(["send", "isend"])} ${dst} ${tag} ${size}`)
      .add(dst, `${r.pick(["recv", "irecv"])} ${src} ${tag} ${size}`);
    trace.add(r.pick([src, dst]), r.pick([`compute ${r.int(1e4, 3e6)}`, "waitall"]));
  }
  return trace.each(() => "waitall");
}

export default {
  "compute-and-sleep": (r) => ({
    platform: cluster(r, 3),
    trace: new Trace(3).work(r).each(() => `sleep ${r.real(1e-3, 1e-2)}; compute ${r.real(1, 9)}e6`),
  }),
  "one-large-message": (r) => pairs(r, [r.size(1e6, 1e7)], oneWay),
  "ping-pong-zero-and-one-byte": (r) => pairs(r, [0, 1], pingPong),
  "index-file-with-comments": (r) => ({
    ...pairs(r, both(r), (s) => pingPong(s).map((actions) => `# a comment; ; ${actions}`)),
    perRank: true,
    np: false,
  }),
  ...family(FACTOR_BOUNDARIES, (b) => [
    `factor-boundary-${b}`,
    (r) => pairs(r, [...around(b - ENVELOPE), ...around(b)], pingPong),
  ]),
  "late-sender": (r) => pairs(r, both(r), lateSender),
  "late-receiver-detached-threshold-default": (r) => pairs(r, [small(r), ...around(65536), large(r)], lateReceiver),
  "late-receiver-detached-threshold-custom": (r, t = small(r)) =>
    pairs(r, around(t), lateReceiver, [`smpi/send-is-detached-thresh:${t}`]),
  "late-receiver-eager-threshold": (r, t = small(r)) =>
    pairs(r, around(t), lateReceiver, [`smpi/async-small-thresh:${t}`]),
  "late-sender-eager-threshold": (r, t = small(r)) => pairs(r, around(t), lateSender, [`smpi/async-small-thresh:${t}`]),
  datatypes: (r) =>
    pairs(
      r,
      [0, 1, 2, 3, 4, 5, 6, 7, 9, 11, 14, 20, 26, 32].map((type) => `${r.size(5000, 2e5)} ${type}`),
      oneWay,
    ),
  "init-argument-makes-double-the-default-type": (r) => {
    const scenario = pairs(r, both(r), pingPong);
    scenario.trace.init = "init 1";
    return scenario;
  },
  "receive-buffer-larger-than-message": (r) =>
    pairs(r, both(r), (s) => [`${busy(r)}; send peer 0 ${s}`, `recv peer 0 ${s + large(r)}`]),
  "isend-irecv-overlap-computation": (r) =>
    pairs(r, [...both(r), r.size(2e7, 5e7)], (s) => [
      `isend peer 0 ${s}; ${busy(r)}; wait me peer 0`,
      `irecv peer 0 ${s}; ${busy(r)}; wait peer me 0`,
    ]),
  "tags-matched-out-of-order": (r) =>
    pairs(r, both(r), (s) => [
      `isend peer 1 ${s}; ${busy(r)}; isend peer 2 ${2 * s}; wait me peer 2; wait me peer 1`,
      `recv peer 2 ${2 * s}; recv peer 1 ${s}`,
    ]),
  "same-tag-is-first-in-first-out": (r) =>
    pairs(r, both(r), (s) => [
      `isend peer 0 ${9 * s}; isend peer 0 ${s}; waitall`,
      `irecv peer 0 ${9 * s}; irecv peer 0 ${9 * s}; wait peer me 0; ${busy(r)}; wait peer me 0`,
    ]),
  waitall: (r, n = r.int(4, 8)) => ({ platform: star(r, n), trace: load(r, n, { low: 100 }) }),
  "sendrecv-ring": (r, n = r.int(3, 9)) => ({
    platform: cluster(r, n),
    trace: both(r).reduce(
      (trace, s) => trace.work(r).each((me) => `sendRecv ${s} ${(me + 1) % n} ${s} ${(me + n - 1) % n} 1 1`),
      new Trace(n),
    ),
  }),
  "send-to-self": (r) =>
    pairs(r, both(r), (s) => [
      `${busy(r)}; irecv me 0 ${s}; send me 0 ${s}; wait me me 0`,
      `${busy(r)}; sendRecv ${s} me ${s} me 6 6`,
    ]),
  "same-host-cluster-loopback": (r, platform = cluster(r, 2, loopback(r))) => ({
    ...pairs(r, both(r), pingPong),
    platform,
    hosts: blocks(platform.hosts, 2),
  }),
  "same-host-implicit-loopback": (r) => ({
    ...pairs(r, [r.size(1e6, 1e7), small(r)], pingPong),
    platform: star(r, 2),
    hosts: ["h0:2", "h1:2"],
  }),
  "hostfile-shorter-than-np-wraps": (r) => ({
    platform: star(r, 4),
    trace: tour(r, r.int(5, 8)),
    hosts: r.shuffle(["h0", "h2", "h3"]),
  }),
  "no-hostfile-hosts-sorted-by-name": (r) => ({
    platform: star(r, 12),
    trace: tour(r, r.int(4, 8)).work(r),
    hosts: null,
  }),
  "test-succeeds-at-once": (r) =>
    pairs(r, [small(r)], (s) => [`send peer 0 ${s}`, `irecv peer 0 ${s}; ${busy(r)}; test peer me 0; wait peer me 0`]),
  "test-polling-backs-off": (r) => pairs(r, [small(r)], polling(20)),
  "test-polling-constant-cost": (r) =>
    pairs(r, [small(r)], polling(5), [`smpi/test:${r.real(2e-4, 4e-4)}`, "smpi/grow-injected-times:no"]),
  "any-source-and-any-tag": (r, n = r.int(4, 7)) => {
    const trace = new Trace(n).work(r, 1e6, 2e7);
    for (const rank of range(n).slice(1))
      trace.add(rank, `send 0 ${rank} ${large(r)}`).add(0, `recv ${ANY_SOURCE} ${ANY_TAG} 4000000`);
    return { platform: cluster(r, n), trace };
  },
  ...family(["os", "or", "ois"], (key) => [
    `overhead-${key}`,
    (r) => pairs(r, both(r), isendThenSend, [`smpi/${key}:${overhead(r)}`]),
  ]),
  "overheads-piecewise": (r, t = small(r)) =>
    pairs(
      r,
      [...around(t), large(r)],
      isendThenSend,
      ["os", "or", "ois"].map((key) => `smpi/${key}:${overhead(r)};${overhead(r, t)}`),
    ),
  "custom-bw-and-lat-factors": (r, t = small(r)) =>
    pairs(r, [...around(t - ENVELOPE), large(r)], pingPong, [
      `smpi/bw-factor:0:${r.real(0.3, 0.6)};${t}:${r.real(0.7, 1)}`,
      `smpi/lat-factor:${t}:${r.real(3, 9)};0:${r.real(1, 2)}`,
    ]),
  "random-traffic": (r, n = r.int(6, 12)) => ({ platform: cluster(r, n), trace: randomTraffic(r, n, 60) }),
  "random-traffic-eager-with-overheads": (r, n = r.int(6, 12)) => ({
    platform: cluster(r, n),
    trace: randomTraffic(r, n, 60),
    cfg: [`smpi/async-small-thresh:${r.size(2000, 60000)}`, ...overheads(r)],
  }),
};
