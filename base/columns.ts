type Column = Float64Array | Int32Array | Uint8Array | Uint16Array;

/** A longer copy of `column`, zero-filled or filled with `blank` past the old end. */
export function grown<T extends Column>(column: T, length: number, blank = 0): T {
  const longer = new (column.constructor as new (length: number) => T)(length);
  longer.set(column);
  if (blank !== 0) longer.fill(blank, column.length);
  return longer;
}

export function grownColumns<Columns extends Record<string, Column>>(columns: Columns, length: number): Columns {
  return Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, grown(column, length)])) as Columns;
}

/** The place of the last item whose key is at most `value`, or -1. */
export function lastAtMost<Item>(sorted: readonly Item[], key: (item: Item) => number, value: number): number {
  let [low, high] = [-1, sorted.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (key(sorted[middle]) <= value) low = middle;
    else high = middle;
  }
  return low;
}
