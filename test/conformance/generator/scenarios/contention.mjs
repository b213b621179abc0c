// Bandwidth sharing between concurrent flows, and the network models.
import { family, load, range, Trace } from "./kit.mjs";
import { backbone, bandwidth, cluster, host, latency, link, names, platform, route, star, zone } from "./platforms.mjs";

const NO_CROSSTRAFFIC = "network/crosstraffic:0";
const big = (r) => r.size(2e6, 2e7);

/**
 * Flow i goes from rank 2i to rank 2i+1 over its own access link and the link "middle".
 * Options: `middle` and `access` (link attributes), `opposite` (odd flows go the other way), `stagger`, `size`, `cfg`.
 */
function dumbbell(
  r,
  flows,
  { middle = {}, access = () => ({ latency: "20us" }), opposite, stagger, size = big, cfg } = {},
) {
  const hosts = names("h", 2 * flows);
  const hop = middle.sharing_policy === "SPLITDUPLEX" ? "middle:UP" : "middle";
  const trace = new Trace(2 * flows);
  if (stagger) trace.work(r, 1e6, 6e7);
  for (const i of range(flows))
    trace.message(...(opposite && i % 2 ? [2 * i + 1, 2 * i] : [2 * i, 2 * i + 1]), size(r));
  const body = zone(
    "dumbbell",
    "Full",
    hosts.map((id) => host(r, id)),
    link(r, "middle", { bandwidth: bandwidth(r, 80, 200), ...middle }),
    range(flows).map((i) => link(r, `access${i}`, { bandwidth: "1GBps", ...access(i) })),
    range(flows).map((i) => route(hosts[2 * i], hosts[2 * i + 1], [`access${i}`, hop])),
  );
  return { platform: platform(hosts, body), trace, cfg };
}

/** Each flow has its own two hosts and crosses the links that `paths` lists for it. */
function overLinks(r, linkCount, paths, { linkOf = () => ({}), cfg } = {}) {
  const hosts = names("h", 2 * paths.length);
  const trace = new Trace(hosts.length).work(r, 1e5, 2e7);
  for (const i of paths.keys()) trace.message(2 * i, 2 * i + 1, big(r));
  const body = zone(
    "mesh",
    "Full",
    hosts.map((id) => host(r, id)),
    names("l", linkCount).map((id) => link(r, id, linkOf())),
    paths.map((path, i) =>
      route(
        hosts[2 * i],
        hosts[2 * i + 1],
        path.map((l) => `l${l}`),
      ),
    ),
  );
  return { platform: platform(hosts, body), trace, cfg };
}
const randomMesh = (r, options) =>
  overLinks(
    r,
    7,
    range(r.int(8, 12)).map(() => r.shuffle(range(7)).slice(0, r.int(1, 4))),
    options,
  );

const unequalLatencies = (r) => () => ({ latency: latency(r, 10, 2000) });
const longFat = (r) => ({ bandwidth: "1GBps", latency: `${r.real(10, 40)}ms` });
const onCluster = (r, n, messages, attributes, cfg) => ({
  platform: cluster(r, n, attributes),
  trace: new Trace(n).work(r).exchange(messages),
  cfg,
});
const allToAll = (r, n) =>
  range(n).flatMap((a) =>
    range(n)
      .filter((b) => a !== b)
      .map((b) => [a, b, r.size(1e3, 2e6)]),
  );

