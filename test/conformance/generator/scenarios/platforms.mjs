// Platform building. A platform is { xml, hosts, files? }; `hosts` is the default placement of ranks.
import { range } from "./kit.mjs";

export function tag(name, attributes, ...children) {
  const open = [
    name,
    ...Object.entries(attributes)
      .filter(([, v]) => v !== undefined)
      .map(([k, v]) => `${k}="${v}"`),
  ].join(" ");
  const body = children.flat(Infinity);
  return body.length ? `<${open}>\n${body.join("\n")}\n</${name}>` : `<${open}/>`;
}

export const platform = (hosts, ...body) => ({
  hosts,
  xml: `<?xml version="1.0"?>\n<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">\n${tag("platform", { version: "4.1" }, body)}\n`,
});

export const names = (prefix, n) => range(n).map((i) => `${prefix}${i}`);
export const pairsOf = (items) => items.flatMap((a, i) => items.slice(i + 1).map((b) => [a, b]));
export const speed = (r) => `${r.real(1, 4)}Gf`;
export const bandwidth = (r, low = 100, high = 1250) => `${r.real(low, high)}MBps`;
export const latency = (r, low = 10, high = 100) => `${r.real(low, high)}us`;

export const zone = (id, routing, ...children) => tag("zone", { id, routing }, children);
export const props = (values) => Object.entries(values).map(([id, value]) => tag("prop", { id, value }));
export const host = (r, id, { properties = {}, ...attributes } = {}) =>
  tag("host", { id, speed: speed(r), ...attributes }, props(properties));
export const link = (r, id, attributes) =>
  tag("link", { id, bandwidth: bandwidth(r), latency: latency(r), ...attributes });

/** `links` are ids, or "id:UP" / "id:DOWN" for one direction of a SPLITDUPLEX link. */
export function route(src, dst, links, { kind = "route", ...attributes } = {}) {
  const hops = links.map((hop) => hop.split(":")).map(([id, direction]) => tag("link_ctn", { id, direction }));
  return tag(kind, { src, dst, ...attributes }, hops.join(""));
}

/** A <cluster> named `id` with hosts id0, id1, ... and the router id-gw. */
export const clusterTag = (r, id, n, { properties = {}, ...attributes } = {}) =>
  tag(
    "cluster",
    {
      id,
      prefix: id,
      suffix: "",
      radical: `0-${n - 1}`,
      speed: speed(r),
      bw: bandwidth(r),
      lat: latency(r),
      router_id: attributes.topology ? undefined : `${id}-gw`,
      ...attributes,
    },
    props(properties),
  );

export const cluster = (r, n, attributes) => platform(names("n", n), clusterTag(r, "n", n, attributes));
export const backbone = (r) => ({ bb_bw: bandwidth(r, 400, 2000), bb_lat: latency(r) });
export const loopback = (r) => ({ loopback_bw: bandwidth(r, 2000, 8000), loopback_lat: latency(r, 0.5, 5) });
export const limiter = (r) => ({ bw: bandwidth(r, 400, 500), limiter_link: bandwidth(r, 450, 700) });

/** The three hierarchical cluster topologies, from their `topo_parameters`. */
function topology(r, name, n, topo_parameters, attributes) {
  return cluster(r, n, { topology: name, topo_parameters, ...attributes });
}
const product = (numbers) => numbers.reduce((a, b) => a * b);
export const torus = (r, dims, attributes) => topology(r, "TORUS", product(dims), dims.join(), attributes);
export const fatTree = (r, down, up, parallel, attributes) =>
  topology(r, "FAT_TREE", product(down), [down.length, down, up, parallel].join(";"), attributes);
export const dragonfly = (r, [groups, chassis, routers, nodes], attributes) =>
  topology(
    r,
    "DRAGONFLY",
    groups * chassis * routers * nodes,
    [[groups, r.int(1, 4)], [chassis, r.int(1, 3)], [routers, r.int(1, 2)], nodes].join(";"),
    attributes,
  );

/** Hosts h0, h1, ... each with its own link to a switch. `hostOf(i)` and `linkOf(i)` give their attributes. */
export function star(r, n, { hostOf = () => ({}), linkOf = () => ({}), after = [], files } = {}) {
  const hosts = names("h", n);
  const body = zone(
    "star",
    "Full",
    hosts.map((id, i) => host(r, id, hostOf(i))),
    hosts.map((id, i) => link(r, `l-${id}`, linkOf(i))),
    pairsOf(hosts).map(([a, b]) => route(a, b, [`l-${a}`, `l-${b}`])),
    after,
  );
  return { ...platform(hosts, body), files };
}

/** Flat clusters a, b, ... of the given sizes, joined two by two through their gateways. */
export function sites(r, sizes, extra = []) {
  const ids = sizes.map((_, i) => "abcdef"[i]);
  return platform(
    ids.flatMap((id, i) => names(id, sizes[i])),
    zone(
      "world",
      "Full",
      ids.map((id, i) => clusterTag(r, id, sizes[i], backbone(r))),
      pairsOf(ids).map(([a, b]) => link(r, `wan-${a}${b}`, { latency: latency(r, 200, 2000) })),
      extra.filter((element) => element.startsWith("<link")),
      pairsOf(ids).map(([a, b]) =>
        route(a, b, [`wan-${a}${b}`], { kind: "zoneRoute", gw_src: `${a}-gw`, gw_dst: `${b}-gw` }),
      ),
      extra.filter((element) => !element.startsWith("<link")),
    ),
  );
}

/** Hostfile lines that put `k` consecutive ranks on each host. */
export const blocks = (hosts, k) => hosts.flatMap((name) => range(k).map(() => name));
