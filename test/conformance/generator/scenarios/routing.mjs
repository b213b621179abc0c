// Platform descriptions and routing. "-paths" cases have one message in flight; "-load" cases make routes compete.
import { load, range, tour } from "./kit.mjs";
import {
  backbone,
  bandwidth,
  cluster,
  clusterTag,
  dragonfly,
  fatTree,
  host,
  latency,
  limiter,
  link,
  loopback,
  names,
  pairsOf,
  platform,
  route,
  sites,
  speed,
  star,
  tag,
  torus,
  zone,
} from "./platforms.mjs";

const paths =
  (build) =>
  (r, p = build(r)) => ({ platform: p, trace: tour(r, p.hosts.length, p.hosts.length > 16 ? 2 : 4) });
const loaded =
  (build) =>
  (r, p = build(r)) => ({ platform: p, trace: load(r, p.hosts.length) });
const twoRanksPerHost =
  (build) =>
  (r, p = build(r)) => ({
    platform: p,
    trace: load(r, 2 * p.hosts.length, { fanout: 1 }).exchange(
      range(p.hosts.length).map((i) => [i, i + p.hosts.length, r.size(1e5, 4e6)]),
    ),
  });
const zoneRoute = (src, dst, gw_src, gw_dst, links, kind = "zoneRoute") =>
  route(src, dst, links, { kind, gw_src, gw_dst });

/** Routers r0, r1, ... joined by `edges` [a, b, number of links], with one host on each. */
function graph(r, routing, n, edges) {
  const linksOf = ([a, b, count = 1]) => names(`e${a}-${b}-`, count);
  return platform(
    names("h", n),
    zone(
      "graph",
      routing,
      names("h", n).map((id) => host(r, id)),
      names("r", n).map((id) => tag("router", { id })),
      [...names("l", n), ...edges.flatMap(linksOf)].map((id) => link(r, id)),
      range(n).map((i) => route(`h${i}`, `r${i}`, [`l${i}`])),
      edges.map((edge) => route(`r${edge[0]}`, `r${edge[1]}`, linksOf(edge))),
    ),
  );
}
const tree =
  (routing) =>
  (r, n = r.int(6, 10)) =>
    graph(
      r,
      routing,
      n,
      range(n - 1).map((i) => [r.int(0, i), i + 1]),
    );
/** An odd number of links in all, so shortest paths are unique. One edge has three links. */
const oddRing =
  (routing) =>
  (r, n = r.pick([5, 7, 9])) =>
    graph(
      r,
      routing,
      n,
      range(n).map((i) => [i, (i + 1) % n, i ? 1 : 3]),
    );
const grid = (routing) => (r) =>
  graph(
    r,
    routing,
    9,
    r.shuffle(
      range(9)
        .flatMap((i) => [i % 3 < 2 && [i, i + 1], i < 6 && [i, i + 3]])
        .filter(Boolean),
    ),
  );

function asymmetric(r, hosts = names("h", r.int(3, 5))) {
  const ordered = pairsOf(hosts).flatMap(([a, b]) => [
    [a, b],
    [b, a],
  ]);
  return platform(
    hosts,
    zone(
      "full",
      "Full",
      hosts.map((id) => host(r, id)),
      names("l", 6).map((id) => link(r, id)),
      ordered.map(([a, b]) => route(a, b, r.shuffle(names("l", 6)).slice(0, r.int(1, 3)), { symmetrical: "NO" })),
    ),
  );
}

function selfRoutes(r, hosts = names("h", 3)) {
  return platform(
    hosts,
    zone(
      "full",
      "Full",
      hosts.map((id) => host(r, id)),
      hosts.flatMap((id) => [link(r, `l-${id}`), link(r, `lo-${id}`)]),
      hosts.map((id) => route(id, id, [`lo-${id}`])),
      pairsOf(hosts).map(([a, b]) => route(a, b, [`l-${a}`, `l-${b}`])),
    ),
  );
}

