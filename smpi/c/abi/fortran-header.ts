// Writes mpif.h and the modules mpi and mpi_f08 from the constants and the bindings. They only declare: all code and all
// variables are the relay's (native/relay/fortran.c), so a program needs no other library.
import { ABSENT_DATATYPES, HANDLES, INTEGERS, MPI, POINTERS } from "./constants.ts";
import { hasErrorArgument, inFortran, isSuperseded, passingOf } from "./fortran.ts";
import { keywordsOf } from "./keywords.ts";
import { type Prototype, parseParameter, parsePrototype } from "./prototype.ts";

type Module = "mpi" | "mpi_f08";

const KINDS: Readonly<Record<string, string>> = {
  MPI_Aint: "MPI_ADDRESS_KIND",
  MPI_Offset: "MPI_OFFSET_KIND",
  MPI_Count: "MPI_COUNT_KIND",
};
const LOGICALS = /^(flag|periods|reorder|keep|high|commute|weighted|complete)$/;

/** The kind is given, so that it stays under a flag that widens the default one. */
const constant = (name: string, value: number | string, type = "INTEGER(4)") => [
  `${type} MPI_${name}`,
  `PARAMETER (MPI_${name}=${value})`,
];

const NUMBERS = [
  ...Object.entries(INTEGERS)
    .filter(([name]) => !/^[TF]_/.test(name))
    // Fortran's strings have no closing 0.
    .flatMap(([name, value]) => constant(name, name.startsWith("MAX_") ? value - 1 : value)),
  ...Object.entries({ ADDRESS_KIND: 8, OFFSET_KIND: 8, COUNT_KIND: 8, STATUS_SIZE: MPI.F_STATUS_SIZE }).flatMap(
    ([name, value]) => constant(name, value),
  ),
  ...(["SOURCE", "TAG", "ERROR"] as const).flatMap((name) => constant(name, MPI[`F_${name}`] + 1)),
  ...constant("DISPLACEMENT_CURRENT", MPI.DISPLACEMENT_CURRENT, "INTEGER(8)"),
  ...["SUBARRAYS_SUPPORTED", "ASYNC_PROTECTS_NONBLOCKING"].flatMap((name) => constant(name, ".FALSE.", "LOGICAL")),
  ...constant("INTEGER_KIND", 4),
];

const ALL_HANDLES = Object.entries(HANDLES).flatMap(([type, values]) =>
  [
    ...Object.entries(values),
    ...(type === "MPI_Datatype" ? ABSENT_DATATYPES.map((name) => [name, MPI.DATATYPE_NULL] as const) : []),
  ].map(([name, value]) => ({ type, name, value })),
);

/** A call knows these by their addresses. */
const MARKERS = [
  "INTEGER(4) MPI_BOTTOM, MPI_IN_PLACE, MPI_ERRCODES_IGNORE(1)",
  "INTEGER(4) MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1)",
  "CHARACTER MPI_ARGV_NULL(1), MPI_ARGVS_NULL(1,1)",
  "COMMON /RANKSIM_MARKERS/ MPI_BOTTOM, MPI_IN_PLACE, MPI_UNWEIGHTED",
  "COMMON /RANKSIM_MARKERS/ MPI_WEIGHTS_EMPTY, MPI_ERRCODES_IGNORE",
  "COMMON /RANKSIM_NO_ARGUMENTS/ MPI_ARGV_NULL, MPI_ARGVS_NULL",
  ...Object.values(POINTERS)
    .flatMap(Object.keys)
    .flatMap((name) => (name.includes("_FN") ? `EXTERNAL MPI_${name}` : [])),
];

/** What mpif.h and `use mpi` have alike. */
const AS_INTEGERS = [
  ...ALL_HANDLES.flatMap(({ name, value }) => constant(name, value)),
  "INTEGER(4) MPI_STATUS_IGNORE(MPI_STATUS_SIZE)",
  "INTEGER(4) MPI_STATUSES_IGNORE(MPI_STATUS_SIZE,1)",
  "COMMON /RANKSIM_STATUSES/ MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE",
];

const resultOf = ({ returns }: Prototype) =>
  returns === "int" ? undefined : returns === "double" ? "DOUBLE PRECISION" : `INTEGER(KIND=${KINDS[returns]})`;

const fortranCalls = (calls: readonly Prototype[]) => calls.flatMap((call) => inFortran(call) ?? []);

