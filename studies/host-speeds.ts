// Computation that is a time at no stated speed takes as long on any host, so a study would find the slowest as good.
import { RanksimError } from "../base/errors.ts";
import type { Settings } from "../base/options.ts";
import type { Platform } from "../platforms/platform.ts";
import { compiledOptions } from "../smpi/c/options.ts";
import { mpiOptions } from "../smpi/ranks/options.ts";
import type { Subject } from "./planner.ts";
import { type Design, nameOf } from "./study.ts";

/** Why a design's computation ignores its hosts' speed, and how to mend that. */
interface Unscaled {
  readonly file: string;
  readonly cause: string;
  readonly hint: string;
}

/** Whether the runs will be charged the CPU time of the machine that runs them. */
export const isTimed = ({ native }: Subject, settings: Settings): boolean =>
  native !== undefined &&
  settings.get(mpiOptions.simulateComputation) &&
  (native === "timed" || settings.get(compiledOptions.computation) === "time");

export function findUnscaled(subject: Subject, settings: Settings, studyFile: string): Unscaled | undefined {
  if (settings.find(mpiOptions.hostSpeed) !== undefined) return undefined;
  const hint = `give the speed of a core of that machine in the study, as in cfg: { ${mpiOptions.hostSpeed.key}: 10Gf }`;
  if (subject.lacksSpeed) {
    const cause = "the trace does not state the speed of the machine on which its computation was timed";
    return { file: subject.path, cause, hint };
  }
  const { computation } = compiledOptions;
  if (!isTimed(subject, settings)) return undefined;
  if (subject.native === "timed") {
    const cause = "the program is charged its CPU time on the machine that runs the study, whose speed is not stated";
    return { file: studyFile, cause, hint };
  }
  const cause = `${computation.key}:time takes the time of the machine that runs the study, whose speed is not stated`;
  return { file: studyFile, cause, hint: `${hint}, or leave ${computation.key} out to count instructions` };
}

/** Is told of a study's designs in turn, and refuses the study once their hosts' speeds differ and one ignores them. */
export class HostSpeeds {
  private first: { readonly name: string; readonly speeds: string } | undefined = undefined;
  /** The name of a design whose speeds are not those of the first. */
  private other: string | undefined = undefined;
  private unscaled: Unscaled | undefined = undefined;

  add(
    values: Design["values"],
    { hosts }: Platform,
    hostOfRank: Iterable<number>,
    unscaled: Unscaled | undefined,
  ): void {
    this.unscaled ??= unscaled;
    if (this.other === undefined) {
      const byRank = Array.from(hostOfRank, (host) => hosts[host].speeds.find((each) => each > 0));
      const speeds = byRank.every((each) => each === byRank[0]) ? String(byRank[0]) : byRank.join();
      this.first ??= { name: nameOf(values), speeds };
      if (speeds !== this.first.speeds) this.other = nameOf(values);
    }
    if (this.unscaled === undefined || this.other === undefined) return;
    const { file, cause, hint } = this.unscaled;
    const message = `${cause}, so hosts of different speeds cannot be compared: those with ${this.first?.name} and with ${this.other}`;
    throw new RanksimError("recorded-speed", message, { at: { file }, hint });
  }
}
