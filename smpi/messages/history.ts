import { Flag } from "../common/flags.ts";
import type { Job } from "../ranks/job.ts";
import type { Site } from "../ranks/rank-code.ts";
import { Strand } from "../ranks/strand.ts";
import type { Question } from "./chooser.ts";
import type { Request } from "./request.ts";

/** A call whose outcome a chooser has picked. */
export interface Chosen {
  readonly call: string;
  readonly site: Site;
  readonly questions: readonly Question[];
  readonly answer: { readonly question: number; readonly items: readonly number[] } | undefined;
  /** The message that a probe has found. */
  readonly send: Request | undefined;
}

/** A strand's part in a collective. */
interface Attendance {
  readonly strand: Strand;
  readonly call: string;
  readonly site: Site;
  readonly meeting: object;
  /** Only a program's own collective with a root has one. */
  readonly part: Part | undefined;
}

/** Whether a rank's data goes to others in a collective with a root, or theirs comes to it. */
type Part = "gives" | "gets";

/** A step of one strand that others may depend on, or that depends on another's. */
export type Step =
  | { readonly kind: "post"; readonly strand: Strand; readonly request: Request }
  /** The strand went on only once `request` was complete. */
  | { readonly kind: "wait"; readonly strand: Strand; readonly request: Request }
  /** A mark that another strand follows, when a thread or a side strand starts or ends. */
  | { readonly kind: "mark"; readonly strand: Strand }
  /** The strand went on only after that mark, after the end of that side strand, or after a probe saw that send. */
  | { readonly kind: "follow"; readonly strand: Strand; readonly after: Step | Request }
  /** A non-blocking collective has a `gate`: a request that MPI may keep open until all the `entries` have happened. */
  | ({ readonly kind: "enter"; readonly entries: readonly Step[]; readonly gate: Request | undefined } & Attendance)
  /** MPI may hold the strand here until all the `entries` into the collective have happened. */
  | ({ readonly kind: "leave"; readonly entries: readonly Step[] } & Attendance)
  | { readonly kind: "choice"; readonly strand: Strand; readonly choice: Chosen };

/** What `--check` keeps of a run: every step, in the order in which they happened. */
export class History {
  readonly steps: Step[] = [];
  /** These wait for the end of the strand's call, which may post more after a detached send: a sendrecv does. */
  private readonly atEndOfCall = new Map<Strand, Step[]>();
  private readonly entries = new WeakMap<object, Step[]>();
  private readonly gates = new Map<Request, Extract<Step, { kind: "enter" }>>();
  /** The part of each strand whose current call is a collective with a root. */
  readonly parts = new Map<Strand, Part>();

  constructor(job: Job) {
    job.callListeners.push((strand) => {
      for (const step of this.atEndOfCall.get(strand) ?? []) this.steps.push(step);
      this.atEndOfCall.delete(strand);
      this.parts.delete(strand);
    });
  }

  posted(request: Request): void {
    this.steps.push({ kind: "post", strand: request.member.rank.strand, request });
  }

  collected(strand: Strand, request: Request): void {
    const entry = this.gates.get(request);
    if (entry) {
      if (!request.has(Flag.polled)) this.putOff({ ...entry, kind: "leave", strand });
    } else if (request.has(Flag.strand)) {
      this.follows(strand, request);
    } else if (!request.has(Flag.send)) {
      if (request.match) this.steps.push({ kind: "wait", strand, request });
    } else if (!request.inCollective && !request.has(Flag.buffered | Flag.polled)) {
      this.putOff({ kind: "wait", strand, request });
    }
  }

  /** The strand flushes the attached buffer, for which MPI may let it wait until this buffered send is received. */
  flushed(strand: Strand, request: Request): void {
    this.steps.push({ kind: "wait", strand, request });
  }

  /** The strand enters a collective, for which `meeting` stands at all members. A blocking one has no `gate`. */
  met(strand: Strand, meeting: object, gate?: Request): void {
    const { call, site } = strand;
    const part = this.parts.get(strand);
    const entries = this.entries.get(meeting) ?? [];
    this.entries.set(meeting, entries);
    const entry = { kind: "enter", strand, call, site, meeting, part, entries, gate } as const;
    entries.push(entry);
    this.steps.push(entry);
    if (gate) this.gates.set(gate, entry);
    else this.putOff({ ...entry, kind: "leave" });
  }

  chose(strand: Strand, choice: Chosen): void {
    this.steps.push({ kind: "choice", strand, choice });
  }

  follows(strand: Strand, after: Step | Request): void {
    this.steps.push({ kind: "follow", strand, after });
  }

  /** Gives a step that comes after the posting of all these requests. */
  joins(requests: readonly Request[]): Step {
    const { rank } = requests[0].member;
    const strand = new Strand(rank);
    rank.job.cluster.cpu.dismiss(strand.worker);
    for (const request of requests) this.follows(strand, request);
    return this.mark(strand);
  }

  mark(strand: Strand): Step {
    const mark: Step = { kind: "mark", strand };
    this.steps.push(mark);
    return mark;
  }

  /** What `later` does from now on comes after what `earlier` has done. */
  orders(earlier: Strand, later: Strand): void {
    this.follows(later, this.mark(earlier));
  }

  private putOff(step: Step): void {
    if (!this.atEndOfCall.has(step.strand)) this.atEndOfCall.set(step.strand, []);
    this.atEndOfCall.get(step.strand)?.push(step);
  }
}

/** The name by which other steps depend on this one. */
export function gives(step: Step): object | undefined {
  if (step.kind === "post") return step.request;
  return step.kind === "mark" || step.kind === "enter" ? step : undefined;
}

/** What must have happened before this step, if no send is buffered. */
export function needs(step: Step): object | undefined {
  if (step.kind === "wait") return step.request.match;
  return step.kind === "follow" ? step.after : undefined;
}
