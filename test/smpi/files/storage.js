import { platformOf, props } from "../../helpers.js";

const star = (names) =>
  names.map(
    (name) =>
      `<link id="${name}" bandwidth="1GBps" latency="0" sharing_policy="FATPIPE"/><host_link id="${name}" up="${name}" down="${name}"/>`,
  );

/** Hosts h0 to h3, and servers s0 and up that read 2 MB/s and write 1 MB/s. The network is 1 GB/s for each flow. */
export function withServers(count, settings = {}) {
  const hosts = ["h0", "h1", "h2", "h3"];
  const servers = Array.from({ length: count }, (_, i) => `s${i}`);
  const disk = `<disk id="d" read_bw="2MBps" write_bw="1MBps">${props({ "io/server": "yes", "io/stripe-size": "1000B", ...settings })}</disk>`;
  const lines = [
    ...hosts.map((name) => `<host id="${name}" speed="1Gf"/>`),
    ...servers.map((name) => `<host id="${name}" speed="1Gf">${disk}</host>`),
  ];
  return platformOf(`<zone id="z" routing="Cluster">${[...lines, ...star([...hosts, ...servers])].join("\n")}</zone>`);
}
