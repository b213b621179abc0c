import type { Routine } from "../calls/job.ts";
import { type Prototype, parsePrototype } from "./abi/prototype.ts";
import type { Arguments, Marshaller } from "./marshalling.ts";
import type { Process } from "./objects/process.ts";

/** What the C function returns. Nothing stands for 0, which is success. */
// biome-ignore lint/suspicious/noConfusingVoidType: most bodies are functions without a result.
export type Returned = number | void;

/** A call that has to wait is a generator. */
export type Outcome = Returned | Routine<Returned>;

/** A function that a program can call. */
export interface Binding extends Prototype {
  /** Whether it may take time or be seen by others, so that the computation before it must be paid for first. */
  readonly isTimed: boolean;
  /** Whether it may be called before MPI_Init and after MPI_Finalize. */
  readonly isAlwaysAllowed: boolean;
  /** Why it is not supported, if it is not. */
  readonly lack?: string;
  /** Every argument is a number: a value, a handle or an address. */
  readonly body: (p: Process, args: readonly number[], marshaller: Marshaller) => Outcome;
}

/** Makes a binding whose body gets the guest's numbers as they are. */
export function unmarshalled(prototype: string, body: Binding["body"]): Binding {
  const parsed = parsePrototype(prototype);
  return { ...parsed, isTimed: false, isAlwaysAllowed: !parsed.name.startsWith("MPI_"), body };
}

/** The compiler knows nothing of the arguments if the prototype is only put together at run time. */
type Body<Text> = (
  p: Process,
  ...args: Text extends `${string}(${infer List})` ? Arguments<List> : unknown[]
) => Outcome;

/** Makes a binding that takes no time. marshalling.ts says what its body gets for each parameter. */
export function local<Text extends string>(prototype: Text, body: NoInfer<Body<Text>>): Binding {
  const call = body as (p: Process, ...values: unknown[]) => Outcome;
  return unmarshalled(prototype, (p, args, marshaller) => call(p, ...marshaller.read(p, args)));
}

export function timed<Text extends string>(prototype: Text, body: NoInfer<Body<Text>>): Binding {
  return { ...local(prototype, body), isTimed: true };
}

export const anyTime = (binding: Binding): Binding => ({ ...binding, isAlwaysAllowed: true });

/** The binding under its own name and under older ones. */
export const alias = (binding: Binding, ...names: string[]): Binding[] => [
  binding,
  ...names.map((name) => ({ ...binding, name })),
];
