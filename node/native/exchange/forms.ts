// How each of the relay's entry points is to be understood in the dialect of a process.
import { HANDLES } from "../../../smpi/c/abi/constants.ts";
import { inFortran } from "../../../smpi/c/abi/fortran.ts";
import type { Binding } from "../../../smpi/c/binding.ts";
import { BINDINGS } from "../../../smpi/c/chapters/all.ts";
import { type Codec, type Dialect, type HandleType, STANDARD } from "../../../smpi/c/dialects/dialect.ts";
import { MPICH } from "../../../smpi/c/dialects/mpich.ts";
import { openMpi } from "../../../smpi/c/dialects/open-mpi.ts";
import { Marshaller, widthOf } from "../../../smpi/c/marshalling.ts";
import { Mistake } from "../../../smpi/calls/job.ts";
import { type Shortcuts, shortcutsOf } from "./entries.ts";
import { FIRST_FORTRAN_CALL, LIBRARY } from "./protocol.ts";
import type { CallRecord } from "./records.ts";

/** After these calls, what the relay has remembered of handles may no longer hold. */
const ENDS_HANDLES = /^MPI_(Comm_(free|disconnect)|Type_free|Finalize)$/;

export class Form {
  readonly marshaller: Marshaller;
  readonly shortcuts: Shortcuts;
  readonly endsHandles: boolean;
  readonly communicates: boolean;
  private readonly types: readonly (4 | 8 | "double")[];
  private readonly resultCodec: Codec | undefined;

  constructor(
    readonly binding: Binding,
    dialect: Dialect,
  ) {
    const { name, returns, parameters } = binding;
    this.marshaller = new Marshaller({ parameters: parameters.filter((text) => text !== "...") }, dialect);
    this.shortcuts = shortcutsOf(binding);
    this.communicates = binding.isTimed && name.startsWith("MPI_") && name !== "MPI_Wtime";
    this.endsHandles = ENDS_HANDLES.test(name);
    this.types = this.marshaller.parameters.map(({ type, stars }) =>
      stars > 0 ? 8 : type === "double" ? type : widthOf(type, dialect),
    );
    const isError = returns === "int" && name.startsWith("MPI_");
    const kind = isError ? "error" : returns in HANDLES ? (returns as HandleType) : undefined;
    this.resultCodec = kind && dialect.codecOf(kind);
  }

  argumentOf(record: CallRecord, index: number): number {
    return record.argument(index, this.types[index]);
  }

  argumentsOf(record: CallRecord): number[] {
    return this.types.map((type, i) => record.argument(i, type));
  }

  encode(result: number): number {
    return this.resultCodec?.encode(result) ?? result;
  }
}

/** The forms of one dialect, each made when it is first called. */
export class Forms {
  private readonly made: Form[] = [];

  constructor(readonly dialect: Dialect) {}

  of(call: number): Form {
    this.made[call] ??=
      call < FIRST_FORTRAN_CALL
        ? new Form(BINDINGS[call], this.dialect)
        : new Form(inFortran(BINDINGS[call - FIRST_FORTRAN_CALL]) as Binding, this.dialect.fortran);
    return this.made[call];
  }
}

const REFUSALS: Readonly<Record<number, readonly [what: string, hint: string]>> = {
  [LIBRARY.unknown]: [
    "is linked to an MPI library whose ABI ranksim does not know",
    "it knows libmpi.so.40, libmpi.so.12, libmpich.so.12 and libmpi_abi.so.1; or build the program with ranksim cc",
  ],
  [LIBRARY.several]: [
    "has parts that were built for different MPI libraries",
    "ldd shows which; build all of it, and the libraries that it uses, with the same mpicc or with ranksim cc",
  ],
};

/** Finds the forms of each process of a run. Those that have the same dialect share them. */
export class Libraries {
  private readonly known = new Map<string, Forms>();

  formsOf(rank: string, hello: CallRecord): Forms {
    const library = hello.argument(0);
    const [what, hint] = REFUSALS[library] ?? [];
    if (what) throw new Mistake("unknown-mpi", `${rank} ${what}`, { isWhole: true, hint });
    const key = `${library} ${hello.note?.toString("hex")}`;
    const dialect = () =>
      library === LIBRARY.openMpi ? openMpi(hello.words) : library === LIBRARY.mpich ? MPICH : STANDARD;
    const forms = this.known.get(key) ?? new Forms(dialect());
    this.known.set(key, forms);
    return forms;
  }
}
