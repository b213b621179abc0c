import { type Envelope, matches } from "./envelope.ts";
import { IndexedQueue } from "./indexed-queue.ts";

/** A search goes entry by entry this far, which beats any index. */
const LONGEST_SEARCH = 64;

/** An entry holds the link to the next one itself, since every rank of a large job may have a few queued. */
export interface Queued extends Envelope {
  next: unknown;
}

/**
 * Numbered queues of envelopes in order of arrival, from which the oldest match is taken in amortised constant time,
 * however many there are. Either the entries may hold wildcards (posted receives), or what is asked for may (unmatched sends).
 */
export class MatchQueues<Entry extends Queued> {
  /** Each queue is a ring, of which this is the last entry. */
  private readonly newest: (Entry | undefined)[];
  /** A queue in which a search has gone too far is here instead, until it is empty. */
  private readonly indexed = new Map<number, IndexedQueue<Entry>>();

  constructor(
    private readonly holdsWildcards: boolean,
    queues: number,
  ) {
    this.newest = Array.from({ length: queues }, () => undefined);
  }

  add(queue: number, entry: Entry): void {
    const newest = this.newest[queue];
    if (newest !== undefined) {
      entry.next = newest.next;
      newest.next = entry;
    } else if (this.isIndexed(queue)) {
      this.indexed.get(queue)?.add(entry);
      return;
    } else {
      entry.next = entry;
    }
    this.newest[queue] = entry;
  }

  peek(queue: number, wanted: Envelope): Entry | undefined {
    const before = this.findBefore(queue, wanted);
    return before === undefined ? this.indexed.get(queue)?.peek(wanted) : (before.next as Entry);
  }

  take(queue: number, wanted: Envelope): Entry | undefined {
    const before = this.findBefore(queue, wanted);
    if (before !== undefined) return this.unlinkAfter(queue, before);
    return this.isIndexed(queue) ? this.takeIndexed(queue, (entries) => entries.take(wanted)) : undefined;
  }

  takeOldest(queue: number): Entry | undefined {
    const newest = this.newest[queue];
    if (newest !== undefined) return this.unlinkAfter(queue, newest);
    return this.isIndexed(queue) ? this.takeIndexed(queue, (entries) => entries.takeOldest()) : undefined;
  }

  /** Returns whether the entry was there. O(n). */
  remove(queue: number, entry: Entry): boolean {
    if (!this.isIndexed(queue)) this.index(queue);
    return this.takeIndexed(queue, (entries) => entries.remove(entry)) !== undefined;
  }

  /** Oldest first. */
  list(queue: number): Entry[] {
    const newest = this.newest[queue];
    if (newest === undefined) return this.indexed.get(queue)?.list() ?? [];
    const entries = [newest.next as Entry];
    for (let entry = entries[0]; entry !== newest; entries.push(entry)) entry = entry.next as Entry;
    return entries;
  }

  private isIndexed(queue: number): boolean {
    return this.indexed.size > 0 && this.indexed.has(queue);
  }

  /** The entry of a ring that comes before the oldest match. */
  private findBefore(queue: number, wanted: Envelope): Entry | undefined {
    const newest = this.newest[queue];
    if (newest === undefined) return undefined;
    for (let before = newest, looks = 0; looks < LONGEST_SEARCH; looks++) {
      const entry = before.next as Entry;
      if (matches(entry, wanted)) return before;
      if (entry === newest) return undefined;
      before = entry;
    }
    this.index(queue);
    return undefined;
  }

  private unlinkAfter(queue: number, before: Entry): Entry {
    const entry = before.next as Entry;
    if (entry === this.newest[queue]) this.newest[queue] = entry === before ? undefined : before;
    before.next = entry.next;
    entry.next = undefined;
    return entry;
  }

  private index(queue: number): void {
    const entries = new IndexedQueue<Entry>(this.holdsWildcards);
    for (const entry of this.list(queue)) {
      entry.next = undefined;
      entries.add(entry);
    }
    this.newest[queue] = undefined;
    this.indexed.set(queue, entries);
  }

  private takeIndexed(queue: number, take: (entries: IndexedQueue<Entry>) => Entry | undefined): Entry | undefined {
    const entries = this.indexed.get(queue) as IndexedQueue<Entry>;
    const entry = take(entries);
    if (entries.size === 0) this.indexed.delete(queue);
    return entry;
  }
}
