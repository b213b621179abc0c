import { Flag, type Request } from "../messages/request.ts";
import type { Rank } from "../rank.ts";

/** A step of one rank that others may depend on, or that depends on another's. */
export type Step =
  | { readonly kind: "post"; readonly rank: Rank; readonly request: Request }
  /** The rank went on only once `request` was complete. */
  | { readonly kind: "wait"; readonly rank: Rank; readonly request: Request }
  /** A mark that another rank follows, when a thread starts or ends. */
  | { readonly kind: "mark"; readonly rank: Rank }
  /** The rank went on only after that mark, or after seeing that send with a probe. */
  | { readonly kind: "follow"; readonly rank: Rank; readonly after: Step | Request };

/** What `--check` keeps of a run: every step, in the order in which they happened. */
export class History {
  readonly steps: Step[] = [];
  /** A detached send is complete at once, but its call may post more: a sendrecv does. So these wait for its end. */
  private readonly sendsWaitedFor = new Map<Rank, Request[]>();

  posted(request: Request): void {
    this.steps.push({ kind: "post", rank: request.member.rank, request });
  }

  collected(request: Request): void {
    const { rank } = request.member;
    if (!request.has(Flag.send)) {
      if (request.match) this.steps.push({ kind: "wait", rank, request });
    } else if (!request.inCollective && !request.has(Flag.buffered | Flag.polled)) {
      const sends = this.sendsWaitedFor.get(rank) ?? [];
      sends.push(request);
      this.sendsWaitedFor.set(rank, sends);
    }
  }

  probed(rank: Rank, send: Request): void {
    this.steps.push({ kind: "follow", rank, after: send });
  }

  /** What `later` does from now on comes after what `earlier` has done. */
  orders(earlier: Rank, later: Rank): void {
    const mark: Step = { kind: "mark", rank: earlier };
    this.steps.push(mark, { kind: "follow", rank: later, after: mark });
  }

  callEnded(rank: Rank): void {
    for (const request of this.sendsWaitedFor.get(rank) ?? []) this.steps.push({ kind: "wait", rank, request });
    this.sendsWaitedFor.delete(rank);
  }
}

/** The name by which other steps depend on this one. */
export function gives(step: Step): object | undefined {
  if (step.kind === "post") return step.request;
  return step.kind === "mark" ? step : undefined;
}

/** What must have happened before this step, if no send is buffered. */
export function needs(step: Step): object | undefined {
  if (step.kind === "wait") return step.request.match;
  return step.kind === "follow" ? step.after : undefined;
}