function units(r) {
  const bandwidths = r.shuffle([
    [900, "Mbps"],
    [2, "Gbps"],
    [9e4, "kBps"],
    [0.2, "GBps"],
    [90, "MiBps"],
    [1, "Gibps"],
    [8e4, "KiBps"],
    [1e8, "Bps"],
  ]);
  const latencies = r.shuffle([
    [1e-4, "s"],
    [0.1, "ms"],
    [50, "us"],
    [4e4, "ns"],
    [2e7, "ps"],
  ]);
  const speeds = r.shuffle([
    [1e9, "f"],
    [1e6, "kf"],
    [900, "Mf"],
    [0.002, "Tf"],
    [1e9, "flops"],
    [2, "gigaflops"],
  ]);
  const value = (list, i, [base, unit] = list[i % list.length]) => `${r.real(base, 2 * base)}${unit}`;
  const p = star(r, 8, {
    hostOf: (i) => ({ speed: value(speeds, i) }),
    linkOf: (i) => ({ bandwidth: value(bandwidths, i), latency: value(latencies, i) }),
  });
  return { platform: p, trace: tour(r, 8).work(r) };
}

/** Three clusters in a chain: traffic from a to c enters and leaves b through its gateway. */
const chainOfZones = (routing) => (r) =>
  platform(
    [..."abc"].flatMap((id) => names(id, 3)),
    zone(
      "world",
      routing,
      [..."abc"].map((id) => clusterTag(r, id, 3, backbone(r))),
      link(r, "ab"),
      link(r, "bc"),
      zoneRoute("a", "b", "a-gw", "b-gw", ["ab"]),
      zoneRoute("b", "c", "b-gw", "c-gw", ["bc"]),
    ),
  );

/** world > east, west > a cluster and a Full zone whose gateway is a host. */
function threeLevels(r) {
  const region = (id, c, f) =>
    zone(
      id,
      "Full",
      clusterTag(r, c, 3, backbone(r)),
      zone(f, "Full", host(r, `${f}0`), host(r, `${f}1`), link(r, `${f}-lan`), route(`${f}0`, `${f}1`, [`${f}-lan`])),
      link(r, `${id}-man`),
      zoneRoute(c, f, `${c}-gw`, `${f}0`, [`${id}-man`]),
    );
  return platform(
    [...names("a", 3), ...names("b", 2), ...names("c", 3), ...names("d", 2)],
    zone(
      "world",
      "Full",
      region("east", "a", "b"),
      region("west", "c", "d"),
      link(r, "wan"),
      zoneRoute("east", "west", "a-gw", "d0", ["wan"]),
    ),
  );
}

function bypassHosts(r) {
  const p = star(r, 4, {
    after: [
      route("h0", "h1", ["l-h2", "l-h3"], { kind: "bypassRoute" }),
      route("h3", "h2", ["l-h0"], { kind: "bypassRoute" }),
    ],
  });
  return {
    platform: p,
    trace: pairsOf(range(4)).reduce(
      (trace, [a, b]) => trace.message(a, b, r.size(1e4, 1e6)).message(b, a, r.size(1e4, 1e6)),
      tour(r, 4, 1),
    ),
  };
}

const backboneTag = (r) => tag("backbone", { id: "backbone", bandwidth: bandwidth(r, 500, 2000), latency: latency(r) });
const cabinets = (r) =>
  platform(
    [..."abc"].flatMap((id) => names(id, 3)),
    zone(
      "room",
      "Cluster",
      [..."abc"].map((id) =>
        tag("cabinet", {
          id,
          prefix: id,
          suffix: "",
          radical: "0-2",
          speed: speed(r),
          bw: bandwidth(r),
          lat: latency(r),
        }),
      ),
      backboneTag(r),
    ),
  );
const hostLinks = (r, hosts = names("h", r.int(4, 7))) =>
  platform(
    hosts,
    zone(
      "room",
      "Cluster",
      hosts.map((id) => [
        host(r, id),
        link(r, `${id}-up`),
        link(r, `${id}-down`),
        tag("host_link", { id, up: `${id}-up`, down: `${id}-down` }),
      ]),
      backboneTag(r),
    ),
  );
const vivaldi = (r, hosts = names("p", r.int(5, 9))) =>
  platform(
    hosts,
    zone(
      "internet",
      "Vivaldi",
      hosts.map((id) =>
        tag("peer", {
          id,
          speed: speed(r),
          bw_in: bandwidth(r, 20, 100),
          bw_out: bandwidth(r, 5, 30),
          coordinates: `${r.real(-20, 20)} ${r.real(-20, 20)} ${r.real(0.1, 3)}`,
        }),
      ),
    ),
  );

