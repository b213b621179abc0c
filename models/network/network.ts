import { grown } from "../../base/columns.ts";
import { IdPool } from "../../engine/id-pool.ts";
import type { Kernel } from "../../engine/kernel.ts";
import { Solver } from "../../engine/solver/solver.ts";
import { leavesHost } from "../../platforms/loopback.ts";
import type { ModelContext } from "../context.ts";
import { figuresByHost } from "../host-options.ts";
import type { Memory } from "../node/memory.ts";
import { networkNoise, noiseOptions } from "../noise.ts";
import { Background } from "./background/background.ts";
import { backgroundOptions } from "./background/options.ts";
import { noRoomForOthers, otherJobs, trafficOf } from "./background/traffic.ts";
import { Connections, Kind, NO_CONNECTION } from "./connections.ts";
import { type Convoy, Convoys, type Leg } from "./convoys.ts";
import { type Cargo, type Dispatch, ENVELOPE_BYTES, type Sender } from "./dispatch.ts";
import { GpuLinks, gpusByHost } from "./gpu-links.ts";
import { GpuMessages } from "./gpu-messages.ts";
import { InfinibandContention } from "./infiniband.ts";
import { LeadTime } from "./lead-time.ts";
import { hasSpecialLinks, LinkProfiles } from "./link-profiles.ts";
import { LinkStates } from "./link-states.ts";
import { LinkMeter, plainConditions } from "./meter.ts";
import { inexactRates, type NetworkParameters, networkOptions, networkParameters } from "./parameters.ts";
import { Path } from "./path.ts";
import {
  jitterOf,
  type LibraryFigures,
  libraryFigures,
  libraryOptions,
  NO_LIBRARY,
  protocolOption,
} from "./protocol.ts";
import { cutOff, missingLoopback } from "./route-checks.ts";
import { DetoursByZone, hasDetours } from "./routing/detours-by-zone.ts";
import { routingOptions } from "./routing/options.ts";
import { Routing } from "./routing/routing.ts";
import type { Way } from "./routing/ways.ts";
import { dealSeats, FIRST_SEAT, nicAt, nicsOf } from "./seats.ts";
import { SendQueues } from "./send-queues.ts";
import { SharedMemory } from "./shared-memory.ts";
import { TwoWayLimits } from "./two-way.ts";

/** A negative extra time makes a message's bytes at most this many times as fast as its route. */
const FASTEST_BURST = 16;

/** A job of up to so many ranks is always solved exactly. */
const MOST_EXACT_RANKS = 64;

/**
 * Carries cargo between hosts. A transfer first waits out its lead time, using no bandwidth, and then drains at the
 * share that the solver gives it. docs/models.md has the formulas.
 */
export class Network {
  readonly links: LinkStates;
  readonly routing: Routing;
  /** Present if any host has GPUs. */
  readonly gpus: GpuLinks | undefined;
  private readonly convoys: Convoys | undefined;
  private readonly gpuMessages: GpuMessages | undefined;
  /** Present if the run is recorded. */
  readonly meter: LinkMeter | undefined;
  private readonly loopbackChecked: Uint8Array;
  /** By link, when the eager messages that have been given to it as their first will have left. */
  private readonly linkFreeAt: Float64Array;
  private readonly isWire: boolean;

  // By host.
  private readonly libraries: readonly LibraryFigures[];
  /** By NIC. Each host has as many places as the one with the most NICs. */
  private readonly nicFreeAt: Float64Array;

  // By transfer.
  private readonly cargo: (Cargo | undefined)[] = [];
  /** The size over the bandwidth factor: what the transfer's share has to cover. */
  private amount: Float64Array;
  private connectionOf: Int32Array;
  private readonly transferIds: IdPool;

  private readonly context: ModelContext;
  private readonly kernel: Kernel;
  private readonly parameters: NetworkParameters;
  private readonly solver: Solver;
  private readonly connections: Connections;
  private readonly path: Path;
  private readonly detours: DetoursByZone | undefined;
  private readonly sendQueues: SendQueues;
  private readonly lead = new LeadTime();
  private readonly sharedMemory: SharedMemory | undefined;
  private readonly profiles: LinkProfiles | undefined;
  private readonly infiniband: InfinibandContention | undefined;
  private readonly noise: ((job: Sender) => number) | undefined;
  private background: Background | undefined = undefined;
  private onLinkChange: ((link: number) => void) | undefined = undefined;
  private readonly beginTransfer: number;
  private readonly takeTurn: number;
  private readonly endDelay: number;

