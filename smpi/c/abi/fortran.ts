// What a call looks like in Fortran. Its arguments are those of C, but all come by reference, and `ierror` follows them.
import { type Prototype, parseParameter } from "./prototype.ts";

/** These have no form in Fortran. Nor have the large-count forms, outside the mpi_f08 of MPI 4. */
const ONLY_IN_C = /^MPI_T_|_(c2f|f2c|c|toint|fromint)$/;
/** MPI-1 had no kind for addresses, and took an INTEGER. */
const WITH_SHORT_ADDRESSES = /^MPI_(Type_(hvector|hindexed|struct|extent|[lu]b)|Address|Keyval_create|Attr_(put|get))$/;

function parameterInFortran(call: string, text: string): string {
  // The state of a generalized request stays a variable of the program's, which its callbacks may change.
  const isAttribute = /_(keyval|attr)$|^MPI_(Keyval|Attr)_/.test(call);
  const declared = (isAttribute ? text.replace(/^void \*/, "MPI_Aint ") : text)
    .replace(/^int \*index$/, "int *ordinal")
    .replace(/^int indices/, "int ordinals");
  if (!WITH_SHORT_ADDRESSES.test(call)) return declared;
  return declared.replace("MPI_Aint", "int").replace("MPI_Comm_copy_attr_function", "MPI_Copy_function");
}

/** The call as the relay passes it on from Fortran, if Fortran has it. */
export function inFortran<Call extends Prototype>(call: Call): Call | undefined {
  const { name, symbol = name, parameters } = call;
  if (!symbol.startsWith("MPI_") || ONLY_IN_C.test(symbol)) return undefined;
  return {
    ...call,
    parameters: parameters.filter((text) => text !== "...").map((text) => parameterInFortran(name, text)),
  };
}

export const hasErrorArgument = ({ name, returns }: Prototype): boolean => returns === "int" && name !== "MPI_Pcontrol";

/** These are the calls that mpi_f08 leaves out, since later ones have replaced them. */
export const isSuperseded = ({ name }: Prototype): boolean =>
  WITH_SHORT_ADDRESSES.test(name) || /^MPI_(Keyval_free|Attr_delete|Errhandler_(create|set|get))$/.test(name);

/** In `use mpi`, a call that gives a pointer has a second name for one of TYPE(C_PTR). */
export const givesPointer = ({ name }: Prototype): boolean =>
  /^MPI_(Alloc_mem|Win_(allocate|allocate_shared|shared_query))$/.test(name);

/** How the relay makes C's argument of Fortran's. relay.h describes each. */
export type Passing =
  "int" | "large" | "address" | "buffer" | "status" | "weights" | "text" | "word" | "room" | "absent";

export function passingOf(call: string, text: string): Passing {
  const { type, name, stars, isConstant } = parseParameter(text);
  if (call.startsWith("MPI_Init") && /^arg[cv]$/.test(name)) return "absent";
  if (stars === 0) return /^MPI_(Aint|Offset|Count)$/.test(type) ? "large" : "int";
  if (type === "char" && stars === 1) return !isConstant ? "room" : /_(name|string)$/.test(call) ? "text" : "word";
  if (type === "void" && stars === 1 && name !== "state") return "buffer";
  return type === "MPI_Status" ? "status" : name.endsWith("weights") ? "weights" : "address";
}
