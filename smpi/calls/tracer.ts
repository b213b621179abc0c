// The calls of a run, as the facade tells them to whatever writes a trace.

import type { Cluster } from "../../models/cluster.ts";
import type { CollectiveCall } from "../collectives/prepare.ts";
import type { Buffer } from "../datatypes/buffer.ts";
import type { FileAccess, Placed } from "../files/access.ts";
import type { GivenHints } from "../files/hints.ts";
import type { Adjustment, OpenFile } from "../files/open-file.ts";
import type { Member } from "../messages/communicator.ts";
import type { Pending, Started } from "../messages/operation.ts";
import type { Side } from "../messages/point-to-point.ts";
import type { Request } from "../messages/request.ts";
import type { StepTracer, TracedStep } from "../messages/steps.ts";
import { Transport } from "../messages/transport.ts";
import { Job, type JobSetup } from "../ranks/job.ts";
import type { Rank } from "../ranks/rank.ts";
import type { Access } from "../windows/access.ts";
import type { Synchronisation } from "../windows/epochs.ts";
import type { WindowMember } from "../windows/window.ts";
import type { CommunicatorCall } from "./communicators.ts";

/** The calls that may complete only some of the requests that they name, or none. */
export type Selection = "test" | "waitany" | "waitsome" | "testany" | "testsome";

/** What a replay knows of its trace, and hands on to a trace of itself. */
export type Remark =
  /** The rank's flops stand for measured time, at this rate. */
  | { readonly kind: "timed"; readonly flopsPerSecond: number }
  /** The replayed trace lacks something. Missing calls are told before any call. */
  | { readonly kind: "missing" | "caveat"; readonly count: number; readonly text: string };

export type WindowCall =
  | Synchronisation
  | { readonly how: "create"; readonly parent: Member }
  | { readonly how: "test"; readonly succeeded: boolean }
  | { readonly how: "access"; readonly access: Access; readonly started: Started };

export type FileCall =
  | Adjustment
  | { readonly how: "open"; readonly parent: Member; readonly hints: GivenHints }
  /** `started` is there if it does not block. */
  | { readonly how: "access"; readonly access: FileAccess; readonly placed: Placed; readonly started?: Started };

/**
 * Calls are told as they are made, but polls, waits for any and new communicators once their outcome is known.
 * A receive's `request.match` is set later, when a send meets it.
 */
export type TracedCall =
  | { readonly kind: "compute"; readonly flops: number; readonly bytes?: number; readonly footprint?: number }
  | { readonly kind: "sleep"; readonly seconds: number }
  | { readonly kind: "pstate"; readonly pstate: number }
  | { readonly kind: "enter"; readonly region: string }
  | { readonly kind: "leave" | "join" | "end" }
  | Remark
  | { readonly kind: "pack" | "unpack"; readonly buffer: Buffer }
  /** `mode` holds bits of `SendMode`. */
  | { readonly kind: "send" | "isend"; readonly side: Side; readonly mode: number; readonly request: Request }
  | { readonly kind: "recv" | "irecv"; readonly side: Side; readonly request: Request; readonly claimed?: Request }
  | { readonly kind: "sendrecv"; readonly outgoing: Side; readonly incoming: Side; readonly request: Request }
  | {
      readonly kind: "probe";
      readonly member: Member;
      readonly source: number;
      readonly tag: number;
      readonly found?: Request;
    }
  | { readonly kind: "claim"; readonly send: Request }
  | { readonly kind: "bufferFlush"; readonly awaited: readonly Request[] }
  | { readonly kind: "wait"; readonly done: readonly Pending[] }
  | { readonly kind: Selection; readonly done: readonly Pending[]; readonly others: readonly Pending[] }
  | { readonly kind: "cancel" | "forget"; readonly pending: Pending }
  /** `started` is there if it does not block. */
  | {
      readonly kind: "collective";
      readonly member: Member;
      readonly collective: CollectiveCall;
      readonly started?: Started;
    }
  | { readonly kind: "communicator"; readonly member: Member; readonly call: CommunicatorCall; readonly made?: Member }
  | { readonly kind: "window"; readonly window: WindowMember; readonly call: WindowCall }
  | { readonly kind: "file"; readonly file: OpenFile; readonly call: FileCall }
  | { readonly kind: "failedOpen"; readonly member: Member }
  | { readonly kind: "deleteFile"; readonly name: string }
  /** A pause in a loop that polls a window. */
  | { readonly kind: "spin"; readonly seconds: number }
  /** The caller's own endpoint comes first. */
  | { readonly kind: "endpoints"; readonly member: Member; readonly made: readonly Member[] };

/** It must not act on the run. It is told of a blocking collective before its steps, and of most other calls after theirs. */
export interface Tracer extends Partial<StepTracer> {
  note(rank: Rank, call: TracedCall): void;
}

/** A job whose calls are traced. It hands each call and each step to all its tracers. */
export class TracedJob<Kind extends Tracer = Tracer> extends Job implements Tracer {
  readonly tracers: readonly Kind[];

  constructor(cluster: Cluster, setup: JobSetup, openers: readonly ((job: Job) => Kind)[]) {
    super(cluster, setup);
    this.tracers = openers.map((open) => open(this));
    this.stateOf(Transport).steps = this;
    this.endListeners.push((rank) => this.note(rank, { kind: "end" }));
  }

  note(rank: Rank, call: TracedCall): void {
    for (const tracer of this.tracers) tracer.note(rank, call);
  }

  noteStep(rank: Rank, step: TracedStep): void {
    for (const tracer of this.tracers) tracer.noteStep?.(rank, step);
  }
}

/** A call is traced by `tracerOf(rank)?.note(rank, { … })`, which makes no object in a run that is not traced. */
export const tracerOf = ({ job }: Rank): TracedJob | undefined => (job instanceof TracedJob ? job : undefined);
