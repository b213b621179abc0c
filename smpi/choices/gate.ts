import { NO_BYTES } from "../datatypes/bytes.ts";
import { BYTE } from "../datatypes/datatype.ts";
import type { Member } from "../messages/communicator.ts";
import { ExplainedWait } from "../messages/request.ts";
import type { Rank } from "../ranks/rank.ts";

/** No collective has this tag. */
const GATE_TAG = -2;

/** Holds a rank in a collective until all have entered. As a receive, it tells a deadlock's report whom the rank waits for. */
export class Gate extends ExplainedWait {
  readonly awaitedAct = "to enter it";
  readonly hint = "MPI lets any collective wait for all its ranks";

  constructor(
    member: Member,
    private readonly entered: ReadonlySet<number>,
  ) {
    super(member, member.communicator.context + 1, member.index, member.index, GATE_TAG, NO_BYTES, BYTE);
  }

  obstacle(): Rank | undefined {
    return this.member.communicator.ranks.findLast((_, index) => !this.entered.has(index));
  }
}
