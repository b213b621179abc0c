import { grown } from "../base/columns.ts";
import { quote } from "../base/text.ts";
import { IdPool } from "../engine/id-pool.ts";
import { NO_TIMER } from "../engine/timers.ts";
import { WorkGroups } from "../engine/work-groups.ts";
import type { ModelContext } from "./context.ts";
import { OpenComputations, type OpenWork } from "./open-computations.ts";

/** Whatever computes or sleeps, one thing at a time. */
export interface Worker {
  /** Its computation or its sleep is over. */
  noteFree(): void;
  /** It was given work on a host whose pstate has a speed of 0. */
  noteZeroSpeed(): void;
}

/** The hosts' processors. Each of k computations on c cores runs at the speed of one core times min(1, c / k). */
export class Cpu {
  /** If set, told when a host's load, pstate or state has just changed. */
  onChange: ((host: number) => void) | undefined = undefined;

  // By host.
  private readonly cores: Int32Array;
  private readonly running: Int32Array;
  /** How many cores draw power and do no flops. */
  private readonly spinning: Int32Array;
  private readonly pstates: Int32Array;
  /** What the speed profile leaves of the pstate's speed. */
  private readonly availability: Float64Array;
  private readonly coreSpeed: Float64Array;
  private readonly off: Uint8Array;

  // By worker, while it computes at a speed that nothing has changed.
  private hostOf: Int32Array;
  private timerOf: Int32Array;
  /** There are none until a core is shared or a speed changes. So long, a computation is a plain timer. */
  private groups: WorkGroups | undefined = undefined;
  private open: OpenComputations | undefined = undefined;

  private readonly context: ModelContext;
  /** Hosts whose rate is due to change. It waits for the end of the instant, when their due tasks have all ended. */
  private readonly changed: number[] = [];
  private changedCount = 0;
  private readonly workers: (Worker | undefined)[] = [];
  private readonly workerIds: IdPool;
  private readonly endSleep: number;
  private readonly endComputation: number;
  private readonly onOff: (host: number) => void;

  /** Tables start with room for `workers`. `onOff` is told when a profile turns a host off. */
  constructor(context: ModelContext, workers: number, onOff: (host: number) => void) {
    const { kernel, platform, profiles } = context;
    const count = platform.hosts.length;
    this.context = context;
    this.cores = new Int32Array(count);
    this.running = new Int32Array(count);
    this.spinning = new Int32Array(count);
    this.pstates = new Int32Array(count);
    this.availability = new Float64Array(count).fill(1);
    this.coreSpeed = new Float64Array(count);
    this.off = new Uint8Array(count);
    this.onOff = onOff;
    this.hostOf = new Int32Array(2 * workers);
    this.timerOf = new Int32Array(2 * workers);
    this.endSleep = kernel.addHandler(this.free);
    this.endComputation = kernel.addHandler((worker) => {
      this.timerOf[worker] = NO_TIMER;
      this.finish(worker, this.hostOf[worker]);
    });
    this.workerIds = new IdPool(0, 2 * workers, (capacity) => {
      this.groups?.growItems(capacity);
      this.hostOf = grown(this.hostOf, capacity);
      this.timerOf = grown(this.timerOf, capacity);
    });

    for (let index = 0; index < count; index++) {
      const host = platform.hosts[index];
      this.cores[index] = host.cores;
      this.pstates[index] = host.pstate;
      this.coreSpeed[index] = host.speeds[host.pstate] * context.scaling.speed;
      if (host.speedProfile) {
        const supply = { name: `the speed of host ${quote(host.name)}`, isNeeded: () => this.running[index] > 0 };
        profiles.add(host.speedProfile, (value) => this.setAvailability(index, value), supply);
      }
      if (host.stateProfile) profiles.add(host.stateProfile, (value) => this.setOff(index, value === 0));
    }
  }

  /** Returns the number by which the worker is known until it is dismissed. */
  readonly enlist = (worker: Worker): number => {
    const id = this.workerIds.take();
    this.workers[id] = worker;
    return id;
  };

  readonly dismiss = (worker: number): void => {
    this.workers[worker] = undefined;
    this.workerIds.release(worker);
  };

  readonly sleep = (worker: number, seconds: number): void => {
    const { kernel } = this.context;
    kernel.activities++;
    kernel.after(Math.max(seconds, kernel.precision), this.endSleep, worker);
  };

  /** Returns the timer that ends the sleep, which may be rescheduled. */
  sleepUntil(worker: number, time: number): number {
    const { kernel } = this.context;
    kernel.activities++;
    return kernel.schedule(Math.max(time, kernel.now + kernel.precision), this.endSleep, worker);
  }

