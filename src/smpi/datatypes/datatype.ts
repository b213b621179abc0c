/** The kind of the elements of a buffer. */
export interface Datatype {
  readonly name: string;
  /** Bytes of data in one element. */
  readonly size: number;
}

/** Untyped bytes, which may be sent to or received from any type. */
export const BYTE: Datatype = { name: "byte", size: 1 };

export function typesMatch(sent: Datatype, expected: Datatype): boolean {
  return sent === expected || sent === BYTE || expected === BYTE;
}
