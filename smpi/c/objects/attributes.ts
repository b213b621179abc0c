// Cached attributes and names, which communicators, datatypes and windows have alike.
import type { Callback } from "../dialects/dialect.ts";

export interface Keyval {
  readonly kind: string;
  readonly handle: number;
  readonly copy: Callback;
  readonly remove: Callback;
  readonly state: number;
  /** How many attributes have it. Once freed, it stays valid until the last of them is deleted. */
  uses: number;
  isFreed: boolean;
}

export interface Attribute {
  readonly value: number;
  /** What Fortran has set is an integer, and C is given the address of a cell that holds it. */
  readonly isInteger: boolean;
  cell?: number;
}

export interface Attributed {
  readonly handle: number;
  name?: string;
  /** The values are in the order in which they were set. */
  attributes?: Map<Keyval, Attribute>;
}