export default {
  "full-paths": paths((r) => star(r, r.int(4, 7))),
  "full-units": units,
  "full-asymmetric-load": loaded(asymmetric),
  "full-explicit-self-routes": twoRanksPerHost(selfRoutes),
  "cluster-radical-list-paths": paths((r) => ({
    ...cluster(r, 6, { prefix: "node-", suffix: ".lab", radical: "1-3,7,10-11" }),
    hosts: [1, 2, 3, 7, 10, 11].map((i) => `node-${i}.lab`),
  })),
  "cluster-backbone-load": loaded((r) => cluster(r, r.int(6, 12), backbone(r))),
  "cluster-fatpipe-backbone-shared-links-load": loaded((r) =>
    cluster(r, r.int(6, 12), { ...backbone(r), bb_sharing_policy: "FATPIPE", sharing_policy: "SHARED" }),
  ),
  "cluster-same-host-without-loopback": twoRanksPerHost((r) => cluster(r, r.int(3, 5), backbone(r))),
  "cluster-limiter-load": loaded((r) => cluster(r, r.int(6, 12), limiter(r))),
  "cluster-backbone-loopback-limiter": twoRanksPerHost((r) =>
    cluster(r, r.int(3, 6), { ...backbone(r), ...loopback(r), ...limiter(r) }),
  ),
  "floyd-tree-paths": paths(tree("Floyd")),
  "floyd-ring-counts-links-load": loaded(oddRing("Floyd")),
  "dijkstra-tree-paths": paths(tree("Dijkstra")),
  "dijkstra-cache-ring-counts-links-load": loaded(oddRing("DijkstraCache")),
  "torus-ring-paths": paths((r) => torus(r, [r.int(5, 9)])),
  "torus-2d-odd-sides-load": loaded((r) => torus(r, [r.pick([3, 5]), r.pick([3, 5])])),
  "torus-3d-even-sides-load": loaded((r) => torus(r, r.shuffle([4, 2, r.pick([4, 6])]))),
  "torus-shared-links-loopback-limiter": twoRanksPerHost((r) =>
    torus(r, r.shuffle([3, 4]), { sharing_policy: "SHARED", ...loopback(r), ...limiter(r) }),
  ),
  "fat-tree-2-levels-paths": paths((r) => fatTree(r, [r.int(2, 4), r.int(2, 4)], [1, 2], [1, 1])),
  "fat-tree-2-levels-load": loaded((r) => fatTree(r, [4, r.int(3, 5)], [1, r.int(2, 3)], [1, 1])),
  "fat-tree-parallel-links-load": loaded((r) => fatTree(r, [4, 4], [1, 2], [r.int(1, 2), r.int(2, 3)])),
  "fat-tree-3-levels-load": loaded((r) =>
    fatTree(r, [r.int(2, 4), r.int(2, 4), r.int(2, 3)], [r.int(1, 2), 2, 2], [1, 1, r.int(1, 2)]),
  ),
  "fat-tree-loopback-limiter": twoRanksPerHost((r) =>
    fatTree(r, [3, r.int(2, 4)], [1, 2], [1, 2], { ...loopback(r), ...limiter(r) }),
  ),
  "dragonfly-one-group-paths": paths((r) => dragonfly(r, [1, 2, r.int(2, 4), 2])),
  "dragonfly-paths": paths((r) => dragonfly(r, [r.int(2, 3), 2, 3, 2])),
  "dragonfly-load": loaded((r) => dragonfly(r, [r.int(2, 3), r.int(2, 3), 3, 2])),
  "dragonfly-loopback-limiter": twoRanksPerHost((r) => dragonfly(r, [2, 2, 2, 2], { ...loopback(r), ...limiter(r) })),
  "zones-two-clusters-paths": paths((r) => sites(r, [r.int(2, 4), r.int(2, 4)])),
  "zones-three-clusters-load": loaded((r) => sites(r, [r.int(2, 5), r.int(2, 5), r.int(2, 5)])),
  "zones-floyd-transit-paths": paths(chainOfZones("Floyd")),
  "zones-three-levels-paths": paths(threeLevels),
  "zones-three-levels-load": loaded(threeLevels),
  "bypass-route-is-one-way": bypassHosts,
  "bypass-zone-route-load": loaded((r) =>
    sites(r, [3, 3, 2], [link(r, "express"), zoneRoute("a", "b", "a-gw", "b-gw", ["express"], "bypassZoneRoute")]),
  ),
  "cabinets-load": loaded(cabinets),
  "host-links-load": loaded(hostLinks),
  "vivaldi-paths": paths(vivaldi),
  "vivaldi-load": loaded(vivaldi),
  "floyd-equal-cost-ties-paths": paths(grid("Floyd")),
  "dijkstra-equal-cost-ties-paths": paths(grid("Dijkstra")),
};
