// The threads of a process. Each is a rank of its own, on the process's host.
import type { Rank, RankCode, Routine } from "./rank.ts";

/** Starts threads that `Job.addThread` made for `parent`. Returns the routine by which the parent waits for them. */
export function fork(parent: Rank, threads: readonly (RankCode & { readonly rank: Rank })[]): Routine {
  for (const code of threads) {
    parent.job.history?.orders(parent, code.rank);
    parent.job.observer?.threadStarted(code.rank.id, parent.id, code.rank.label, parent.job.kernel.now);
    code.rank.start(code);
  }
  return join(
    parent,
    threads.map(({ rank }) => rank),
  );
}

function* join(parent: Rank, threads: readonly Rank[]): Routine {
  parent.job.tracer?.note(parent, { kind: "join" });
  for (const thread of threads) {
    if (!thread.isOver) yield parent.awaitThread(thread);
    parent.job.history?.orders(thread, parent);
  }
}
