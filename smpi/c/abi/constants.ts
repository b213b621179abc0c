// The values that the ABI of MPI 5.0 gives to MPI's constants. Names lack their MPI_ prefix.

type Values<Names extends readonly string[]> = { readonly [Name in Names[number]]: number };

/** `names` have consecutive values from `first` on. */
export function from<const Names extends readonly string[]>(first: number, ...names: Names): Values<Names> {
  return Object.fromEntries(names.map((name, i) => [name, first + i])) as Values<Names>;
}

export const ERRORS = {
  ...from(0, "SUCCESS", "ERR_BUFFER", "ERR_COUNT", "ERR_TYPE", "ERR_TAG", "ERR_COMM", "ERR_RANK", "ERR_REQUEST"),
  ...from(8, "ERR_ROOT", "ERR_GROUP", "ERR_OP", "ERR_TOPOLOGY", "ERR_DIMS", "ERR_ARG", "ERR_UNKNOWN", "ERR_TRUNCATE"),
  ...from(16, "ERR_OTHER", "ERR_INTERN", "ERR_PENDING", "ERR_IN_STATUS", "ERR_ACCESS", "ERR_AMODE", "ERR_ASSERT"),
  ...from(23, "ERR_BAD_FILE", "ERR_BASE", "ERR_CONVERSION", "ERR_DISP", "ERR_DUP_DATAREP", "ERR_FILE_EXISTS"),
  ...from(29, "ERR_FILE_IN_USE", "ERR_FILE", "ERR_INFO_KEY", "ERR_INFO_NOKEY", "ERR_INFO_VALUE", "ERR_INFO", "ERR_IO"),
  ...from(36, "ERR_KEYVAL", "ERR_LOCKTYPE", "ERR_NAME", "ERR_NO_MEM", "ERR_NOT_SAME", "ERR_NO_SPACE"),
  ...from(42, "ERR_NO_SUCH_FILE", "ERR_PORT", "ERR_QUOTA", "ERR_READ_ONLY", "ERR_RMA_ATTACH", "ERR_RMA_CONFLICT"),
  ...from(48, "ERR_RMA_RANGE", "ERR_RMA_SHARED", "ERR_RMA_SYNC", "ERR_SERVICE", "ERR_SIZE", "ERR_SPAWN"),
  ...from(54, "ERR_UNSUPPORTED_DATAREP", "ERR_UNSUPPORTED_OPERATION", "ERR_WIN", "ERR_RMA_FLAVOR"),
  ...from(58, "ERR_PROC_ABORTED", "ERR_VALUE_TOO_LARGE", "ERR_SESSION", "ERR_ERRHANDLER", "ERR_ABI"),
};

export type ErrorClass = keyof typeof ERRORS;

/** The return codes of the tools interface. Each is an error class too. */
export const TOOL_ERRORS = {
  ...from(1001, "T_ERR_CANNOT_INIT", "T_ERR_NOT_ACCESSIBLE", "T_ERR_NOT_INITIALIZED", "T_ERR_NOT_SUPPORTED"),
  ...from(1005, "T_ERR_MEMORY", "T_ERR_INVALID", "T_ERR_INVALID_INDEX", "T_ERR_INVALID_ITEM", "T_ERR_INVALID_SESSION"),
  ...from(1010, "T_ERR_INVALID_HANDLE", "T_ERR_INVALID_NAME", "T_ERR_OUT_OF_HANDLES", "T_ERR_OUT_OF_SESSIONS"),
  ...from(1014, "T_ERR_CVAR_SET_NOT_NOW", "T_ERR_CVAR_SET_NEVER", "T_ERR_PVAR_NO_WRITE", "T_ERR_PVAR_NO_STARTSTOP"),
  T_ERR_PVAR_NO_ATOMIC: 1018,
};