  readonly execute = (host: number, worker: number, flops: number): void => {
    const { kernel } = this.context;
    const speed = this.coreSpeed[host];
    kernel.activities++;
    if (++this.running[host] <= this.cores[host] && speed > 0 && this.groups === undefined) {
      this.hostOf[worker] = host;
      this.timerOf[worker] = kernel.after(flops / speed, this.endComputation, worker);
    } else {
      if (speed === 0 && this.nominalSpeed(host) === 0) this.workers[worker]?.noteZeroSpeed();
      const groups = this.groups ?? this.switchToGroups();
      if (this.running[host] > this.cores[host]) this.share(host);
      groups.add(host, worker, flops);
    }
    this.onChange?.(host);
  };

  hasIdleCore(host: number): boolean {
    return this.running[host] < this.cores[host];
  }

  /** Whether a computation that starts now has a core to itself, at a speed that nothing has changed. */
  hasSteadyCore(host: number): boolean {
    return this.hasIdleCore(host) && this.coreSpeed[host] > 0 && this.groups === undefined;
  }

  /** The flops per second of a core now. */
  speedOf(host: number): number {
    return this.coreSpeed[host];
  }

  /** As `execute`, on a steady core. */
  executeOpen(host: number, worker: number, work: OpenWork): void {
    const { kernel } = this.context;
    kernel.activities++;
    this.running[host]++;
    this.hostOf[worker] = host;
    this.timerOf[worker] = kernel.reserve(this.endComputation, worker);
    this.open ??= new OpenComputations(kernel);
    this.open.add(work, this.timerOf[worker], this.coreSpeed[host]);
    this.onChange?.(host);
  }

  /** A core starts or stops waiting busily, for memory or for a message. That costs energy, and slows nobody. */
  readonly spin = (host: number, change: 1 | -1): void => {
    this.spinning[host] += change;
    this.onChange?.(host);
  };

  readonly pstate = (host: number): number => {
    return this.pstates[host];
  };

  readonly setPstate = (host: number, pstate: number): void => {
    this.pstates[host] = pstate;
    this.updateSpeed(host);
  };

  /** Flops per second of one core at the current pstate, whatever the speed profile says. */
  readonly nominalSpeed = (host: number): number => {
    return this.context.platform.hosts[host].speeds[this.pstates[host]];
  };

  /** The work that keeps a core busy for so long. At a speed of 0 it is still work, so that it fails and is not free. */
  readonly flopsIn = (host: number, seconds: number): number => {
    return seconds * (this.nominalSpeed(host) || 1);
  };

  readonly isBusy = (host: number): boolean => {
    return this.running[host] > 0;
  };

  /** The flops per second in use, as a fraction of what all cores give at the nominal speed. */
  readonly load = (host: number): number => {
    return Math.min(1, (this.running[host] + this.spinning[host]) / this.cores[host]) * this.availability[host];
  };

  readonly isOff = (host: number): boolean => {
    return this.off[host] !== 0;
  };

  private readonly free = (worker: number): void => {
    this.context.kernel.activities--;
    this.workers[worker]?.noteFree();
  };

  private readonly finish = (worker: number, host: number): void => {
    if (this.running[host]-- > this.cores[host]) this.changed[this.changedCount++] = host;
    this.onChange?.(host);
    this.free(worker);
  };

  private switchToGroups(): WorkGroups {
    const { kernel } = this.context;
    this.open?.fixAll();
    const hooks = { done: this.finish, settle: this.settle };
    const groups = new WorkGroups(kernel, this.cores.length, this.timerOf.length, hooks);
    this.groups = groups;
    for (const [host, speed] of this.coreSpeed.entries()) groups.setRate(host, speed);
    for (const [worker, timer] of this.timerOf.entries()) {
      if (timer === NO_TIMER) continue;
      const host = this.hostOf[worker];
      groups.add(host, worker, Math.max(0, kernel.timeLeft(timer)) * this.coreSpeed[host]);
      kernel.cancel(timer);
    }
    return groups;
  }

  private readonly setAvailability = (host: number, fraction: number): void => {
    this.availability[host] = fraction;
    this.updateSpeed(host);
  };

  private readonly updateSpeed = (host: number): void => {
    (this.groups ?? this.switchToGroups()).unsettle();
    this.coreSpeed[host] = this.nominalSpeed(host) * this.availability[host] * this.context.scaling.speed;
    this.changed[this.changedCount++] = host;
    this.onChange?.(host);
  };

  private readonly setOff = (host: number, off: boolean): void => {
    this.off[host] = +off;
    this.onChange?.(host);
    if (off) this.onOff(host);
  };

  private readonly share = (host: number): void => {
    const rate = this.coreSpeed[host] * Math.min(1, this.cores[host] / this.running[host]);
    if (rate !== this.groups?.rates[host]) this.groups?.setRate(host, rate);
  };

  private readonly settle = (): void => {
    while (this.changedCount > 0) this.share(this.changed[--this.changedCount]);
  };
}
