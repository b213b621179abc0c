import type { ModelContext } from "../context.ts";
import type { GpuFigures } from "../gpu/figures.ts";
import type { Convoy, Convoys } from "./convoys.ts";
import type { Cargo } from "./dispatch.ts";
import { gpuAt, NO_GPU } from "./seats.ts";

/** What these messages need of the network. */
interface Carrier {
  copy(latency: number, perByte: number, bytes: number, cargo: Cargo): void;
  sendConvoy(convoy: Convoy, bytes: number, latency: number, cargo: Cargo): void;
}

/** The messages that need no NIC: those between two GPUs of one domain, and between a host and one of its GPUs. */
export class GpuMessages {
  constructor(
    private readonly carrier: Carrier,
    private readonly convoys: Convoys,
    private readonly scaling: ModelContext["scaling"],
  ) {}

  /** Returns false, and does nothing, if the message is not one of those. `slowness` is its noise. */
  send(
    source: number,
    destination: number,
    bytes: number,
    slowness: number,
    cargo: Cargo,
    fromSeat: number,
    toSeat: number,
  ): boolean {
    const { carrier, convoys, scaling } = this;
    const [from, to] = [gpuAt(fromSeat), gpuAt(toSeat)];
    const hostEnds = Number(from === NO_GPU) + Number(to === NO_GPU);
    if (hostEnds === 2 || !(hostEnds === 1 ? source === destination : convoys.gpus.joins(source, destination)))
      return false;
    const gpus = convoys.gpus.figures[source] as GpuFigures;
    const latency = (hostEnds === 1 ? gpus.hostLatency : gpus.linkLatency) * scaling.latency;
    if (hostEnds === 1)
      carrier.copy(latency * slowness, slowness / (gpus.hostBandwidth * scaling.bandwidth), bytes, cargo);
    // Inside one GPU, each byte is read and written.
    else if (source === destination && from === to)
      carrier.copy(latency * slowness, (2 * slowness) / (gpus.memoryBandwidth * scaling.memory), bytes, cargo);
    // A convoy draws its own noise.
    else carrier.sendConvoy(convoys.between(source, from, destination, to), bytes, latency, cargo);
    return true;
  }
}
