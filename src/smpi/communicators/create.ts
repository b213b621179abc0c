import { Ledger } from "../collectives/ledger.ts";
import { Member } from "../communicator.ts";
import type { Rank, Routine } from "../rank.ts";

/** A new communicator of one rank alone. */
export function selfOf(rank: Rank): Member {
  const ranks = [rank];
  const context = rank.job.newContext();
  return new Member({ name: "self", context, ranks, peers: ranks, ledger: new Ledger(), hasEndpoints: false }, 0);
}

/** Returns the caller's endpoints: its own rank first, then `count` - 1 threads from `Job.addThread`. */
export declare function createEndpoints(member: Member, count: number): Routine<Member[]>;
