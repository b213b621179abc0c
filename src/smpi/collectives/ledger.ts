import { ShortLived } from "../../base/short-lived.ts";
import type { Member } from "../communicator.ts";
import { NO_COLLECTIVE } from "../observer.ts";
import type { Site } from "../rank.ts";
import type { Sizes } from "./agreement.ts";

export const NO_ROOT = -1;
/** In an intercommunicator, the root as the other ranks of its group know it: one of us, but not me. */
export const UNKNOWN_ROOT = -2;

/** What the members of one collective must agree on. */
export interface Terms {
  readonly name: string;
  readonly root: number;
  readonly operator?: string;
  readonly definition?: string;
  /** Bytes of one element. */
  readonly unit?: number;
  readonly sizes?: Sizes;
}

/** One member's call. */
export interface Entrant {
  readonly member: Member;
  readonly site: Site;
  readonly terms: Terms;
}

/** A collective that some members have entered and others not yet. */
export interface Entry {
  /** The first to enter, of those that name the root. */
  first: Entrant;
  /** Its number with the observer. */
  readonly observed: number;
  entered: number;
  /** Once there is one, the only member whose sizes later ones are compared with: the root, or the first of equals. */
  standard?: Entrant;
  /** For each group of the communicator, by rank: those that later members may have to be compared with. */
  sized?: readonly Map<number, Entrant>[];
  /** The members that have passed UNKNOWN_ROOT. */
  idle?: Set<number>;
  /** What the members build together, if the call makes communicators. */
  shared?: unknown;
}

/** Pairs up the members' calls: the nth collective of each member of a communicator is the same one. */
export class Ledger {
  private readonly open = new ShortLived<Entry>();

  /** The terms of the member's next collective, if another has entered it. */
  agreed(member: Member): Terms | undefined {
    return this.open.get(member.collectives)?.first.terms;
  }

  /** Enters the member's next collective. */
  enter(member: Member, terms: Terms, algorithm: string): Entry {
    const { rank, communicator } = member;
    const sequence = member.collectives++;
    let entry = this.open.get(sequence);
    if (entry === undefined) {
      const observed = rank.job.observer?.collectiveBegan(terms.name, algorithm) ?? NO_COLLECTIVE;
      entry = { first: { member, site: rank.site, terms }, observed, entered: 0 };
      this.open.set(sequence, entry);
      rank.job.selection.count(terms.name, algorithm);
    }
    if (++entry.entered === communicator.ranks.length) this.open.delete(sequence);
    return entry;
  }
}