  constructor(context: ModelContext, memory: Memory | undefined, ranks: number) {
    const { kernel, platform, settings, warn, isMetered } = context;
    this.context = context;
    this.kernel = kernel;
    this.amount = new Float64Array(kernel.room);
    this.connectionOf = new Int32Array(kernel.room);
    this.transferIds = new IdPool(0, kernel.room, (capacity) => {
      this.amount = grown(this.amount, capacity);
      this.connectionOf = grown(this.connectionOf, capacity);
    });
    const hasLibrary = settings.get(protocolOption) === "library";
    const hasOwnCurve = hasLibrary && platform.hosts.some(({ props }) => props.has(libraryOptions.extraTime.key));
    const parameters = networkParameters(settings, hasOwnCurve, warn);
    const links = new LinkStates(context);
    const gpus = gpusByHost(context);
    this.gpus = gpus && new GpuLinks(context, gpus, links);
    const routing = new Routing(context, links);
    this.convoys = this.gpus && new Convoys(this.gpus, routing);
    this.gpuMessages = this.convoys && new GpuMessages(this, this.convoys, context.scaling);
    const nics = platform.hosts.length * routing.nics;
    this.parameters = parameters;
    this.links = links;
    this.routing = routing;
    this.path = new Path(platform, links, routing, parameters.crossTraffic, this.convoys);
    this.isWire = parameters.model === "wire";
    this.sharedMemory = memory && new SharedMemory(context, memory, parameters);
    this.sendQueues = new SendQueues(nics, (nic) => this.libraries[(nic / routing.nics) | 0].transfers, this.activate);
    this.nicFreeAt = new Float64Array(nics);
    this.linkFreeAt = new Float64Array(platform.links.count);
    this.loopbackChecked = new Uint8Array(platform.hosts.length);

    const within = parameters.givesPingPong ? this.statedLatency() : undefined;
    this.libraries = figuresByHost(platform, ({ props }) =>
      hasLibrary ? libraryFigures(settings, props, within) : NO_LIBRARY,
    );
    const hasLoss = this.libraries.some(({ twoWayLoss }) => twoWayLoss > 0);
    const twoWay = hasLoss
      ? new TwoWayLimits(this.libraries, links.bandwidth, (host) => nicsOf(platform, host))
      : undefined;
    this.solver = new Solver(kernel, {
      capacities: twoWay ? Float64Array.from([...links.bandwidth, ...twoWay.capacities]) : links.bandwidth,
      isFatpipe: links.isFatpipe,
      firstTunable: hasDetours(routing) ? platform.links.count : undefined,
      tolerance: ranks > MOST_EXACT_RANKS ? settings.get(networkOptions.tolerance) : 0,
      onInexact: () => warn(inexactRates(settings.get(networkOptions.tolerance))),
      onDone: this.arrive,
    });
    this.detours = hasDetours(routing) ? new DetoursByZone(platform, routing, this.solver) : undefined;
    this.meter = isMetered ? new LinkMeter(kernel, this.solver, links, twoWay) : undefined;
    this.beginTransfer = kernel.addHandler(this.isWire ? (transfer) => this.sendQueues.offer(transfer) : this.activate);
    this.takeTurn = kernel.addHandler(this.activate);
    this.endDelay = kernel.addHandler(this.arrive);
    this.noise = networkNoise(settings.get(noiseOptions.network), context.seed);

    const [isSpecial, isInfiniband] = [hasSpecialLinks(platform), parameters.model === "IB"];
    this.connections = new Connections(
      this.solver,
      links,
      parameters,
      twoWay,
      routing,
      !isSpecial && !isInfiniband,
      kernel.room,
    );
    this.infiniband = isInfiniband
      ? new InfinibandContention(settings.get(networkOptions.infiniband), (changed) => this.whilePaused([changed]))
      : undefined;
    this.profiles = isSpecial
      ? new LinkProfiles(context, parameters, links, this.connections, {
          whilePaused: (connections, change) => this.whilePaused(connections, change),
          reroute: (connections) => routing.isResilient && this.reroute(connections),
          noteBandwidth: (link) =>
            this.solver.whilePaused(this.background?.flowsOn(link) ?? [], () =>
              this.solver.setCapacity(link, links.bandwidth[link]),
            ),
          noteState: (link) => this.onLinkChange?.(link),
        })
      : undefined;
  }

