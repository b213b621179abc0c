type Column = Float64Array | Int32Array | Uint8Array | Uint16Array;

/** A longer copy of `column`, zero-filled or filled with `blank` past the old end. */
export function grown<T extends Column>(column: T, length: number, blank = 0): T {
  const longer = new (column.constructor as new (length: number) => T)(length);
  longer.set(column);
  if (blank !== 0) longer.fill(blank, column.length);
  return longer;
}
