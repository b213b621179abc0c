import type { Ledger } from "./collectives/ledger.ts";
import type { Rank } from "./rank.ts";

/** What the members of a communicator share, so that one of P ranks costs O(P) in all. */
export interface Communicator {
  readonly name: string;
  /** The matching context of the program's messages. Collectives use the next number. */
  readonly context: number;
  readonly ranks: readonly Rank[];
  readonly ledger: Ledger;
}

/** One rank's place in a communicator. */
export class Member {
  readonly communicator: Communicator;
  readonly rank: Rank;
  /** Its rank within the communicator. */
  readonly index: number;
  /** How many collectives it has entered here. The count tags their messages. */
  collectives = 0;

  constructor(communicator: Communicator, index: number) {
    this.communicator = communicator;
    this.rank = communicator.ranks[index];
    this.index = index;
  }
}
