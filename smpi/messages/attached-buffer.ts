// A buffered send is complete at once, but a long one keeps its room in the attached buffer until it has been received.
import { Flag } from "../common/flags.ts";
import type { Rank } from "../ranks/rank.ts";
import type { Request } from "./request.ts";

/** Whether the send keeps its room until it is received. Bare flows, as in SimGrid, never keep their room. */
function isLong({ member, bytes }: Request): boolean {
  const { hasLibrary, detachedBelow } = member.communicator.transport;
  return hasLibrary && bytes.length >= detachedBelow;
}

export class AttachedBuffers {
  /** By rank, the buffered sends since its last flush that may still take room. */
  private readonly held = new Map<Rank, Set<Request>>();

  add(send: Request): void {
    const { rank, communicator } = send.member;
    const { history } = communicator.transport;
    // A check must know of every send, since MPI lets a library hold any of them back.
    if (!history && !isLong(send)) return;
    const sends = this.held.get(rank) ?? new Set();
    this.held.set(rank, sends.add(send));
    if (history) return;
    // A program that never flushes must not keep all its messages.
    for (const oldest of sends) if (!oldest.has(Flag.arrived) || !sends.delete(oldest)) break;
  }

  /** A send that is cancelled gives its room back. */
  remove(send: Request): void {
    this.held.get(send.member.rank)?.delete(send);
  }

  /** Has the rank wait for each of its buffered sends as it would for a standard one. Returns those that it waits for. */
  flush(rank: Rank): Request[] {
    const awaited: Request[] = [];
    for (const send of this.held.get(rank) ?? []) {
      const { history, chooser } = send.member.communicator.transport;
      history?.flushed(rank.strand, send);
      const isHeld = chooser ? !chooser.buffers(send) : isLong(send);
      if (!isHeld || send.has(Flag.arrived)) continue;
      // Its arrival completes it a second time.
      send.flags &= ~(Flag.complete | Flag.collected);
      rank.strand.await(send);
      awaited.push(send);
    }
    this.held.delete(rank);
    return awaited;
  }
}