  /** Gives the hosts besides those `taken` to other jobs, as far as the options ask. No message may have been sent yet. */
  addBackground(taken: Int32Array): void {
    const { context, links, routing, path, connections, libraries } = this;
    const { busy, load } = backgroundOptions;
    if (context.settings.get(busy) === 0 || context.settings.get(load) === 0) return;
    const jobs = otherJobs(context, taken);
    if (jobs.length === 0) {
      context.warn(noRoomForOthers(context));
      return;
    }
    const traffic = trafficOf(context, { links, routing, detours: this.detours, path, connections, libraries }, jobs);
    this.background = new Background(this.kernel, traffic, links, this.solver, this.meter, () =>
      this.transferIds.take(),
    );
  }

  /** The seat of each rank of a job, unless messages do not depend on seats. */
  seatsOf(placement: Int32Array): Int32Array | undefined {
    const { routing, gpus } = this;
    const { platform, settings } = this.context;
    if (routing.nics === 1 && !routing.hashes && !gpus) return undefined;
    return dealSeats(platform, placement, settings.get(routingOptions.rails), gpus?.figures);
  }

  /** Has `listener` told of each link whose usage or state may have changed. */
  watch(listener: (link: number) => void): void {
    this.onLinkChange = this.solver.onUsageChange = listener;
  }

  /** The bytes a second that a link carries. It holds from the end of the instant. */
  usage(link: number): number {
    return this.solver.usage(link);
  }

  /** Delivers cargo after a fixed time and a time per byte, using no link. */
  copy(latency: number, perByte: number, bytes: number, cargo: Cargo): void {
    cargo.job.observer?.travels(cargo.message, plainConditions(latency, perByte));
    this.kernel.after(latency + bytes * perByte, this.endDelay, this.open(cargo, NO_CONNECTION));
  }

  /** The seconds that the processor of `host` spends on a message to or from `peer`, of which it copies `eagerBytes`. */
  overhead(host: number, peer: number, eagerBytes: number): number {
    if (host !== peer) return this.libraries[host].overhead + eagerBytes * this.libraries[host].perEagerByte;
    return this.sharedMemory?.carries(host) ? this.sharedMemory.overhead(host) : 0;
  }

  /** The seconds that an empty notice takes from one host to another, as a request to send does. */
  noticeTime(source: number, destination: number): number {
    const { scaling } = this.context;
    const { route } = this.path;
    const factor = this.parameters.latencyFactor.at(ENVELOPE_BYTES);
    if (this.parameters.model === "Constant") return factor * scaling.latency;
    if (source === destination && this.sharedMemory?.carries(source))
      return this.sharedMemory.overhead(source) * scaling.latency;
    if (!this.routing.findSingle(source, destination, 0, 0, false, route)) return 0;
    return this.links.latencyOf(route) * factor + (this.background?.waitOn(route) ?? 0);
  }

  /** The bandwidth of the narrowest link on a single path from one host to another. */
  bandwidthBetween(source: number, destination: number): number {
    const { route } = this.path;
    this.routing.findSingle(source, destination, 0, 0, false, route);
    return Math.min(...Array.from(route.links.subarray(0, route.length), (link) => this.links.bandwidth[link]));
  }

  /** The time that factors give an empty message between two hosts. SimGrid's models leave no room for a library. */
  private statedLatency(): number {
    return this.isWire && this.context.platform.hosts.length > 1 ? this.noticeTime(0, 1) : 0;
  }

