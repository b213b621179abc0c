/** A function as mpi.h declares it. */
export interface Prototype {
  readonly name: string;
  /** The name under which programs call it, where that is not the name that reports show. */
  readonly symbol?: string;
  readonly returns: string;
  readonly parameters: readonly string[];
}

/** Reads a declaration in C's syntax. Without a return type, the function returns an int. */
export function parsePrototype(text: string): Prototype {
  const [, returns = "int", name, list] = /^(?:(.+) )?(\w+)\((.*)\)$/.exec(text) as RegExpExecArray;
  return { name, returns, parameters: list === "" ? [] : list.split(", ") };
}

export interface Parameter {
  /** The type without `const` and stars. */
  readonly type: string;
  readonly name: string;
  /** How many times it is a pointer. An array counts as one. */
  readonly stars: number;
  readonly isConstant: boolean;
  readonly mayBeNull: boolean;
}

export function parseParameter(text: string): Parameter {
  const [, constant, type = "", stars = "", name = "", array] = /^(const )?(\w+) (\**)(\w+)(\[)?/.exec(text) ?? [];
  return { type, name, stars: stars.length + (array ? 1 : 0), isConstant: !!constant, mayBeNull: text.endsWith("?") };
}
