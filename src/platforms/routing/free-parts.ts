import type { Warn } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Node } from "../nodes.ts";
import type { Network } from "./network.ts";
import type { Zone } from "./zone.ts";

/**
 * Warns of the parts of routes that SimGrid takes to cost nothing, although the file's author most likely forgot them:
 * between a gateway and the hosts of its Full zone. One warning per zone; linear in the size of the file.
 */
export function warnOfFreeParts({ root, nodes }: Network, warn: Warn): void {
  const exits = new Set<Node>();
  const entries = new Set<Node>();
  for (const zone of root.walk()) {
    if (zone.children.length === 0) continue;
    for (const legs of [...zone.routes.bySource.values(), ...zone.bypasses.bySource.values()]) {
      for (const { start, end } of legs.values()) {
        exits.add(start);
        entries.add(end);
      }
    }
  }

  const warned = new Set<Zone>();
  for (const gateway of new Set([...exits, ...entries])) {
    const zone = nodes.owner(gateway);
    if (zone.kind !== "Full" || warned.has(zone)) continue;
    const lacks = (from: Node, to: Node) => from !== to && !zone.routes.get(from, to) && !zone.bypasses.get(from, to);
    const host = zone.members.find(
      (node) =>
        node >= 0 && ((exits.has(gateway) && lacks(node, gateway)) || (entries.has(gateway) && lacks(gateway, node))),
    );
    if (host === undefined) continue;
    warned.add(zone);
    const [hostName, gatewayName] = [host, gateway].map((node) => quote(nodes.name(node)));
    warn({
      code: "free-gateway",
      message: `zone ${quote(zone.name)} lacks a route between ${hostName} and its gateway ${gatewayName}, so that part of the way costs nothing`,
      at: zone.at,
      hint: `add a <route src=${hostName} dst=${gatewayName}>, and likewise for its other hosts`,
    });
  }
}