  /** Without a `dispatch`, the NIC sends the cargo by itself, as for a file. `from` and `to` are seats on the two hosts. */
  readonly send = (
    source: number,
    destination: number,
    payload: number,
    cargo: Cargo,
    dispatch?: Dispatch,
    from = FIRST_SEAT,
    to = FIRST_SEAT,
  ): void => {
    const { parameters, connections, routing, lead, kernel } = this;
    const bytes = payload + ENVELOPE_BYTES;
    const slowness = this.noise ? this.noise(cargo.job) : 1;
    const latencyFactor = parameters.latencyFactor.at(bytes) * slowness;
    if (parameters.model === "Constant") {
      this.copy(Math.max(0, latencyFactor * this.context.scaling.latency - (dispatch?.overheads ?? 0)), 0, 0, cargo);
      return;
    }
    if (this.gpuMessages?.send(source, destination, payload, slowness, cargo, from, to)) return;
    if (source === destination && this.sharedMemory?.carries(source)) {
      this.sharedMemory.send(source, payload, cargo, dispatch, slowness);
      return;
    }

    const library = source === destination ? NO_LIBRARY : this.libraries[source];
    // The loss comes of handshakes that wait behind data in a socket, so an eager message has none.
    const kind =
      (library.twoWayLoss > 0 && !dispatch?.isEager ? Kind.twoWay : 0) | (latencyFactor > 0 ? 0 : Kind.instant);
    const way = routing.isPlain ? 0 : routing.wayOf(source, destination, from, to, !dispatch?.isEager);
    const connection =
      connections.join(source, destination, kind, way) || this.connect(source, destination, kind, way, cargo.job);
    if (connection === NO_CONNECTION) return;
    const transfer = this.open(cargo, connection);
    const bandwidthFactor = parameters.bandwidthFactor.at(bytes) / slowness;
    const stretch = 1 + library.interference * (dispatch?.doublings ?? 0);
    lead.reset(connections.latency[connection] * latencyFactor);
    this.amount[transfer] = bytes / bandwidthFactor;
    if (dispatch || this.isWire) this.planLead(transfer, payload, slowness, library, dispatch);
    this.amount[transfer] *= stretch;
    if (this.gpus) lead.addExtra(this.gpus.latencyAt(source, from) + this.gpus.latencyAt(destination, to));
    if (this.background) lead.addSwitchQueues(this.background.waitOf(connection), dispatch);
    const link = connections.firstLink[connection];
    const nic = source * routing.nics + nicAt(from);
    if (library !== NO_LIBRARY)
      this.awaitTurn(nic, link, library.gap, this.isWire && dispatch?.isEager ? bytes * stretch : 0);
    if (this.meter)
      this.measure(this.meter, transfer, this.isWire ? bytes / this.amount[transfer] : bandwidthFactor / stretch);

    const wait = lead.total;
    if (link < 0) {
      kernel.after(wait, this.endDelay, transfer);
      return;
    }
    this.infiniband?.add(connection, source, destination);
    if (this.isWire && dispatch?.hasHandshake && source !== destination) this.sendQueues.enrol(transfer, nic);
    if (wait > 0) kernel.after(wait, this.beginTransfer, transfer);
    else this.sendQueues.offer(transfer);
  };

  /** The hosts of all legs must have GPUs. `cap` is the most bytes of the convoy a second. It can be sent any number of times. */
  convoyOf(legs: readonly Leg[], cap = Number.POSITIVE_INFINITY): Convoy {
    const convoy = (this.convoys as Convoys).add(legs, cap);
    if (this.path.find(0, 0, convoy.way)) convoy.latency = this.links.latencyOf(this.path.route);
    return convoy;
  }

