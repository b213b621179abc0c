// The ABI of Open MPI 3, 4 and 5.
import { from, HANDLES, OPERATORS } from "../abi/constants.ts";
import { type Abi, Dialect, fortranAbi } from "./dialect.ts";

const INTEGERS = {
  ...from(0, "SUCCESS", "ERR_BUFFER", "ERR_COUNT", "ERR_TYPE", "ERR_TAG", "ERR_COMM", "ERR_RANK", "ERR_REQUEST"),
  ...from(8, "ERR_ROOT", "ERR_GROUP", "ERR_OP", "ERR_TOPOLOGY", "ERR_DIMS", "ERR_ARG", "ERR_UNKNOWN", "ERR_TRUNCATE"),
  ...from(16, "ERR_OTHER", "ERR_INTERN", "ERR_IN_STATUS", "ERR_PENDING", "ERR_ACCESS", "ERR_AMODE", "ERR_ASSERT"),
  ...from(23, "ERR_BAD_FILE", "ERR_BASE", "ERR_CONVERSION", "ERR_DISP", "ERR_DUP_DATAREP", "ERR_FILE_EXISTS"),
  ...from(29, "ERR_FILE_IN_USE", "ERR_FILE", "ERR_INFO_KEY", "ERR_INFO_NOKEY", "ERR_INFO_VALUE", "ERR_INFO", "ERR_IO"),
  ...from(36, "ERR_KEYVAL", "ERR_LOCKTYPE", "ERR_NAME", "ERR_NO_MEM", "ERR_NOT_SAME", "ERR_NO_SPACE"),
  ...from(42, "ERR_NO_SUCH_FILE", "ERR_PORT", "ERR_QUOTA", "ERR_READ_ONLY", "ERR_RMA_CONFLICT", "ERR_RMA_SYNC"),
  ...from(48, "ERR_SERVICE", "ERR_SIZE", "ERR_SPAWN", "ERR_UNSUPPORTED_DATAREP", "ERR_UNSUPPORTED_OPERATION"),
  ...from(53, "ERR_WIN"),
  ...from(68, "ERR_RMA_RANGE", "ERR_RMA_ATTACH", "ERR_RMA_FLAVOR", "ERR_RMA_SHARED"),
  ...{ ERR_PROC_ABORTED: 74, ERR_SESSION: 78, ERR_VALUE_TOO_LARGE: 79 },
  ...{ DISPLACEMENT_CURRENT: -54278278, ROOT: -4, PROC_NULL: -2, ANY_SOURCE: -1, ANY_TAG: -1, KEYVAL_INVALID: -1 },
  ...{ ERR_LASTCODE: 92 },
  ...{ MAX_INFO_KEY: 36, MAX_OBJECT_NAME: 64, MAX_DATAREP_STRING: 128, BSEND_OVERHEAD: 128, MAX_ERROR_STRING: 256 },
  ...{ MAX_INFO_VAL: 256, MAX_LIBRARY_VERSION_STRING: 256, MAX_PROCESSOR_NAME: 256, MAX_PORT_NAME: 1024 },
  ...{ MODE_CREATE: 1, MODE_RDONLY: 2, MODE_WRONLY: 4, MODE_RDWR: 8, MODE_DELETE_ON_CLOSE: 16, MODE_UNIQUE_OPEN: 32 },
  ...{ MODE_EXCL: 64, MODE_APPEND: 128, MODE_SEQUENTIAL: 256 },
  ...{ MODE_NOCHECK: 1, MODE_NOPRECEDE: 2, MODE_NOPUT: 4, MODE_NOSTORE: 8, MODE_NOSUCCEED: 16 },
  ...from(0, "THREAD_SINGLE", "THREAD_FUNNELED", "THREAD_SERIALIZED", "THREAD_MULTIPLE"),
  ...{ DISTRIBUTE_DFLT_DARG: -1, ORDER_C: 0, DISTRIBUTE_BLOCK: 0, ORDER_FORTRAN: 1, DISTRIBUTE_CYCLIC: 1 },
  ...{ DISTRIBUTE_NONE: 2 },
  ...from(0, "COMBINER_NAMED", "COMBINER_DUP", "COMBINER_CONTIGUOUS", "COMBINER_VECTOR"),
  ...from(11, "COMBINER_STRUCT", "COMBINER_SUBARRAY", "COMBINER_DARRAY", "COMBINER_F90_REAL", "COMBINER_F90_COMPLEX"),
  ...from(16, "COMBINER_F90_INTEGER", "COMBINER_RESIZED", "COMBINER_HINDEXED_BLOCK"),
  ...{ COMBINER_HVECTOR: 5, COMBINER_INDEXED: 6, COMBINER_HINDEXED: 8, COMBINER_INDEXED_BLOCK: 9 },
  ...from(1, "TYPECLASS_INTEGER", "TYPECLASS_REAL", "TYPECLASS_COMPLEX"),
  ...from(0, "IDENT", "CONGRUENT", "SIMILAR", "UNEQUAL"),
  ...{ COMM_TYPE_SHARED: 0, CART: 1, LOCK_EXCLUSIVE: 1, GRAPH: 2, LOCK_SHARED: 2, DIST_GRAPH: 3, SEEK_SET: 600 },
  ...{ SEEK_CUR: 602, SEEK_END: 604 },
  ...from(1, "WIN_FLAVOR_CREATE", "WIN_FLAVOR_ALLOCATE", "WIN_FLAVOR_DYNAMIC", "WIN_FLAVOR_SHARED"),
  ...{ WIN_UNIFIED: 0, WIN_SEPARATE: 1 },
  ...from(0, "TAG_UB", "HOST", "IO", "WTIME_IS_GLOBAL", "APPNUM", "LASTUSEDCODE", "UNIVERSE_SIZE", "WIN_BASE"),
  ...from(8, "WIN_SIZE", "WIN_DISP_UNIT", "WIN_CREATE_FLAVOR", "WIN_MODEL"),
  ...from(
    54,
    "T_ERR_MEMORY",
    "T_ERR_NOT_INITIALIZED",
    "T_ERR_CANNOT_INIT",
    "T_ERR_INVALID_INDEX",
    "T_ERR_INVALID_ITEM",
  ),
  ...from(59, "T_ERR_INVALID_HANDLE", "T_ERR_OUT_OF_HANDLES", "T_ERR_OUT_OF_SESSIONS", "T_ERR_INVALID_SESSION"),
  ...from(63, "T_ERR_CVAR_SET_NOT_NOW", "T_ERR_CVAR_SET_NEVER", "T_ERR_PVAR_NO_STARTSTOP", "T_ERR_PVAR_NO_WRITE"),
  ...{ T_ERR_PVAR_NO_ATOMIC: 67, T_ERR_INVALID: 72, T_ERR_INVALID_NAME: 73 },
};

