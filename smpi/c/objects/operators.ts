import { OPERATORS } from "../abi/constants.ts";
import type { Callback } from "../dialects/dialect.ts";

export interface COperator {
  readonly handle: number;
  /** The core's name for a predefined one, or else "replace", "no_op" or "user". */
  readonly name: string;
  readonly commutative: boolean;
  readonly callback?: Callback;
}

const NAMES = new Map(Object.entries(OPERATORS).map(([name, handle]) => [handle, name.toLowerCase()]));

export function predefinedOperator(handle: number): COperator | undefined {
  const name = NAMES.get(handle);
  return name === undefined ? undefined : { handle, name, commutative: true };
}
