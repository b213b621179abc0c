import type { Member } from "../communicator.ts";
import { COLLECTIVE_CALLS, type Prepared } from "./collective-calls.ts";
import { ProgramMessaging } from "./messaging.ts";
import type { ProgramRank } from "./program-rank.ts";

const numberIn = (cell: Float64Array | undefined) => cell?.[0];

/** Has two methods for each of `COLLECTIVE_CALLS`: the blocking one, and the non-blocking one with an i in front. */
export class ProgramCollectives extends ProgramMessaging {
  readonly #code: ProgramRank;
  readonly #member: Member;

  constructor(code: ProgramRank, member: Member) {
    super(code, member);
    this.#code = code;
    this.#member = member;
  }

  static {
    for (const [name, prepare] of Object.entries<(member: Member, ...args: never[]) => Prepared>(COLLECTIVE_CALLS)) {
      Object.assign(ProgramCollectives.prototype, {
        [name](this: ProgramCollectives, ...args: never[]) {
          this.#code.begin(name);
          const { call, cell } = prepare(this.#member, ...args);
          this.#code.rank.perform(call.run());
          return this.#code.yields(cell, numberIn);
        },
        [`i${name}`](this: ProgramCollectives, ...args: never[]) {
          this.#code.begin(`i${name}`);
          const { call, cell } = prepare(this.#member, ...args);
          return this.#code.starts(call.start(), () => numberIn(cell));
        },
      });
    }
  }
}
