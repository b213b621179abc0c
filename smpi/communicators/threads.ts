// The threads of a process. Each is a rank of its own, on the process's host.

import { endOfThread } from "../common/observer.ts";
import type { Member } from "../messages/communicator.ts";
import { Request } from "../messages/request.ts";
import type { Job } from "../ranks/job.ts";
import { Rank } from "../ranks/rank.ts";
import type { RankCode, Routine } from "../ranks/rank-code.ts";

export class Threads {
  private readonly counts = new Map<Rank, number>();
  /** For each thread that has started and not ended, the request that its parent will wait for. */
  private readonly ends = new Map<Rank, Request>();

  constructor(job: Job) {
    job.endListeners.push((thread) => {
      const end = this.ends.get(thread);
      this.ends.delete(thread);
      end?.member.communicator.transport.finish(end, endOfThread(thread.id));
    });
  }

  /** A further thread of a rank's process. It does nothing until it is started. */
  add({ process, job }: Rank): Rank {
    const number = (this.counts.get(process) ?? 0) + 1;
    this.counts.set(process, number);
    const thread = new Rank(job, job.ranks.length, process.host, process.overheads, process, number);
    job.ranks.push(thread);
    return thread;
  }

  /** Starts a thread that `add` made for `parent`. */
  start(parent: Member, thread: Rank, code: RankCode): void {
    const { rank, communicator } = parent;
    communicator.transport.history?.orders(rank.main, thread.main);
    rank.job.observer?.threadStarted(thread.id, rank.id, thread.label, rank.job.kernel.now);
    this.ends.set(thread, Request.empty(parent, 0));
    thread.start(code);
  }

  *join({ rank, communicator }: Member, thread: Rank): Routine {
    const end = this.ends.get(thread);
    if (end) yield rank.strand.await(end);
    communicator.transport.history?.orders(thread.main, rank.main);
  }

  /** The ranks that are waiting for the end of a thread. */
  joining(): Set<Rank | undefined> {
    return new Set(Array.from(this.ends.values(), ({ waiter }) => waiter?.blocked?.rank));
  }
}