export default {
  "one-flow-no-crosstraffic": (r) => dumbbell(r, 1, { cfg: [NO_CROSSTRAFFIC] }),
  "one-flow-slowed-by-own-crosstraffic": (r) => dumbbell(r, 1),
  ...family(["CM02", "LV08"], (model) => [
    `one-flow-${model}`,
    (r) => dumbbell(r, 1, { cfg: [`network/model:${model}`] }),
  ]),
  "two-flows-share-equally": (r) => dumbbell(r, 2, { cfg: [NO_CROSSTRAFFIC] }),
  "staggered-starts": (r) => dumbbell(r, r.int(3, 6), { stagger: true }),
  "mixed-sizes-have-different-factors": (r) =>
    dumbbell(r, 8, { size: () => r.size(200, 2e5), middle: { bandwidth: bandwidth(r, 2, 10) } }),
  ...family(["CM02", "LV08", "SMPI"], (model) => [
    `unequal-latencies-${model}`,
    (r) => dumbbell(r, r.int(3, 5), { access: unequalLatencies(r), cfg: [`network/model:${model}`] }),
  ]),
  "zero-latency": (r) =>
    dumbbell(r, 3, { middle: { latency: "0s" }, access: () => ({ latency: "0s", bandwidth: bandwidth(r) }) }),
  "custom-weight-S": (r) =>
    dumbbell(r, 4, { access: () => ({ bandwidth: bandwidth(r) }), cfg: [`network/weight-S:${r.int(100, 50000)}`] }),
  "one-flow-capped-by-its-access-link": (r) =>
    dumbbell(r, 3, { access: (i) => (i ? {} : { bandwidth: bandwidth(r, 5, 15) }) }),
  ...family(
    ["SHARED", "SPLITDUPLEX", "FATPIPE"].flatMap((policy) => [
      [policy, 0],
      [policy, 1],
    ]),
    ([sharing_policy, on]) => [
      `opposite-flows-${sharing_policy}-crosstraffic-${on ? "on" : "off"}`,
      (r) =>
        dumbbell(r, r.pick([3, 5]), {
          middle: { sharing_policy },
          opposite: true,
          cfg: [`network/crosstraffic:${on}`],
        }),
    ],
  ),
  "tcp-gamma-default-caps-long-fat-link": (r) => dumbbell(r, 1, { middle: longFat(r) }),
  "tcp-gamma-custom-caps-some-flows": (r) =>
    dumbbell(r, 5, { access: unequalLatencies(r), cfg: [`network/TCP-gamma:${r.int(20000, 60000)}`] }),
  "tcp-gamma-LV08": (r) =>
    dumbbell(r, 3, {
      middle: longFat(r),
      access: unequalLatencies(r),
      cfg: ["network/model:LV08", `network/TCP-gamma:${r.int(1e6, 3e7)}`],
    }),
  "LV08-custom-factors": (r) =>
    dumbbell(r, 3, {
      stagger: true,
      cfg: [
        "network/model:LV08",
        `network/latency-factor:${r.real(1, 10)}`,
        `network/bandwidth-factor:${r.real(0.5, 1)}`,
      ],
    }),
  // Times are exact in binary: with rounding errors, SimGrid's Constant model can leave a message unfinished.
  "constant-model": (r, n = r.int(3, 6)) => ({
    platform: platform(
      names("h", n),
      zone(
        "none",
        "None",
        names("h", n).map((id) => host(r, id)),
      ),
    ),
    trace: new Trace(n)
      .each(() => `sleep ${r.int(1, 64) / 1024}`)
      .exchange(allToAll(r, n))
      .message(0, 1, big(r)),
    cfg: ["network/model:Constant", `network/latency-factor:${2 ** -r.int(4, 8)}`],
  }),
  "parking-lot": (r, k = r.int(3, 5)) => overLinks(r, k, [range(k), ...range(k).map((l) => [l])]),
  "link-twice-in-a-route": (r) => overLinks(r, 2, [[0, 1, 0], [0], [1]]),
  incast: (r, n = r.int(6, 16)) =>
    onCluster(
      r,
      n,
      range(n - 1).map((i) => [i + 1, 0, big(r)]),
    ),
  outcast: (r, n = r.int(6, 16)) =>
    onCluster(
      r,
      n,
      range(n - 1).map((i) => [0, i + 1, big(r)]),
    ),
  "implicit-loopback-is-a-fatpipe": (r) => ({ platform: star(r, 2), trace: load(r, 6, { low: 1e6, high: 2e7 }) }),
  ...family(["CM02", "LV08", "SMPI"], (model) => [
    `random-mesh-${model}`,
    (r) => randomMesh(r, { cfg: [`network/model:${model}`] }),
  ]),
  "random-mesh-with-fatpipes": (r) =>
    randomMesh(r, { linkOf: () => ({ sharing_policy: r.pick(["SHARED", "FATPIPE"]), latency: latency(r, 10, 4000) }) }),
  "all-to-all-SHARED": (r, n = r.int(5, 8)) => onCluster(r, n, allToAll(r, n), { sharing_policy: "SHARED" }),
  "all-to-all-backbone-no-crosstraffic": (r, n = r.int(7, 10)) =>
    onCluster(r, n, allToAll(r, n), backbone(r), [NO_CROSSTRAFFIC]),
  "saturated-backbone": (r) => ({ platform: cluster(r, 64, backbone(r)), trace: load(r, 64, { low: 1e3 }) }),
};