const TOOL_INTEGERS = {
  ...TOOL_ERRORS,
  ...{ T_VERBOSITY_USER_BASIC: 0x09, T_VERBOSITY_USER_DETAIL: 0x0a, T_VERBOSITY_USER_ALL: 0x0c },
  ...{ T_VERBOSITY_TUNER_BASIC: 0x11, T_VERBOSITY_TUNER_DETAIL: 0x12, T_VERBOSITY_TUNER_ALL: 0x14 },
  ...{ T_VERBOSITY_MPIDEV_BASIC: 0x21, T_VERBOSITY_MPIDEV_DETAIL: 0x22, T_VERBOSITY_MPIDEV_ALL: 0x24 },
  ...from(1, "T_BIND_NO_OBJECT", "T_BIND_MPI_COMM", "T_BIND_MPI_DATATYPE", "T_BIND_MPI_ERRHANDLER", "T_BIND_MPI_FILE"),
  ...from(6, "T_BIND_MPI_GROUP", "T_BIND_MPI_OP", "T_BIND_MPI_REQUEST", "T_BIND_MPI_WIN", "T_BIND_MPI_MESSAGE"),
  T_BIND_MPI_INFO: 11,
  ...from(1, "T_SCOPE_CONSTANT", "T_SCOPE_READONLY", "T_SCOPE_LOCAL", "T_SCOPE_GROUP", "T_SCOPE_GROUP_EQ"),
  ...from(6, "T_SCOPE_ALL", "T_SCOPE_ALL_EQ"),
  ...from(1, "T_PVAR_CLASS_STATE", "T_PVAR_CLASS_LEVEL", "T_PVAR_CLASS_SIZE", "T_PVAR_CLASS_PERCENTAGE"),
  ...from(5, "T_PVAR_CLASS_HIGHWATERMARK", "T_PVAR_CLASS_LOWWATERMARK", "T_PVAR_CLASS_COUNTER"),
  ...from(8, "T_PVAR_CLASS_AGGREGATE", "T_PVAR_CLASS_TIMER", "T_PVAR_CLASS_GENERIC"),
};

export const INTEGERS = {
  ...ERRORS,
  ...TOOL_INTEGERS,
  ERR_LASTCODE: 0x3fff,
  // The calls are those of MPI 3.1. Programs test this version before they use later ones.
  ...{ VERSION: 3, SUBVERSION: 1, ABI_VERSION: 1, ABI_SUBVERSION: 0 },
  ...{ ANY_SOURCE: -1, ANY_TAG: -2, PROC_NULL: -3, ROOT: -4, UNDEFINED: -32766 },
  ...{ MAX_DATAREP_STRING: 128, MAX_ERROR_STRING: 512, MAX_INFO_KEY: 256, MAX_INFO_VAL: 1024, MAX_OBJECT_NAME: 128 },
  ...{ MAX_LIBRARY_VERSION_STRING: 8192, MAX_PORT_NAME: 1024, MAX_PROCESSOR_NAME: 256, BSEND_OVERHEAD: 512 },
  ...{ F_STATUS_SIZE: 8, F_SOURCE: 0, F_TAG: 1, F_ERROR: 2 },
  ...{ MODE_APPEND: 1, MODE_CREATE: 2, MODE_DELETE_ON_CLOSE: 4, MODE_EXCL: 8, MODE_RDONLY: 16, MODE_RDWR: 32 },
  ...{ MODE_SEQUENTIAL: 64, MODE_UNIQUE_OPEN: 128, MODE_WRONLY: 256 },
  ...{ MODE_NOCHECK: 1024, MODE_NOPRECEDE: 2048, MODE_NOPUT: 4096, MODE_NOSTORE: 8192, MODE_NOSUCCEED: 16384 },
  ...{ THREAD_SINGLE: 0, THREAD_FUNNELED: 1024, THREAD_SERIALIZED: 2048, THREAD_MULTIPLE: 4096 },
  ...{ ORDER_C: 12, ORDER_FORTRAN: 15, KEYVAL_INVALID: 0 },
  ...from(16, "DISTRIBUTE_NONE", "DISTRIBUTE_BLOCK", "DISTRIBUTE_CYCLIC", "DISTRIBUTE_DFLT_DARG"),
  ...from(101, "COMBINER_NAMED", "COMBINER_DUP", "COMBINER_CONTIGUOUS", "COMBINER_VECTOR", "COMBINER_HVECTOR"),
  ...from(106, "COMBINER_INDEXED", "COMBINER_HINDEXED", "COMBINER_INDEXED_BLOCK", "COMBINER_HINDEXED_BLOCK"),
  ...from(110, "COMBINER_STRUCT", "COMBINER_SUBARRAY", "COMBINER_DARRAY", "COMBINER_F90_REAL"),
  ...from(114, "COMBINER_F90_COMPLEX", "COMBINER_F90_INTEGER", "COMBINER_RESIZED"),
  // Removed in MPI 3.0, and so without a value in the ABI.
  ...from(151, "COMBINER_HVECTOR_INTEGER", "COMBINER_HINDEXED_INTEGER", "COMBINER_STRUCT_INTEGER"),
  ...from(192, "TYPECLASS_INTEGER", "TYPECLASS_REAL", "TYPECLASS_COMPLEX"),
  ...from(201, "IDENT", "CONGRUENT", "SIMILAR", "UNEQUAL"),
  ...from(211, "CART", "GRAPH", "DIST_GRAPH"),
  COMM_TYPE_SHARED: 221,
  ...from(301, "LOCK_EXCLUSIVE", "LOCK_SHARED"),
  ...from(311, "WIN_FLAVOR_CREATE", "WIN_FLAVOR_ALLOCATE", "WIN_FLAVOR_DYNAMIC", "WIN_FLAVOR_SHARED"),
  ...from(321, "WIN_UNIFIED", "WIN_SEPARATE"),
  ...from(401, "SEEK_CUR", "SEEK_END", "SEEK_SET"),
  ...from(501, "TAG_UB", "IO", "HOST", "WTIME_IS_GLOBAL", "APPNUM", "LASTUSEDCODE", "UNIVERSE_SIZE"),
  ...from(601, "WIN_BASE", "WIN_DISP_UNIT", "WIN_SIZE", "WIN_CREATE_FLAVOR", "WIN_MODEL"),
};

