import type { Reduction } from "../collectives/signatures.ts";
import type { Datatype } from "./datatype.ts";
import type { ElementType } from "./predefined.ts";

// Typed as numbers, but each works on bigints too.
const OPERATORS = {
  sum: (a: number, b: number) => a + b,
  prod: (a: number, b: number) => a * b,
  min: (a: number, b: number) => (b - a < 0 ? b : a),
  max: (a: number, b: number) => (b - a > 0 ? b : a),
};

export type OperatorName = keyof typeof OPERATORS;
export const OPERATOR_NAMES = Object.keys(OPERATORS) as OperatorName[];

export function reductionOf(name: OperatorName, type: Datatype): Reduction {
  const apply = OPERATORS[name];
  const elements = ({ buffer, byteOffset, length }: Uint8Array) =>
    new (type as ElementType).array(buffer, byteOffset, length / type.size) as Float64Array;
  return {
    name,
    unit: type.size,
    commutative: true,
    combine(lower, higher) {
      if (!lower.data || !higher.data) return;
      const [from, into] = [elements(lower.data), elements(higher.data)];
      for (let i = 0; i < into.length; i++) into[i] = apply(from[i], into[i]);
    },
  };
}