/** Its statements lie between columns 7 and 72, so that it is valid in fixed form and in free form. */
export function fortranHeader(calls: readonly Prototype[]): string {
  const functions = fortranCalls(calls)
    .filter(resultOf)
    .flatMap((call) =>
      [call.name, `P${call.name}`].flatMap((name) => [`${resultOf(call)} ${name}`, `EXTERNAL ${name}`]),
    );
  return ["! ranksim's mpif.h", ...NUMBERS, ...MARKERS, ...AS_INTEGERS, ...functions]
    .map((line) => (line.startsWith("!") ? `${line}\n` : `      ${line}\n`))
    .join("");
}

const ofAnyType = (name: string) => [
  `!GCC$ ATTRIBUTES NO_ARG_CHECK :: ${name}`,
  `!DIR$ IGNORE_TKR ${name}`,
  `type(*) :: ${name}(*)`,
];

/** No argument has an intent, which would let the compiler assume too much of a buffer that is still in use. */
function declarationOf(text: string, keyword: string, module: Module): string[] {
  const { type, name, stars } = parseParameter(text);
  const isModern = module === "mpi_f08";
  const isArray = text.includes("[") || /^statuses$|weights$/.test(name);
  const declared = (kind: string, shape = isArray ? "(*)" : "") => [`${kind} :: ${keyword}${shape}`];
  if (type.endsWith("_function")) return declared("external");
  if (type === "char") return declared("character(len=*)", ["", "(*)", "(1,*)"][stars - 1]);
  if (type === "void" && name === "state") return declared("integer(MPI_ADDRESS_KIND)");
  if (type === "void") return stars === 2 && isModern ? declared("type(c_ptr)") : ofAnyType(keyword);
  if (isModern && (type in HANDLES || type === "MPI_Status")) return declared(`type(${type})`);
  if (type === "MPI_Status") return declared("integer", isArray ? "(MPI_STATUS_SIZE,*)" : "(MPI_STATUS_SIZE)");
  if (type in KINDS) return declared(`integer(${KINDS[type]})`);
  return name === "ranges" ? declared("integer", "(3,*)") : declared(LOGICALS.test(name) ? "logical" : "integer");
}

function procedure(name: string, keywords: readonly string[], lines: readonly string[], result?: string): string[] {
  const kind = result ? "function" : "subroutine";
  const head = `${kind} ${name}(${keywords.join(", &\n")})`;
  return [head, "import", ...lines, ...(result ? [`${result} :: ${name}`] : []), `end ${kind}`];
}

function interfaceOf(call: Prototype, module: Module): string[] {
  const isModern = module === "mpi_f08";
  const parameters = call.parameters.filter((text) => passingOf(call.name, text) !== "absent");
  const keywords = keywordsOf({ ...call, parameters });
  const lines = parameters.flatMap((text, i) => declarationOf(text, keywords[i], module));
  if (hasErrorArgument(call)) {
    keywords.push("ierror");
    lines.push(`integer${isModern ? ", optional" : ""} :: ierror`);
  }
  const name = isModern ? `${call.name}_f08` : call.name;
  return [
    isModern ? `interface ${call.name}` : "interface",
    ...procedure(name, keywords, lines, resultOf(call)),
    "end interface",
    `procedure(${name}) :: P${name}`,
    ...(isModern ? [`interface P${call.name}`, `procedure P${name}`, "end interface"] : []),
  ];
}

const OBJECTS = { Comm: "MPI_Comm", Type: "MPI_Datatype", Win: "MPI_Win" };

/** The abstract interfaces of mpi_f08. An operator's is apart, since it takes its buffers by value. */
const CALLBACKS = [
  ...Object.entries(OBJECTS).flatMap(([kind, type]) => [
    `MPI_${kind}_copy_attr_function(${type} old, int keyval, MPI_Aint state, MPI_Aint value, MPI_Aint copy, int flag, int ierror)`,
    `MPI_${kind}_delete_attr_function(${type} object, int keyval, MPI_Aint value, MPI_Aint state, int ierror)`,
  ]),
  ...["Comm", "Win", "File"].map((kind) => `MPI_${kind}_errhandler_function(MPI_${kind} object, int code)`),
  "MPI_Grequest_query_function(MPI_Aint state, MPI_Status status, int ierror)",
  "MPI_Grequest_free_function(MPI_Aint state, int ierror)",
  "MPI_Grequest_cancel_function(MPI_Aint state, int complete, int ierror)",
].flatMap((text) => {
  const callback = parsePrototype(text);
  const names = callback.parameters.map((each) => parseParameter(each).name);
  const lines = callback.parameters.flatMap((each, i) => declarationOf(each, names[i], "mpi_f08"));
  return procedure(callback.name, names, lines);
});