export const OPERATORS = {
  ...from(0x21, "SUM", "MIN", "MAX", "PROD"),
  ...from(0x28, "BAND", "BOR", "BXOR"),
  ...from(0x30, "LAND", "LOR", "LXOR"),
  ...from(0x38, "MINLOC", "MAXLOC"),
  ...from(0x3c, "REPLACE", "NO_OP"),
};

export const DATATYPES = {
  ...from(0x201, "AINT", "COUNT", "OFFSET"),
  ...from(0x207, "PACKED", "SHORT", "INT", "LONG", "LONG_LONG_INT", "UNSIGNED_SHORT", "UNSIGNED", "UNSIGNED_LONG"),
  ...from(0x20f, "UNSIGNED_LONG_LONG", "FLOAT"),
  ...from(0x212, "C_FLOAT_COMPLEX", "CXX_FLOAT_COMPLEX", "DOUBLE"),
  ...from(0x216, "C_DOUBLE_COMPLEX", "CXX_DOUBLE_COMPLEX", "LOGICAL", "INTEGER", "REAL", "COMPLEX"),
  ...from(0x21c, "DOUBLE_PRECISION", "DOUBLE_COMPLEX", "CHARACTER"),
  ...{ LONG_DOUBLE: 0x220, C_LONG_DOUBLE_COMPLEX: 0x224, CXX_LONG_DOUBLE_COMPLEX: 0x225 },
  ...from(0x228, "FLOAT_INT", "DOUBLE_INT", "LONG_INT", "2INT", "SHORT_INT", "LONG_DOUBLE_INT"),
  ...from(0x230, "2REAL", "2DOUBLE_PRECISION", "2INTEGER"),
  ...{ C_BOOL: 0x238, CXX_BOOL: 0x239, WCHAR: 0x23c, INT8_T: 0x240, UINT8_T: 0x241 },
  ...from(0x243, "CHAR", "SIGNED_CHAR", "UNSIGNED_CHAR"),
  ...from(0x247, "BYTE", "INT16_T", "UINT16_T"),
  ...{ INT32_T: 0x250, UINT32_T: 0x251, INT64_T: 0x258, UINT64_T: 0x259 },
  ...{ INTEGER1: 0x2c1, INTEGER2: 0x2c9, INTEGER4: 0x2d1, REAL4: 0x2d2, INTEGER8: 0x2d9, REAL8: 0x2da },
  ...{ COMPLEX8: 0x2db, REAL16: 0x2e2, COMPLEX16: 0x2e3, COMPLEX32: 0x2eb },
  // Removed in MPI 3.0. They take two numbers that the ABI leaves free.
  ...from(0x205, "LB", "UB"),
};

