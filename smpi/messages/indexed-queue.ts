import { ANY, type Envelope, matches } from "./envelope.ts";

const END = -1;

// Which fields an index leaves out.
const NO_SOURCE = 1;
const NO_TAG = 2;

function wildcardsOf({ source, tag }: Envelope): number {
  return (source === ANY ? NO_SOURCE : 0) | (tag === ANY ? NO_TAG : 0);
}

/** Hash chains of places in a queue, oldest first. */
class Index {
  private readonly leftOut: number;
  private readonly first: Int32Array;
  private readonly last: Int32Array;
  private readonly next: Int32Array;

  /** `capacity`, a power of two, bounds the places. */
  constructor(leftOut: number, capacity: number) {
    this.leftOut = leftOut;
    this.first = new Int32Array(capacity).fill(END);
    this.last = new Int32Array(capacity);
    this.next = new Int32Array(capacity);
  }

  add(entry: Envelope, place: number): void {
    const bucket = this.bucketOf(entry);
    if (this.first[bucket] === END) this.first[bucket] = place;
    else this.next[this.last[bucket]] = place;
    this.last[bucket] = place;
    this.next[place] = END;
  }

  /** The first place whose entry matches, or END. Places that were emptied are unchained on the way. */
  find(wanted: Envelope, entries: readonly (Envelope | undefined)[]): number {
    const bucket = this.bucketOf(wanted);
    let previous = END;
    for (let place = this.first[bucket]; place !== END; place = this.next[place]) {
      const entry = entries[place];
      if (entry !== undefined) {
        if (matches(entry, wanted)) return place;
        previous = place;
        continue;
      }
      if (previous === END) this.first[bucket] = this.next[place];
      else this.next[previous] = this.next[place];
      if (this.last[bucket] === place) this.last[bucket] = previous;
    }
    return END;
  }

  private bucketOf({ context, source, tag }: Envelope): number {
    let hash = Math.imul(context, 0x85ebca6b);
    if ((this.leftOut & NO_SOURCE) === 0) hash = Math.imul(hash ^ source, 0x9e3779b1);
    hash ^= hash >>> 15;
    if ((this.leftOut & NO_TAG) === 0) hash = Math.imul(hash ^ tag, 0xc2b2ae35);
    return (hash ^ (hash >>> 15)) & (this.first.length - 1);
  }
}

/** A long queue of `MatchQueues`, with hash indexes. */
export class IndexedQueue<Entry extends Envelope> {
  private readonly holdsWildcards: boolean;
  // Taking an entry leaves a hole. The entries lie in [start, end).
  private entries: (Entry | undefined)[] = [];
  private start = 0;
  private end = 0;
  size = 0;
  /** Each index leaves out other fields. They are built when a search needs them, and dropped when places change. */
  private indexes: (Index | undefined)[] | undefined = undefined;
  /** `end` may grow to this before the holes are squeezed out. A power of two. */
  private capacity = 64;

  constructor(holdsWildcards: boolean) {
    this.holdsWildcards = holdsWildcards;
  }

  add(entry: Entry): void {
    if (this.end === this.capacity) this.squeeze();
    const place = this.end++;
    this.entries[place] = entry;
    this.size++;
    if (this.indexes) this.file(this.indexes, entry, place);
  }

  peek(wanted: Envelope): Entry | undefined {
    const place = this.find(wanted);
    return place === END ? undefined : this.entries[place];
  }

  take(wanted: Envelope): Entry | undefined {
    const place = this.find(wanted);
    return place === END ? undefined : this.takeAt(place);
  }

  /** Returns the entry if it was there. O(n). */
  remove(entry: Entry): Entry | undefined {
    const place = this.entries.indexOf(entry, this.start);
    return place === END ? undefined : this.takeAt(place);
  }

  takeOldest(): Entry | undefined {
    return this.takeAt(this.start);
  }

  /** Oldest first. */
  list(): Entry[] {
    return this.entries.slice(this.start, this.end).filter((entry) => entry !== undefined);
  }

  private takeAt(place: number): Entry | undefined {
    const entries = this.entries;
    const entry = entries[place];
    entries[place] = undefined;
    this.size--;
    while (this.start < this.end && entries[this.start] === undefined) this.start++;
    return entry;
  }

  private find(wanted: Envelope): number {
    if (!this.holdsWildcards) {
      const leftOut = wildcardsOf(wanted);
      this.indexes ??= [];
      this.indexes[leftOut] ??= this.indexAll(leftOut);
      return this.indexes[leftOut].find(wanted, this.entries);
    }
    if (!this.indexes) {
      const indexes: Index[] = [];
      this.visitAll((entry, place) => this.file(indexes, entry, place));
      this.indexes = indexes;
    }
    let oldest = END;
    for (const index of this.indexes) {
      const place = index === undefined ? END : index.find(wanted, this.entries);
      if (place !== END && (oldest === END || place < oldest)) oldest = place;
    }
    return oldest;
  }

  /** An entry with wildcards goes in the one index that leaves those fields out; any other in every index. */
  private file(indexes: (Index | undefined)[], entry: Entry, place: number): void {
    if (this.holdsWildcards) {
      const leftOut = wildcardsOf(entry);
      indexes[leftOut] ??= new Index(leftOut, this.capacity);
      indexes[leftOut].add(entry, place);
    } else {
      for (const index of indexes) index?.add(entry, place);
    }
  }

  private indexAll(leftOut: number): Index {
    const index = new Index(leftOut, this.capacity);
    this.visitAll((entry, place) => index.add(entry, place));
    return index;
  }

  private visitAll(visit: (entry: Entry, place: number) => void): void {
    for (let place = this.start; place < this.end; place++) {
      const entry = this.entries[place];
      if (entry !== undefined) visit(entry, place);
    }
  }

  private squeeze(): void {
    this.entries = this.list();
    this.start = 0;
    this.end = this.size;
    this.capacity = Math.max(64, 2 ** Math.ceil(Math.log2(2 * this.size)));
    this.indexes = undefined;
  }
}
