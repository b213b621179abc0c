import { type Diagnostic, RanksimError, toDiagnostic, type Warn } from "../base/errors.ts";
import type { Files } from "../base/files.ts";
import { LIMITS } from "../base/limits.ts";
import type { Settings } from "../base/options.ts";
import { VERSION } from "../base/version.ts";
import { defaultCluster } from "../platforms/builtin.ts";
import { loadPlatform } from "../platforms/load.ts";
import { placeRanks } from "../platforms/placement.ts";
import { ACTIVITIES } from "../smpi/activity.ts";
import { explainDeadlock } from "../smpi/explain/deadlock.ts";
import { findLeftovers } from "../smpi/explain/leftovers.ts";
import { type Ending, Job } from "../smpi/job.ts";
import type { Workload } from "../smpi/workload.ts";
import { Recorder } from "../traces/recorder.ts";
import type { Timeline } from "../traces/timeline.ts";
import { optionsUsed, precisionOption, resolveSettings } from "./options.ts";
import type { RankResult, Result, TimeSplit } from "./result.ts";

/** How many ranks a program gets when nothing says. */
const DEFAULT_RANKS = 4;

type CfgValue = string | number | boolean;

/** Where and how to run. The names are those of the command line's flags. */
export interface RunOptions {
  /** A SimGrid XML file, or the name of a built-in platform. By default, a cluster with a host for each rank. */
  readonly platform?: string;
  /** The number of ranks. */
  readonly np?: number;
  readonly hostfile?: string;
  readonly mapBy?: "core" | "node" | "random";
  readonly seed?: number;
  /** Options by key, such as `{ "network/model": "CM02" }`. A list gives the key several times. */
  readonly cfg?: Readonly<Record<string, CfgValue | readonly CfgValue[]>>;
}

export interface Setup extends RunOptions {
  readonly files: Files;
  readonly openWorkload: (warn: Warn) => Workload;
  /** Whether to keep the timeline. */
  readonly record?: boolean;
}

export interface Progress {
  readonly simulatedTime: number;
  /** From 0 to 1, if the workload can tell. */
  readonly fraction?: number;
}

function requireWhole(name: string, value: number, least: number, most: number): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  throw new RanksimError("bad-argument", `${name} cannot be ${value}`, {
    hint: `give a whole number from ${least} to ${most}`,
  });
}

/** One run, put together and advanced by its caller. Making it throws a RanksimError on bad input. */
export class Simulation {
  private readonly job: Job;
  private readonly workload: Workload;
  private readonly settings: Settings;
  private readonly seed: number;
  private readonly recorder: Recorder | undefined;
  private readonly warnings: Diagnostic[] = [];

  constructor(setup: Setup) {
    const { files, np, hostfile, mapBy, seed = 0 } = setup;
    if (np !== undefined) requireWhole("np", np, 1, LIMITS.ranks);
    requireWhole("the seed", seed, 0, 2 ** 32 - 1);
    const warn: Warn = (warning) => this.warnings.push(toDiagnostic(warning));
    const workload = setup.openWorkload(warn);
    const ranks = workload.ranks ?? np;
    const platform =
      setup.platform === undefined ? defaultCluster(ranks ?? DEFAULT_RANKS) : loadPlatform(setup.platform, files);
    platform.warnings.forEach(warn);
    const overrides = Object.entries(setup.cfg ?? {}).flatMap(([key, values]) =>
      [values].flat().map((value) => [key, String(value)] as const),
    );
    const settings = resolveSettings(platform.config, overrides, warn);
    const placement = placeRanks(platform, { ranks, hostfile, mapBy, seed }, files, warn);
    const precision = settings.get(precisionOption);

    this.workload = workload;
    this.settings = settings;
    this.seed = seed;
    this.recorder = setup.record ? new Recorder() : undefined;
    this.job = new Job({ platform, placement, settings, precision, seed, warn, observer: this.recorder });
    this.job.start((member) => workload.codeOf(member));
  }

  /** Simulates at most `instants` instants. Returns the result if the run has ended. */
  advance(instants: number): Result | undefined {
    const ending = this.job.advance(instants);
    return ending && this.result(ending);
  }

  progress(): Progress {
    return { simulatedTime: this.job.kernel.now, fraction: this.workload.fractionDone?.() };
  }

  /** The recording so far, if one was asked for. */
  timeline(): Timeline | undefined {
    const { ranks, platform, kernel } = this.job;
    return this.recorder?.timeline(
      ranks.map((rank) => platform.hosts[rank.host].name),
      kernel.now,
    );
  }

  private result(ending: Ending): Result {
    const job = this.job;
    const ranks = job.ranks.map(({ id, host, isOver, code }): RankResult => {
      const time = timeSplit((activity) => job.activityTimes[id * ACTIVITIES.length + activity]);
      const result = {
        rank: id,
        host: job.platform.hosts[host].name,
        finishTime: isOver ? job.finishTimes[id] : null,
        time,
      };
      return code?.returned === undefined ? result : { ...result, value: code.returned };
    });
    const stuck = ending.status === "deadlock" ? explainDeadlock(job) : undefined;
    const cause = ending.status === "failed" ? ending.cause : stuck?.cause;
    const leftovers = ending.status === "finished" ? findLeftovers(job) : [];
    const energy = job.readEnergy?.();
    return {
      status: ending.status,
      simulatedTime: job.kernel.now,
      time: timeSplit(
        (activity) => ranks.reduce((sum, rank) => sum + rank.time[ACTIVITIES[activity]], 0) / ranks.length,
      ),
      ...(cause && { error: toDiagnostic(cause) }),
      ...(stuck && { deadlock: stuck.deadlock }),
      warnings: [...this.warnings, ...leftovers.map(toDiagnostic)],
      ...(energy && { energy }),
      algorithms: job.selection.used(),
      version: VERSION,
      platform: job.platform.name,
      seed: this.seed,
      options: optionsUsed(this.settings),
      ranks,
    };
  }
}

function timeSplit(secondsOf: (activity: number) => number): TimeSplit {
  const split: Record<string, number> = {};
  for (let activity = 0; activity < ACTIVITIES.length; activity++) split[ACTIVITIES[activity]] = secondsOf(activity);
  return split as TimeSplit;
}
