import type { Member } from "../communicator.ts";
import { NO_COLLECTIVE } from "../observer.ts";
import type { Site } from "../rank.ts";

export const NO_ROOT = -1;

/** What the members of one collective must agree on. */
export interface Terms {
  readonly name: string;
  readonly root: number;
  readonly operator?: string;
}

/** A collective that some members have entered and others not yet. */
export interface Entry {
  readonly terms: Terms;
  /** The first to enter, and where. */
  readonly first: Member;
  readonly site: Site;
  /** Its number with the observer. */
  readonly observed: number;
  entered: number;
}

export function agree(a: Terms, b: Terms): boolean {
  return a.name === b.name && a.root === b.root && a.operator === b.operator;
}

/** Pairs up the members' calls: the nth collective of each member of a communicator is the same one. */
export class Ledger {
  private readonly open = new Map<number, Entry>();

  /** Enters the member's next collective. */
  enter(member: Member, terms: Terms, algorithm: string): Entry {
    const { rank, communicator } = member;
    const sequence = member.collectives++;
    let entry = this.open.get(sequence);
    if (entry === undefined) {
      const observed = rank.job.observer?.collectiveBegan(terms.name, algorithm) ?? NO_COLLECTIVE;
      entry = { terms, first: member, site: rank.site, observed, entered: 0 };
      this.open.set(sequence, entry);
      rank.job.selection.count(terms.name, algorithm);
    }
    if (++entry.entered === communicator.ranks.length) this.open.delete(sequence);
    return entry;
  }
}
