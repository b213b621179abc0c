import { Flag } from "../common/flags.ts";
import { NO_MESSAGE } from "../common/observer.ts";
import type { Routine } from "../ranks/rank-code.ts";
import type { Strand } from "../ranks/strand.ts";
import type { Member } from "./communicator.ts";
import { Request } from "./request.ts";

/** Runs a routine on a side strand of the member's rank. Returns a request that is complete at its end. */
export function runAside(member: Member, routine: Routine, kind?: typeof Strand): Request {
  const { rank, communicator } = member;
  const { transport } = communicator;
  const end = Request.empty(member, Flag.strand);
  const parent = rank.strand;
  function* whole(): Routine {
    transport.history?.orders(parent, rank.strand);
    yield* routine;
    // The routine's last step may have made the strand busy.
    yield;
    end.message = rank.sideStrands?.lastMessage ?? NO_MESSAGE;
    transport.history?.posted(end);
    transport.finish(end);
  }
  rank.fork(whole(), kind);
  return end;
}
