import { type Diagnostic, toDiagnostic } from "../../../base/errors.ts";
import type { Contents, Folder } from "../../calls/files.ts";
import { compute, computeInThreads, isPolling, type Member, Mistake, type Rank } from "../../calls/job.ts";
import { type Dialect, STANDARD } from "../dialects/dialect.ts";
import type { Guest } from "../guest/guest.ts";
import type { Memory } from "../guest/memory.ts";
import { Scratch } from "../guest/scratch.ts";
import { Objects } from "./objects.ts";

/** Shorter bursts are carried over to a later call: an event for each would double the cost of simulating. */
export const LEAST_INSTRUCTIONS = 1000;
const LEAST_SECONDS = 2e-7;

/** Between failed polls, this much is only the loop around them, which their cost covers. */
const LONGEST_TURN = { instructions: 64, seconds: 1e-6 };

/** The files of the machine that runs the simulator. */
export interface HostFiles extends Folder {
  /** The one name that a file has for all ranks, however each spells its path. Fails if it may not be used so. */
  nameOf(p: Process, path: string, use: "read" | "write" | "delete"): string;
  /** A rank has opened the file. Returns what to call when it has closed it. */
  hold(contents: Contents, writes: boolean): () => void;
}

/** What the processes of one program share. */
export interface CProgram {
  readonly files: HostFiles;
  /** The flops of a counted instruction. */
  readonly flopsPerInstruction: number;
  /** The flops of a timed second, if those are not the host's own. */
  readonly timedSpeed: number | undefined;
  readonly clockCost: number;
  warnOnce(warning: Diagnostic): void;
  /** The first rank to end badly after MPI_Finalize leaves its mistake here, which lets the others finish. */
  failure?: Diagnostic;
}

/** MPI's side of a rank that runs a native program. Its computation is measured in instructions or, if timed, in seconds. */
export class Process {
  readonly rank: Rank;
  readonly objects: Objects;
  readonly scratch: Scratch;
  /** The dialect of the call that it is making. */
  dialect: Dialect = STANDARD;
  phase: "new" | "initialized" | "finalized" = "new";
  isTimed = false;
  /** The computation that it has not yet paid for. */
  owed = 0;
  paid = 0;
  hasThreads = false;
  /** Whether the call that it is making comes from the thread that made its first. */
  isInMainThread = true;
  /** The part of `owed` in which several threads ran, and what they did beside it. */
  private owedInParallel = 0;
  private owedBeside = 0;
  /** Whether its computation is free, because another rank has paid for the same. */
  isExcused = false;

  constructor(
    world: Member,
    readonly program: CProgram,
    readonly guest: Guest,
  ) {
    this.rank = world.rank;
    this.objects = new Objects(world);
    this.scratch = new Scratch(guest);
  }

  get memory(): Memory {
    return this.guest.memory;
  }

  /** The flops of an instruction or of a second. */
  get flopsPerUnit(): number {
    const { job, host } = this.rank;
    const { timedSpeed, flopsPerInstruction } = this.program;
    return this.isTimed ? (timedSpeed ?? job.cluster.cpu.flopsIn(host, 1)) : flopsPerInstruction;
  }

  /** Adds a burst of computation to what it owes, unless the program has only gone round a loop of polls. */
  owe(burst: number, parallel: number, beside: number): void {
    const isTurn = burst <= (this.isTimed ? LONGEST_TURN.seconds : LONGEST_TURN.instructions);
    if (this.isExcused || (isTurn && isPolling(this.rank))) return;
    this.owed += burst;
    this.owedInParallel += parallel;
    this.owedBeside += beside;
  }

  /** Has the rank pay for its computation so far. Unless `all`, a short burst is left owing. */
  charge(all = false): void {
    if (this.owed === 0 || (!all && this.owed < (this.isTimed ? LEAST_SECONDS : LEAST_INSTRUCTIONS))) return;
    this.rank.begin("compute", undefined);
    const { rank, owed, owedBeside, flopsPerUnit } = this;
    const parallel = owedBeside > 0 ? this.owedInParallel : 0;
    if (owed > parallel) compute(rank, (owed - parallel) * flopsPerUnit);
    if (parallel > 0) computeInThreads(rank, parallel * flopsPerUnit, owedBeside * flopsPerUnit);
    this.paid += owed;
    this.owed = this.owedInParallel = this.owedBeside = 0;
  }

  /** The program has ended with this status. */
  exit(status: number): void {
    const { name } = this.rank;
    if (status !== 0) {
      const at = this.guest.here();
      const mistake = new Mistake("exit-status", `${name} exited with status ${status}`, {
        isWhole: true,
        at,
        hint: at ? "the place is that of its last MPI call" : "what it printed last may say why",
      });
      if (this.phase !== "finalized") throw mistake;
      this.program.failure ??= toDiagnostic(mistake);
    } else if (this.phase === "initialized") {
      this.program.warnOnce({
        code: "no-finalize",
        message: `${name} ended without MPI_Finalize`,
        hint: "a real MPI library would end the whole job",
      });
    }
  }
}