  /**
   * Waits out `latency`, which must include what it needs of the convoy's own, and then moves `bytes` times each leg's
   * weight. An observer is told of a message of `shownBytes`.
   */
  sendConvoy(convoy: Convoy, bytes: number, latency: number, cargo: Cargo, shownBytes = bytes): void {
    const { connections, lead, meter } = this;
    const { source, destination } = convoy;
    const slowness = this.noise ? this.noise(cargo.job) : 1;
    const connection =
      connections.join(source, destination, Kind.plain, convoy.way) ||
      this.connect(source, destination, Kind.plain, convoy.way, cargo.job);
    if (connection === NO_CONNECTION) return;
    const transfer = this.open(cargo, connection);
    this.amount[transfer] = bytes * convoy.scale * slowness;
    lead.reset(latency);
    lead.addExtra(latency * (slowness - 1));
    if (this.background) lead.addSwitchQueues(this.background.waitOf(connection), undefined);
    if (meter) this.measure(meter, transfer, 1, 0, shownBytes > 0 ? this.amount[transfer] / shownBytes : 1);
    this.kernel.after(lead.total, this.takeTurn, transfer);
  }

  /** Refuses the run if there is no route. */
  private readonly connect = (source: number, destination: number, kind: Kind, way: Way, job: Sender): number => {
    const { path, links } = this;
    const { platform } = this.context;
    if (!path.find(source, destination, way)) {
      this.context.refuse(platform.explainMissingRoute(source, destination));
      return NO_CONNECTION;
    }
    const down = links.off.size > 0 ? path.firstOff() : -1;
    // A link that its profile has turned off fails the run, which is no fault of the input.
    if (down >= 0 && !platform.links.details.get(down)?.stateProfile) {
      this.context.refuse(cutOff(platform, source, destination, links.name(down)));
      return NO_CONNECTION;
    }
    if (source === destination && way >= 0 && this.loopbackChecked[source] === 0) this.checkLoopback(source);
    const connection = this.connections.open(source, destination, kind, way, path);
    this.profiles?.enter(connection, path, job);
    this.background?.meet(connection, path);
    return connection;
  };

  /** Those that find no path without a link that is off keep the one that they have. */
  private reroute(moved: readonly number[]): void {
    const { connections, path, profiles } = this;
    this.whilePaused(moved, () => {
      for (const each of moved) {
        if (!path.find(connections.source[each], connections.destinationOf(each), connections.way[each])) continue;
        if (path.firstOff() >= 0) continue;
        profiles?.leave(each);
        connections.reroute(each, path);
        profiles?.enter(each, path);
        this.background?.meet(each, path);
      }
    });
  }

  /** Gives the lead time its handshake and its extra time. */
  private readonly planLead = (
    transfer: number,
    payload: number,
    slowness: number,
    library: LibraryFigures,
    dispatch?: Dispatch,
  ): void => {
    const { lead } = this;
    const excess = this.isWire ? this.holdForSizeOnly(transfer, (payload + ENVELOPE_BYTES) * slowness, dispatch) : 0;
    if (!this.parameters.givesPingPong) {
      lead.addExtra(excess);
      if (dispatch) lead.addHandshake(2 * lead.latency, dispatch);
    } else if (dispatch || excess !== 0) {
      lead.divideMeasured(excess, dispatch);
    }
    if (!dispatch) return;
    const unspent = lead.addExtra(library.extraTime.at(payload) * slowness + jitterOf(library, dispatch.doublings));
    // A measured message may beat its cable, as when a shaper lets a burst through.
    const amount = this.amount[transfer];
    if (unspent > 0) this.amount[transfer] = Math.max(amount / FASTEST_BURST, amount - unspent * this.capOf(transfer));
  };

  /**
   * On a wire, what a bandwidth factor adds to a message is spent at its ends, and holds no link. Cuts the transfer's
   * amount to its `bytes`, as far as its time allows, and returns the seconds that this takes from it.
   */
  private holdForSizeOnly(transfer: number, bytes: number, dispatch: Dispatch | undefined): number {
    const stated = this.amount[transfer];
    if (!this.parameters.givesPingPong && stated <= bytes) return 0;
    const cap = this.capOf(transfer);
    if (cap === Number.POSITIVE_INFINITY) return 0;
    const room = this.parameters.givesPingPong ? this.lead.latency - (dispatch?.overheads ?? 0) : 0;
    this.amount[transfer] = Math.min(bytes, Math.max(stated / 2, stated + cap * room));
    return (stated - this.amount[transfer]) / cap;
  }

