// Calls the functions that a program has given to MPI. Their arguments are translated as those of any call, the other way.
import type { Routine } from "../calls/job.ts";
import { MPI } from "./abi/constants.ts";
import type { Callback, Dialect } from "./dialects/dialect.ts";
import { Marshaller } from "./marshalling.ts";
import type { Process } from "./objects/process.ts";

const CELL_BYTES = 8;

/** The parameters of a kind of callback, in C's syntax. What a pointer to a number points to is kept in a cell. */
export class Signature {
  private readonly parameters: readonly string[];
  private readonly marshallers = new WeakMap<Dialect, Marshaller>();

  constructor(parameters: string) {
    this.parameters = parameters.split(", ");
  }

  /** Runs a function that may call MPI, and returns its error code. `values` is left with what the cells hold then. */
  *call(p: Process, callback: Callback, values: number[]): Routine<number> {
    const { dialect } = p;
    const { args, cells, block } = this.prepare(p, callback.dialect, values);
    const result = yield* p.guest.callBack(callback.address, args);
    for (const i of values.keys()) values[i] = cells[i]?.get() ?? values[i];
    const code = cells[values.length]?.get() ?? callback.dialect.codecOf("error").decode(result);
    p.scratch.giveBack(block);
    p.dialect = dialect;
    return code;
  }

  /** Runs a function that must not wait. */
  callNow(p: Process, callback: Callback, values: readonly number[]): void {
    const { dialect } = p;
    const { args, block } = this.prepare(p, callback.dialect, values);
    p.guest.callNow(callback.address, args);
    p.scratch.giveBack(block);
    p.dialect = dialect;
  }

  /** Fortran takes everything by reference, and gives its error code through one more parameter. */
  private marshallerOf(dialect: Dialect): Marshaller {
    const parameters = dialect.abi.isFortran
      ? [...this.parameters.map((text) => text.replace(/ (?=\w+$)/, " *")), "int *code"]
      : this.parameters;
    return new Marshaller({ parameters }, dialect);
  }

  private prepare(p: Process, dialect: Dialect, values: readonly number[]) {
    const marshaller = this.marshallers.get(dialect) ?? this.marshallerOf(dialect);
    this.marshallers.set(dialect, marshaller);
    const block = p.scratch.take(CELL_BYTES * marshaller.parameters.length);
    const cells = marshaller.parameters.map(({ type, stars }, i) => {
      const hasCell = stars > (type === "void" || type === "MPI_Status" ? 1 : 0);
      return hasCell ? marshaller.pointer(p, i, block.address + CELL_BYTES * i) : undefined;
    });
    const args = cells.map((cell, i) => {
      cell?.set(values[i] ?? MPI.SUCCESS);
      return cell?.address ?? marshaller.passed[i]?.encode(values[i]) ?? values[i];
    });
    return { args, cells, block };
  }
}
