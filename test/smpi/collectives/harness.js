import { memoryFiles } from "../../../src/base/files.ts";
import { Simulation } from "../../../src/simulation/simulation.ts";

/** Overheads of different sizes, so that a send cannot pass for an isend. */
const OVERHEADS = { "smpi/os": "0:1e-6:1e-11", "smpi/ois": "0:3e-6:2e-11", "smpi/or": "0:7e-6:3e-11" };

/** Runs one call on the MPI core. `start(member)` returns a rank's routine. */
export function runCall({ ranks, hosts = ranks, cfg }, start) {
  const platform = `<platform version="4.1">
    <cluster id="c" prefix="h" suffix="" radical="0-${hosts - 1}" speed="1Gf" bw="1GBps" lat="5us"
      loopback_bw="10GBps" loopback_lat="1us"/>
  </platform>`;
  const codeOf = (member) => {
    let isStarted = false;
    const step = () => {
      if (isStarted) return false;
      isStarted = true;
      member.rank.perform(start(member));
      return true;
    };
    return { step, locate() {}, here() {} };
  };
  return new Simulation({
    files: memoryFiles({ "cluster.xml": platform }),
    platform: "cluster.xml",
    np: ranks,
    cfg: { ...OVERHEADS, ...cfg },
    openWorkload: () => ({ codeOf }),
  }).advance(Number.POSITIVE_INFINITY);
}