  /**
   * Has the message wait for the NIC, which takes one every `gap` seconds. Eager messages also leave by their first
   * `link` whole and in order, so that the first of a burst is not held up by the last.
   */
  private awaitTurn(nic: number, link: number, gap: number, eagerBytes: number): void {
    const { now } = this.kernel;
    const { bandwidth, isFatpipe } = this.links;
    let start = now;
    if (gap > 0) {
      start = Math.max(now, this.nicFreeAt[nic]);
      this.nicFreeAt[nic] = start + gap;
    }
    if (eagerBytes > 0 && link >= 0 && isFatpipe[link] === 0 && bandwidth[link] > 0) {
      start = Math.max(start, this.linkFreeAt[link]);
      this.linkFreeAt[link] = start + eagerBytes / bandwidth[link];
    }
    this.lead.queued = start - now;
  }

  private measure(
    meter: LinkMeter,
    transfer: number,
    bandwidthFactor: number,
    envelope = ENVELOPE_BYTES,
    scale = 1,
  ): void {
    const { conditions } = meter;
    const connection = this.connectionOf[transfer];
    // The links among GPUs have no latency of their own.
    const latency = this.connections.latency[connection] || this.lead.latency;
    conditions.latency = latency;
    conditions.latencyFactor = latency > 0 ? this.lead.latency / latency : 1;
    conditions.envelope = envelope;
    conditions.bandwidthFactor = bandwidthFactor;
    conditions.perByte = 1 / this.connections.narrowest[connection];
    conditions.perByteCapped = 1 / this.capOf(transfer);
    meter.open(transfer, connection, this.cargo[transfer] as Cargo, this.lead, scale);
  }

  private open(cargo: Cargo, connection: number): number {
    const transfer = this.transferIds.take();
    this.cargo[transfer] = cargo;
    this.connectionOf[transfer] = connection;
    this.kernel.activities++;
    return transfer;
  }

  private capOf(transfer: number): number {
    return this.connections.capOf(this.connectionOf[transfer]);
  }

  private readonly activate = (transfer: number): void => {
    const { routing, detours } = this;
    const connection = this.connectionOf[transfer];
    if (routing.loads) this.chooseByLoad(connection);
    if (detours) this.tellDetours(detours, connection, true);
    this.solver.start(transfer, connection, this.amount[transfer]);
  };

  /** Connections have the even keys, and the legs of convoys the odd ones. */
  private tellDetours(detours: DetoursByZone, connection: number, starts: boolean): void {
    const { connections } = this;
    const [source, way, cap] = [
      connections.source[connection],
      connections.way[connection],
      connections.capOf(connection),
    ];
    if (way < 0) (this.convoys as Convoys).tellDetours(detours, way, cap, starts);
    else if (starts) detours.noteStart(2 * connection, source, connections.destinationOf(connection), way, cap);
    else detours.noteEnd(2 * connection, source);
  }

  private chooseByLoad(connection: number): void {
    this.routing.loads?.choose(connection, this.solver, () => this.reroute([connection]));
  }

  private readonly arrive = (transfer: number): void => {
    if (this.background?.renew(transfer)) return;
    const { kernel } = this;
    const cargo = this.cargo[transfer] as Cargo;
    const connection = this.connectionOf[transfer];
    this.cargo[transfer] = undefined;
    kernel.activities--;
    if (connection !== NO_CONNECTION) {
      if (this.detours) this.tellDetours(this.detours, connection, false);
      this.infiniband?.remove(connection);
      this.profiles?.leave(connection);
      this.connections.leave(connection);
    }
    const successor = this.isWire ? this.sendQueues.release(transfer) : -1;
    if (successor >= 0) kernel.after(0, this.takeTurn, successor);
    this.transferIds.release(transfer);
    cargo.arrive();
  };

  private whilePaused(connections: Iterable<number>, change?: () => void): void {
    this.solver.whilePaused(connections, () => {
      change?.();
      for (const each of connections) this.connections.publish(each, this.infiniband?.divisorOf(each) ?? 1);
    });
  }

  private checkLoopback(host: number): void {
    this.loopbackChecked[host] = 1;
    if (!leavesHost(this.context.platform, host, this.path.route)) return;
    this.context.warn(missingLoopback(this.context.platform, host));
    this.loopbackChecked.fill(1);
  }
}
