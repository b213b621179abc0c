import type { Member } from "../communicator.ts";
import { Mistake } from "../mistake.ts";
import { show } from "./arguments.ts";
import { ProgramCollectives } from "./collectives.ts";
import type { ProgramRank } from "./program-rank.ts";
import type { Communicator } from "./types/communicator.ts";

export class ProgramCommunicator extends ProgramCollectives implements Communicator {
  readonly #member: Member;

  constructor(code: ProgramRank, member: Member) {
    super(code, member);
    this.#member = member;
  }

  /** The place of the rank that runs `code` in what it passed as a communicator. */
  static memberOf(value: unknown, code: ProgramRank): Member {
    if (value instanceof ProgramCommunicator && value.#member.rank === code.rank) return value.#member;
    throw new Mistake("bad-communicator", `${show(value)} is not a communicator of this rank`, {
      hint: "pass mpi.world, or a communicator that this rank made",
    });
  }
}
