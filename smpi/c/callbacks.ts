// Calls the functions that a program has given to MPI. Their arguments are translated as those of any call, the other way.
import type { Routine } from "../calls/job.ts";
import type { Dialect } from "./dialects/dialect.ts";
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
  *call(p: Process, callback: number, values: number[]): Routine<number> {
    const { dialect } = p;
    const { args, cells, block } = this.prepare(p, values);
    const code = yield* p.guest.callBack(callback, args);
    for (const [i, cell] of cells.entries()) if (cell) values[i] = cell.get();
    p.scratch.giveBack(block);
    p.dialect = dialect;
    return dialect.codecOf("error").decode(code);
  }

  /** Runs a function that must not wait. */
  callNow(p: Process, callback: number, values: readonly number[]): void {
    const { args, block } = this.prepare(p, values);
    p.guest.callNow(callback, args);
    p.scratch.giveBack(block);
  }

  private prepare(p: Process, values: readonly number[]) {
    const marshaller = this.marshallers.get(p.dialect) ?? new Marshaller({ parameters: this.parameters }, p.dialect);
    this.marshallers.set(p.dialect, marshaller);
    const block = p.scratch.take(CELL_BYTES * values.length);
    const cells = marshaller.parameters.map(({ type, stars }, i) => {
      const hasCell = stars > (type === "void" || type === "MPI_Status" ? 1 : 0);
      return hasCell ? marshaller.pointer(p, i, block.address + CELL_BYTES * i) : undefined;
    });
    const args = cells.map((cell, i) => {
      cell?.set(values[i]);
      return cell?.address ?? marshaller.passed[i]?.encode(values[i]) ?? values[i];
    });
    return { args, cells, block };
  }
}
