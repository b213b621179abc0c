// Writes mpi.h from the constants and the bindings, so that the three cannot disagree.
import { ABSENT_DATATYPES, HANDLES, INTEGERS, POINTERS, TOOL_HANDLES } from "./constants.ts";
import type { Prototype } from "./prototype.ts";

const CALLBACKS = [
  "void MPI_User_function(void *in, void *inout, int *length, MPI_Datatype *type)",
  "void MPI_User_function_c(void *in, void *inout, MPI_Count *length, MPI_Datatype *type)",
  "int MPI_Grequest_query_function(void *state, MPI_Status *status)",
  "int MPI_Grequest_free_function(void *state)",
  "int MPI_Grequest_cancel_function(void *state, int complete)",
  "int MPI_Datarep_extent_function(MPI_Datatype type, MPI_Aint *extent, void *state)",
  "int MPI_Datarep_conversion_function(void *user, MPI_Datatype type, int count, void *file, MPI_Offset position, void *state)",
  "int MPI_Datarep_conversion_function_c(void *user, MPI_Datatype type, MPI_Count count, void *file, MPI_Offset position, void *state)",
  ...[
    ["Comm", "MPI_Comm"],
    ["Type", "MPI_Datatype"],
    ["Win", "MPI_Win"],
  ].flatMap(([name, type]) => [
    `int MPI_${name}_copy_attr_function(${type} old, int keyval, void *state, void *in, void *out, int *flag)`,
    `int MPI_${name}_delete_attr_function(${type} object, int keyval, void *value, void *state)`,
  ]),
  ...["Comm", "File", "Win"].flatMap((name) => [
    `void MPI_${name}_errhandler_function(MPI_${name} *object, int *code, ...)`,
    `MPI_${name}_errhandler_function MPI_${name}_errhandler_fn`,
  ]),
  "MPI_Comm_copy_attr_function MPI_Copy_function",
  "MPI_Comm_delete_attr_function MPI_Delete_function",
  "MPI_Comm_errhandler_function MPI_Handler_function",
];

const defines = (values: object, cast = "") =>
  Object.entries(values).map(
    ([name, value]) => `#define MPI_${name} ${cast || value < 0 ? `(${cast}${value})` : value}`,
  );

/** Each call has a second name with a P before it, for profiling libraries. */
export const namesOf = ({ name, symbol = name }: Prototype): string[] =>
  symbol.startsWith("MPI_") ? [symbol, `P${symbol}`] : [symbol];

function declaration(call: Prototype, name: string): string {
  // A question mark is for the marshalling only, and MPI declares the address of a pointer as a plain `void *`.
  const parameters = call.parameters.join(", ").replaceAll("?", "").replaceAll("void **", "void *");
  return `${call.returns} ${name}(${parameters || "void"});`;
}

export function header(calls: readonly Prototype[]): string {
  return [
    "/* ranksim's mpi.h: the calls of MPI 3.1, with the constants and types of the ABI of MPI 5.0. */",
    "#ifndef RANKSIM_MPI_H",
    "#define RANKSIM_MPI_H",
    "#include <stddef.h>",
    "#include <stdint.h>",
    '#ifdef __cplusplus\nextern "C" {\n#endif',
    "typedef intptr_t MPI_Aint;",
    "typedef int64_t MPI_Offset;",
    "typedef int64_t MPI_Count;",
    "typedef int MPI_Fint;",
    "typedef struct { int MPI_SOURCE; int MPI_TAG; int MPI_ERROR; int MPI_internal[5]; } MPI_Status;",
    "typedef struct ranksim_host *sg_host_t;",
    "typedef const struct ranksim_host *const_sg_host_t;",
    ...Object.keys({ ...HANDLES, ...TOOL_HANDLES }).map(
      (type) => `typedef struct MPI_ABI_${type.slice("MPI_".length)} *${type};`,
    ),
    ...CALLBACKS.map((callback) => `typedef ${callback};`),
    ...defines(INTEGERS),
    ...Object.entries({ ...HANDLES, ...TOOL_HANDLES, ...POINTERS }).flatMap(([type, values]) =>
      defines(values, `(${type})`),
    ),
    ...ABSENT_DATATYPES.map((name) => `#define MPI_${name} MPI_DATATYPE_NULL`),
    ...calls.flatMap((each) => namesOf(each).map((name) => declaration(each, name))),
    "#ifdef __cplusplus\n}\n#endif",
    "#include <smpi/smpi.h>",
    "#endif\n",
  ].join("\n");
}