const FORTRAN_HANDLES = {
  ...from(0, "OP_NULL", "MAX", "MIN", "SUM", "PROD", "LAND", "BAND", "LOR", "BOR", "LXOR", "BXOR", "MAXLOC", "MINLOC"),
  ...from(13, "REPLACE", "NO_OP"),
  ...from(0, "DATATYPE_NULL", "BYTE", "PACKED", "UB", "LB", "CHARACTER", "LOGICAL", "INTEGER", "INTEGER1", "INTEGER2"),
  ...from(10, "INTEGER4", "INTEGER8"),
  ...from(13, "REAL", "REAL4", "REAL8", "REAL16", "DOUBLE_PRECISION", "COMPLEX", "COMPLEX8", "COMPLEX16", "COMPLEX32"),
  ...from(22, "DOUBLE_COMPLEX", "2REAL", "2DOUBLE_PRECISION", "2INTEGER"),
  ...from(33, "WCHAR", "CHAR", "UNSIGNED_CHAR", "SIGNED_CHAR", "SHORT", "UNSIGNED_SHORT", "INT", "UNSIGNED", "LONG"),
  ...from(42, "UNSIGNED_LONG", "LONG_LONG_INT", "UNSIGNED_LONG_LONG", "FLOAT", "DOUBLE", "LONG_DOUBLE", "FLOAT_INT"),
  ...from(49, "DOUBLE_INT", "LONG_DOUBLE_INT", "LONG_INT", "2INT", "SHORT_INT", "CXX_BOOL", "CXX_FLOAT_COMPLEX"),
  ...from(56, "CXX_DOUBLE_COMPLEX", "CXX_LONG_DOUBLE_COMPLEX", "INT8_T", "UINT8_T", "INT16_T", "UINT16_T", "INT32_T"),
  ...from(63, "UINT32_T", "INT64_T", "UINT64_T", "AINT", "OFFSET", "C_BOOL", "C_FLOAT_COMPLEX", "C_DOUBLE_COMPLEX"),
  ...from(71, "C_LONG_DOUBLE_COMPLEX", "COUNT"),
  ...from(0, "COMM_WORLD", "COMM_SELF", "COMM_NULL"),
  ...from(0, "ERRHANDLER_NULL", "ERRORS_ARE_FATAL", "ERRORS_RETURN", "ERRORS_ABORT"),
  ...{ GROUP_NULL: 0, GROUP_EMPTY: 1, INFO_NULL: 0, INFO_ENV: 1, MESSAGE_NULL: 0, MESSAGE_NO_PROC: 1 },
  ...{ REQUEST_NULL: 0, WIN_NULL: 0, FILE_NULL: 0 },
};