/** Optional types that ranksim lacks. As in MPICH they are the null handle, which is how programs test for them. */
export const ABSENT_DATATYPES = "INTEGER16 REAL2 COMPLEX4 LOGICAL1 LOGICAL2 LOGICAL4 LOGICAL8 LOGICAL16".split(" ");

/** The ABI keeps the numbers below for predefined handles. */
export const FIRST_HANDLE = 0x1000;

/** By C type. */
export const HANDLES = {
  MPI_Op: { OP_NULL: 0x20, ...OPERATORS },
  MPI_Comm: from(0x100, "COMM_NULL", "COMM_WORLD", "COMM_SELF"),
  MPI_Group: from(0x108, "GROUP_NULL", "GROUP_EMPTY"),
  MPI_Win: { WIN_NULL: 0x110 },
  MPI_File: { FILE_NULL: 0x118 },
  MPI_Message: from(0x128, "MESSAGE_NULL", "MESSAGE_NO_PROC"),
  MPI_Info: from(0x130, "INFO_NULL", "INFO_ENV"),
  MPI_Errhandler: from(0x140, "ERRHANDLER_NULL", "ERRORS_ARE_FATAL", "ERRORS_ABORT", "ERRORS_RETURN"),
  MPI_Request: { REQUEST_NULL: 0x180 },
  MPI_Datatype: {
    DATATYPE_NULL: 0x200,
    ...DATATYPES,
    LONG_LONG: DATATYPES.LONG_LONG_INT,
    C_COMPLEX: DATATYPES.C_FLOAT_COMPLEX,
  },
};

/** By C type. Unlike the other handles, those of the tools interface have no form in Fortran. */
export const TOOL_HANDLES = {
  MPI_T_enum: { T_ENUM_NULL: 0 },
  MPI_T_cvar_handle: { T_CVAR_HANDLE_NULL: 0 },
  MPI_T_pvar_handle: { T_PVAR_HANDLE_NULL: 0, T_PVAR_ALL_HANDLES: 1 },
  MPI_T_pvar_session: { T_PVAR_SESSION_NULL: 0 },
};

/** By C type. */
export const POINTERS = {
  "void *": { BOTTOM: 0, IN_PLACE: 1 },
  "char **": { ARGV_NULL: 0 },
  "char ***": { ARGVS_NULL: 0 },
  "int *": { ERRCODES_IGNORE: 0, UNWEIGHTED: 10, WEIGHTS_EMPTY: 11 },
  "MPI_Status *": { STATUS_IGNORE: 0, STATUSES_IGNORE: 0 },
  "MPI_Fint *": { F_STATUS_IGNORE: 0, F_STATUSES_IGNORE: 0 },
  "MPI_Comm_copy_attr_function *": { NULL_COPY_FN: 0, DUP_FN: 1, COMM_NULL_COPY_FN: 0, COMM_DUP_FN: 1 },
  "MPI_Comm_delete_attr_function *": { NULL_DELETE_FN: 0, COMM_NULL_DELETE_FN: 0 },
  "MPI_Type_copy_attr_function *": { TYPE_NULL_COPY_FN: 0, TYPE_DUP_FN: 1 },
  "MPI_Type_delete_attr_function *": { TYPE_NULL_DELETE_FN: 0 },
  "MPI_Win_copy_attr_function *": { WIN_NULL_COPY_FN: 0, WIN_DUP_FN: 1 },
  "MPI_Win_delete_attr_function *": { WIN_NULL_DELETE_FN: 0 },
  "MPI_Datarep_conversion_function *": { CONVERSION_FN_NULL: 0 },
  MPI_Offset: { DISPLACEMENT_CURRENT: -1 },
};

type Merged<Union> = (Union extends unknown ? (each: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;
type Flat<Groups> = Merged<Groups[keyof Groups]>;

export const MPI: typeof INTEGERS & Flat<typeof HANDLES> & Flat<typeof POINTERS> = Object.assign(
  {},
  INTEGERS,
  ...Object.values(HANDLES),
  ...Object.values(POINTERS),
);
