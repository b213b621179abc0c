import { grown } from "../../base/columns.ts";

/** A shelf's first block has room for this many rows, and each later one for twice as many as the last. */
const FIRST_ROOM = 8;

/**
 * A list of rows for each resource, in no order. The rows of a shelf stand side by side, with copies of what the
 * solver's inner loops read of them: a loop over adjacent numbers is several times as fast as one that follows links.
 *
 * Shelf s has the places from `start[s]` to before `start[s] + count[s]`. An empty shelf has no block.
 */
export class Shelves {
  // By place. Adding a row may replace these.
  row: Int32Array;
  /** The other resource that the row joins to this one. */
  other: Int32Array;
  demand: Float64Array;

  // By shelf.
  start: Int32Array;
  count: Int32Array;
  private room: Int32Array;

  /** By row. */
  placeOf: Int32Array;

  private end = FIRST_ROOM;
  /** By the leading zeros of its room, the start of a free block, or 0. Free blocks are chained through `row`. */
  private readonly freeBlocks = new Int32Array(32);

  constructor(shelves: number, rows: number) {
    this.row = new Int32Array(2 * rows);
    this.other = new Int32Array(2 * rows);
    this.demand = new Float64Array(2 * rows);
    this.start = new Int32Array(shelves);
    this.count = new Int32Array(shelves);
    this.room = new Int32Array(shelves);
    this.placeOf = new Int32Array(rows);
  }

  growShelves(shelves: number): void {
    this.start = grown(this.start, shelves);
    this.count = grown(this.count, shelves);
    this.room = grown(this.room, shelves);
  }

  growRows(rows: number): void {
    this.placeOf = grown(this.placeOf, rows);
  }

  add(shelf: number, row: number, other: number, demand: number): void {
    const count = this.count[shelf];
    if (count === 0) this.giveBlock(shelf, FIRST_ROOM);
    else if (count === this.room[shelf]) this.enlarge(shelf);
    const place = this.start[shelf] + count;
    this.count[shelf] = count + 1;
    this.row[place] = row;
    this.other[place] = other;
    this.demand[place] = demand;
    this.placeOf[row] = place;
  }

  /** The shelf's last row takes its place. Returns how many are left. */
  remove(shelf: number, row: number): number {
    const count = --this.count[shelf];
    if (count === 0) {
      this.freeBlock(this.start[shelf], this.room[shelf]);
      return 0;
    }
    const place = this.placeOf[row];
    const last = this.start[shelf] + count;
    const moved = this.row[last];
    this.row[place] = moved;
    this.other[place] = this.other[last];
    this.demand[place] = this.demand[last];
    this.placeOf[moved] = place;
    return count;
  }

  private giveBlock(shelf: number, room: number): void {
    const kind = Math.clz32(room);
    const free = this.freeBlocks[kind];
    if (free !== 0) this.freeBlocks[kind] = this.row[free];
    this.start[shelf] = free !== 0 ? free : this.newBlock(room);
    this.room[shelf] = room;
  }

  private freeBlock(start: number, room: number): void {
    const kind = Math.clz32(room);
    this.row[start] = this.freeBlocks[kind];
    this.freeBlocks[kind] = start;
  }

  private newBlock(room: number): number {
    this.end += room;
    if (this.end > this.row.length) {
      this.row = grown(this.row, 2 * this.end);
      this.other = grown(this.other, 2 * this.end);
      this.demand = grown(this.demand, 2 * this.end);
    }
    return this.end - room;
  }

  private enlarge(shelf: number): void {
    const from = this.start[shelf];
    const count = this.count[shelf];
    this.giveBlock(shelf, 2 * count);
    const { row, other, demand, placeOf } = this;
    for (let i = 0, place = this.start[shelf]; i < count; i++, place++) {
      row[place] = row[from + i];
      other[place] = other[from + i];
      demand[place] = demand[from + i];
      placeOf[row[place]] = place;
    }
    this.freeBlock(from, count);
  }
}