/** The symbols that are not named after their constants. */
const IRREGULAR: Readonly<Record<string, string>> = {
  MESSAGE_NULL: "message_null",
  MESSAGE_NO_PROC: "message_no_proc",
  REQUEST_NULL: "request_null",
  CXX_FLOAT_COMPLEX: "mpi_cxx_cplex",
  CXX_DOUBLE_COMPLEX: "mpi_cxx_dblcplex",
  COMPLEX: "mpi_cplex",
  DOUBLE_PRECISION: "mpi_dblprec",
  DOUBLE_COMPLEX: "mpi_dblcplex",
  CXX_LONG_DOUBLE_COMPLEX: "mpi_cxx_ldblcplex",
  LONG_DOUBLE_INT: "mpi_longdbl_int",
  "2DOUBLE_PRECISION": "mpi_2dblprec",
  LONG_LONG: "mpi_long_long_int",
  C_COMPLEX: "mpi_c_float_complex",
};

const NAMES = Object.values(HANDLES).flatMap(Object.keys);

/** In C, a predefined handle is the address of one of these objects. */
export const HANDLE_SYMBOLS: readonly string[] = NAMES.map(
  (name) => `ompi_${IRREGULAR[name] ?? `mpi_${name in OPERATORS ? "op_" : ""}${name.toLowerCase()}`}`,
);

const status = { ints: 6, source: 0, tag: 1, error: 2, cancelled: 3, low: 4, high: 5 };
const ADDRESSES = { BOTTOM: 0, IN_PLACE: 1, STATUS_IGNORE: 0, STATUSES_IGNORE: 0, UNWEIGHTED: 2, WEIGHTS_EMPTY: 3 };

/** No object has an odd address. */
const ABI: Abi = { name: "Open MPI", constants: INTEGERS, status, handleBytes: () => 8, madeHandles: () => [1, 2] };
const FORTRAN: Abi = { ...fortranAbi(ABI, FORTRAN_HANDLES), madeHandles: () => [0, 1] };

/** The dialect of a process in which `HANDLE_SYMBOLS` have these addresses. One that it lacks is at 0. */
export function openMpi(addresses: readonly number[]): Dialect {
  const handles = NAMES.flatMap((name, i) => (addresses[i] === 0 ? [] : [[name, addresses[i]]]));
  const constants = { ...INTEGERS, ...ADDRESSES, ...Object.fromEntries(handles) };
  return new Dialect({ ...ABI, constants }, FORTRAN);
}