const OPERATOR = procedure(
  "MPI_User_function",
  ["invec", "inoutvec", "len", "datatype"],
  ["type(c_ptr), value :: invec, inoutvec", "integer :: len", "type(MPI_Datatype) :: datatype"],
);

const COMPARISONS = Object.entries({ "==": "equal", "/=": "unequal" }).flatMap(([operator, name]) => [
  `interface operator(${operator})`,
  ...Object.keys(HANDLES).flatMap((type) => [
    `elemental logical function ranksim_${name}_${type.slice("MPI_".length)}(a, b)`,
    "import",
    `type(${type}), intent(in) :: a, b`,
    "end function",
  ]),
  "end interface",
]);

const NUMERIC_KINDS = { integer: [1, 2, 4, 8], real: [4, 8], complex: [4, 8] };

const SIZEOF = Object.entries(NUMERIC_KINDS).flatMap(([type, kinds]) =>
  kinds.flatMap((kind) =>
    procedure(
      `ranksim_sizeof_${type}${kind}`,
      ["x", "size", "ierror"],
      [`${type}(${kind}) :: x(..)`, "integer :: size", "integer, optional :: ierror"],
    ),
  ),
);

const STATUSES = { f_status: "integer :: f_status(MPI_STATUS_SIZE)", f08_status: "type(MPI_Status) :: f08_status" };

const CONVERSIONS = Object.entries({ f2f08: Object.keys(STATUSES), f082f: Object.keys(STATUSES).reverse() }).flatMap(
  ([way, names]) => [
    `interface MPI_Status_${way}`,
    ...procedure(
      `ranksim_status_${way}`,
      [...names, "ierror"],
      [...Object.values(STATUSES), "integer, optional :: ierror"],
    ),
    "end interface",
  ],
);

const moduleOf = (name: string, uses: readonly string[], lines: readonly string[]) => [
  `module ${name}`,
  ...uses,
  "implicit none",
  ...lines,
  "end module",
];

/** The source of the two modules, and of a third with what they share. */
export function fortranModuleSource(calls: readonly Prototype[]): string {
  const all = fortranCalls(calls);
  const shared = [
    ...NUMBERS,
    ...MARKERS,
    ...Object.keys(HANDLES).flatMap((type) => [`type, bind(C) :: ${type}`, "integer :: MPI_VAL", "end type"]),
    "type, bind(C) :: MPI_Status",
    "integer :: MPI_SOURCE, MPI_TAG, MPI_ERROR, MPI_internal(MPI_STATUS_SIZE - 3)",
    "end type",
    ...COMPARISONS,
    ...["interface MPI_Sizeof", ...SIZEOF, "end interface"],
    ...CONVERSIONS,
    ...["interface", ...procedure("MPI_F_sync_reg", ["buf"], ofAnyType("buf")), "end interface"],
  ];
  const modern = [
    "private :: c_ptr",
    ...ALL_HANDLES.map(({ type, name, value }) => `type(${type}), parameter :: MPI_${name} = ${type}(${value})`),
    'type(MPI_Status), bind(C, name="ranksim_status_ignore") :: MPI_STATUS_IGNORE',
    'type(MPI_Status), bind(C, name="ranksim_statuses_ignore") :: MPI_STATUSES_IGNORE(1)',
    ...["abstract interface", ...OPERATOR, ...CALLBACKS, "end interface"],
    ...all.filter((call) => !isSuperseded(call)).flatMap((call) => interfaceOf(call, "mpi_f08")),
  ];
  return [
    ...moduleOf("ranksim_mpi", [], shared),
    ...moduleOf("mpi", ["use ranksim_mpi"], [...AS_INTEGERS, ...all.flatMap((call) => interfaceOf(call, "mpi"))]),
    ...moduleOf("mpi_f08", ["use ranksim_mpi", "use, intrinsic :: iso_c_binding, only: c_ptr"], modern),
    "",
  ].join("\n");
}
