import { Sharing } from "../../platforms/resources.ts";
import type { Route } from "../../platforms/route.ts";
import type { ModelContext } from "../context.ts";
import { networkOptions } from "./parameters.ts";

/** The links' figures in this run, which their profiles may change. */
export class LinkStates {
  // By link.
  readonly bandwidth: Float64Array;
  readonly latency: Float64Array;
  readonly isFatpipe: Uint8Array;
  readonly off = new Set<number>();
  private readonly distanceScaling: number;

  constructor({ platform: { links }, settings, scaling }: ModelContext) {
    this.bandwidth = links.bandwidth.slice(0, links.count);
    this.latency = links.latency.slice(0, links.count);
    this.isFatpipe = links.sharing.slice(0, links.count).map((sharing) => +(sharing === Sharing.fatpipe));
    this.distanceScaling = scaling.latency;
    this.bandwidth[links.defaultLoopback] = settings.get(networkOptions.loopbackBandwidth);
    this.latency[links.defaultLoopback] = settings.get(networkOptions.loopbackLatency);
    for (let link = 0; link < links.count; link++) {
      this.bandwidth[link] *= scaling.bandwidth;
      this.latency[link] *= scaling.latency;
    }
  }

  latencyOf({ links, length, distanceLatency }: Route): number {
    let latency = distanceLatency * this.distanceScaling;
    for (let i = 0; i < length; i++) latency += this.latency[links[i]];
    return latency;
  }
}
