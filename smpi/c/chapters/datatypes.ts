import {
  type Buffer,
  CONSTRUCTORS,
  type Datatype,
  Fields,
  pack,
  STRUCT_FIELDS,
  structOf,
  unpack,
} from "../../calls/datatypes.ts";
import { MPI } from "../abi/constants.ts";
import { check, counted, MpiError } from "../abi/errors.ts";
import { alias, anyTime, type Binding, local, timed } from "../binding.ts";
import type { Constants } from "../dialects/dialect.ts";
import type { Pointer } from "../guest/memory.ts";
import type { Arguments } from "../marshalling.ts";
import type { HandlePointer } from "../objects/handles.ts";
import type { Process } from "../objects/process.ts";
import type { StatusPointer } from "../objects/statuses.ts";
import { bufferOf, bytesIn, type CType, committed, elementsIn, type TypeContents } from "../objects/types.ts";
import { attributeCalls, copyAttributes, deleteAttributes } from "./attributes.ts";
import { EXTERNAL32_CALLS } from "./external32.ts";

const ENDING = "MPI_Datatype oldtype, MPI_Datatype *newtype";

// These stay in the program's own dialect, in which MPI_Type_get_contents must give them back.
const orderOf = (mpi: Constants, order: number) =>
  ({ [mpi.ORDER_C]: "c", [mpi.ORDER_FORTRAN]: "fortran" })[order] ?? order;
const distributionOf = (mpi: Constants, how: number) =>
  ({ [mpi.DISTRIBUTE_BLOCK]: "block", [mpi.DISTRIBUTE_CYCLIC]: "cyclic", [mpi.DISTRIBUTE_NONE]: "none" })[how] ?? how;

/** The fields of the core's constructor, and the same arguments as MPI_Type_get_contents lists them. */
type Recipe = [fields: object, integers: number[], addresses?: number[]];

/** Block lengths are counts too, which MPI has a class of error for. */
function checkLengths({ blockLength, blockLengths = [] }: { blockLength?: number; blockLengths?: number[] }): void {
  for (const length of blockLength === undefined ? blockLengths : [blockLength])
    check(length >= 0, "ERR_COUNT", `a block's length is ${length}`);
}

const derived = (type: Datatype, contents: TypeContents): Omit<CType, "handle"> => ({
  type,
  contents,
  isCommitted: false,
});

/** A constructor. The old and the new type follow its `parameters`. */
function deriving<List extends string>(
  names: string | readonly string[],
  parameters: List,
  kind: keyof typeof CONSTRUCTORS,
  combiner: number,
  read: (...args: [...Arguments<List>, Constants]) => Recipe,
): Binding[] {
  const [name, ...older] = [names].flat();
  const prototype: string = `${name}(${parameters}, ${ENDING})`;
  const binding = local(prototype, (p, ...args) => {
    const [old, newtype] = args.splice(-2) as [CType, HandlePointer<CType>];
    const [fields, integers, addresses = []] = read(...(args as Arguments<List>), p.dialect.constants);
    checkLengths(fields);
    const type = CONSTRUCTORS[kind].build(old.type, new Fields(kind, CONSTRUCTORS[kind].fields, fields));
    newtype.create(derived(type, { combiner, integers, addresses, types: [old] }));
  });
  return alias(binding, ...older);
}

/** An empty block may have any displacement, even one that is too large to be exact here. */
const blocksOf = (blockLengths: number[], displacements: number[]) => ({
  blockLengths,
  displacements: displacements.map((place, i) => (blockLengths[i] === 0 && !Number.isSafeInteger(place) ? 0 : place)),
});

/** Reads arrays that have an entry for each of `ndims` dimensions. */
function byDimension(ndims: number, ...arrays: Pointer[]): number[][] {
  check(ndims > 0, "ERR_DIMS", `an array cannot have ${ndims} dimensions`);
  return arrays.map((array) => array.read(ndims));
}

const CONSTRUCTING: readonly Binding[] = [
  deriving("MPI_Type_contiguous", "int count", "contiguous", MPI.COMBINER_CONTIGUOUS, (count) => [
    { count: counted(count) },
    [count],
  ]),
  deriving(
    "MPI_Type_vector",
    "int count, int length, int stride",
    "vector",
    MPI.COMBINER_VECTOR,
    (count, blockLength, stride) => [{ count: counted(count), blockLength, stride }, [count, blockLength, stride]],
  ),
  deriving(
    ["MPI_Type_create_hvector", "MPI_Type_hvector"],
    "int count, int length, MPI_Aint stride",
    "hvector",
    MPI.COMBINER_HVECTOR,
    (count, blockLength, stride) => [{ count: counted(count), blockLength, stride }, [count, blockLength], [stride]],
  ),
  deriving(
    "MPI_Type_indexed",
    "int count, const int lengths[], const int displacements[]",
    "indexed",
    MPI.COMBINER_INDEXED,
    (count, a, b) => {
      const [blockLengths, displacements] = [a, b].map((array) => array.read(counted(count)));
      return [{ blockLengths, displacements }, [count, ...blockLengths, ...displacements]];
    },
  ),
  deriving(
    ["MPI_Type_create_hindexed", "MPI_Type_hindexed"],
    "int count, const int lengths[], const MPI_Aint displacements[]",
    "hindexed",
    MPI.COMBINER_HINDEXED,
    (count, a, b) => {
      const [blockLengths, displacements] = [a, b].map((array) => array.read(counted(count)));
      return [blocksOf(blockLengths, displacements), [count, ...blockLengths], displacements];
    },
  ),
  deriving(
    "MPI_Type_create_indexed_block",
    "int count, int length, const int displacements[]",
    "indexedBlock",
    MPI.COMBINER_INDEXED_BLOCK,
    (count, blockLength, array) => {
      const displacements = array.read(counted(count));
      return [{ blockLength, displacements }, [count, blockLength, ...displacements]];
    },
  ),
  deriving(
    "MPI_Type_create_hindexed_block",
    "int count, int length, const MPI_Aint displacements[]",
    "hindexedBlock",
    MPI.COMBINER_HINDEXED_BLOCK,
    (count, blockLength, array) => {
      const displacements = array.read(counted(count));
      return [{ blockLength, displacements }, [count, blockLength], displacements];
    },
  ),
  deriving(
    "MPI_Type_create_subarray",
    "int ndims, const int sizes[], const int subsizes[], const int starts[], int order",
    "subarray",
    MPI.COMBINER_SUBARRAY,
    (ndims, a, b, c, order, mpi) => {
      const [sizes, subsizes, starts] = byDimension(ndims, a, b, c);
      const fields = { sizes, subsizes, starts, order: orderOf(mpi, order) };
      return [fields, [ndims, ...sizes, ...subsizes, ...starts, order]];
    },
  ),
  deriving(
    "MPI_Type_create_darray",
    "int size, int rank, int ndims, const int gsizes[], const int distribs[], const int dargs[], const int psizes[], int order",
    "darray",
    MPI.COMBINER_DARRAY,
    (size, rank, ndims, a, b, c, d, order, mpi) => {
      const [gsizes, distribs, dargs, psizes] = byDimension(ndims, a, b, c, d);
      const named = {
        distribs: distribs.map((each) => distributionOf(mpi, each)),
        dargs: dargs.map((each, i) =>
          each === mpi.DISTRIBUTE_DFLT_DARG || distribs[i] === mpi.DISTRIBUTE_NONE ? "default" : each,
        ),
        order: orderOf(mpi, order),
      };
      return [
        { size, rank, gsizes, psizes, ...named },
        [size, rank, ndims, ...gsizes, ...distribs, ...dargs, ...psizes, order],
      ];
    },
  ),
  alias(
    local(
      "MPI_Type_create_struct(int count, const int lengths[], const MPI_Aint displacements[], const MPI_Datatype types[], MPI_Datatype *newtype)",
      (p, count, a, b, c, newtype) => {
        const [blockLengths, displacements, handles] = [a, b, c].map((array) => array.read(counted(count)));
        checkLengths({ blockLengths });
        const types = handles.map((handle) => p.objects.types.get(handle));
        const fields = new Fields("struct", STRUCT_FIELDS, { ...blocksOf(blockLengths, displacements), types });
        const type = structOf(fields, (_, each) => (each as CType).type);
        const integers = [count, ...blockLengths];
        newtype.create(derived(type, { combiner: MPI.COMBINER_STRUCT, integers, addresses: displacements, types }));
      },
    ),
    "MPI_Type_struct",
  ),
  local(
    "MPI_Type_create_resized(MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent, MPI_Datatype *newtype)",
    (_, old, lb, extent, newtype) => {
      const { fields, build } = CONSTRUCTORS.resized;
      const contents = { combiner: MPI.COMBINER_RESIZED, integers: [], addresses: [lb, extent], types: [old] };
      newtype.create(derived(build(old.type, new Fields("resized", fields, { lb, extent })), contents));
    },
  ),
  local(`MPI_Type_dup(${ENDING})`, function* (p, old, newtype) {
    const copy = derived(old.type, { combiner: MPI.COMBINER_DUP, integers: [], addresses: [], types: [old] });
    newtype.set(MPI.DATATYPE_NULL);
    newtype.create({ ...copy, attributes: yield* copyAttributes(p, old), isCommitted: old.isCommitted });
  }),
].flat();

/** A call that tells figures of a type, each through a pointer to `cType`. */
function measuring(name: string, cType: string, figures: Record<string, (type: Datatype) => number>): Binding {
  const outputs = Object.keys(figures).map((figure) => `${cType} *${figure}`);
  const prototype: string = `${name}(MPI_Datatype type, ${outputs.join(", ")})`;
  return local(prototype, (_, ...args) => {
    const [{ type }, ...pointers] = args as [CType, ...Pointer[]];
    for (const [i, figure] of Object.values(figures).entries()) pointers[i].setCount(figure(type));
  });
}

const SIZE = { size: (type: Datatype) => type.size };
const BOUNDS = { lb: (type: Datatype) => type.lb, extent: (type: Datatype) => type.extent };
const TRUE_BOUNDS = { lb: (type: Datatype) => type.trueLb, extent: (type: Datatype) => type.trueExtent };

function getElements(_: Process, status: StatusPointer, { type }: CType, count: Pointer): void {
  count.setCount(elementsIn(type, status.get().bytes));
}

function setElements(_: Process, status: StatusPointer, { type }: CType, count: number): void {
  status.set({ ...status.get(), bytes: bytesIn(type, counted(count)) || 0 });
}

function flatBuffer(p: Process, address: number, size: number, position: Pointer): [flat: Buffer, position: number] {
  const at = position.get();
  check(at >= 0 && size >= 0, "ERR_ARG", `the position is ${at} and the size ${size}`);
  return [bufferOf(p.guest, address, size, p.objects.types.get(MPI.PACKED)), at];
}

function envelope(_: Process, { contents }: CType, ...[integers, addresses, types, combiner]: Pointer[]): void {
  integers.set(contents?.integers.length ?? 0);
  addresses.set(contents?.addresses.length ?? 0);
  types.set(contents?.types.length ?? 0);
  combiner.set(contents?.combiner ?? MPI.COMBINER_NAMED);
}

/** Fills the arrays of integers, addresses and types, which have `room` for so many each. */
function listContents(p: Process, { contents }: CType, room: readonly number[], arrays: readonly Pointer[]): void {
  check(contents, "ERR_TYPE", "a predefined type has no contents");
  const { integers, addresses, types } = contents;
  const fits = [integers, addresses, types].every(({ length }, i) => length <= room[i]);
  check(fits, "ERR_ARG", "the arrays are too short");
  const areInts = integers.every((value) => (value | 0) === value);
  check(areInts, "ERR_VALUE_TOO_LARGE", "the type was made with a count that no int holds");
  const handles = types.map(
    (each) => (each.contents ? p.objects.types.create({ ...each, attributes: undefined }) : each).handle,
  );
  for (const [i, values] of [integers, addresses, handles].entries()) arrays[i].write(values);
}

const SIZED: Readonly<Record<number, Record<number, number>>> = {
  [MPI.TYPECLASS_INTEGER]: { 1: MPI.INTEGER1, 2: MPI.INTEGER2, 4: MPI.INTEGER4, 8: MPI.INTEGER8 },
  [MPI.TYPECLASS_REAL]: { 4: MPI.REAL4, 8: MPI.REAL8, 16: MPI.REAL16 },
  [MPI.TYPECLASS_COMPLEX]: { 8: MPI.COMPLEX8, 16: MPI.COMPLEX16, 32: MPI.COMPLEX32 },
};

/** The decimal digits and the range of exponents of each of gfortran's kinds, and its real and its complex type. */
const REAL_KINDS = [
  [6, 37, MPI.REAL4, MPI.COMPLEX8],
  [15, 307, MPI.REAL8, MPI.COMPLEX16],
  [18, 4931, MPI.LONG_DOUBLE, MPI.C_LONG_DOUBLE_COMPLEX],
  [33, 4931, MPI.REAL16, MPI.COMPLEX32],
];
/** The decimal digits of each kind of integer, and its type. */
const INTEGER_KINDS = [
  [2, MPI.INTEGER1],
  [4, MPI.INTEGER2],
  [9, MPI.INTEGER4],
  [18, MPI.INTEGER8],
];

/** The type of the first of `kinds` that has what is wanted. MPI_UNDEFINED, being negative, asks for nothing. */
function ofKind(p: Process, kinds: number[][], column: number, combiner: number, ...wanted: number[]) {
  const kind = kinds.find((limits) => wanted.every((each, i) => each <= limits[i]));
  const isAsked = wanted.some((each) => each !== MPI.UNDEFINED);
  check(kind && isAsked, "ERR_ARG", "no kind has this precision and range");
  const contents = { combiner, integers: wanted, addresses: [], types: [] };
  return { type: p.objects.types.get(kind[column]).type, contents, isCommitted: true };
}

export const DATATYPE_CALLS: readonly Binding[] = [
  ...CONSTRUCTING,
  local("MPI_Type_commit(MPI_Datatype *type)", (_, type) => {
    type.object().isCommitted = true;
  }),
  local("MPI_Type_free(MPI_Datatype *type)", function* (p, type) {
    yield* deleteAttributes(p, type.own());
    type.remove();
  }),
  measuring("MPI_Type_size", "int", SIZE),
  measuring("MPI_Type_size_x", "MPI_Count", SIZE),
  measuring("MPI_Type_get_extent", "MPI_Aint", BOUNDS),
  measuring("MPI_Type_get_extent_x", "MPI_Count", BOUNDS),
  measuring("MPI_Type_get_true_extent", "MPI_Aint", TRUE_BOUNDS),
  measuring("MPI_Type_get_true_extent_x", "MPI_Count", TRUE_BOUNDS),
  measuring("MPI_Type_extent", "MPI_Aint", { extent: BOUNDS.extent }),
  measuring("MPI_Type_lb", "MPI_Aint", { lb: BOUNDS.lb }),
  measuring("MPI_Type_ub", "MPI_Aint", { ub: ({ lb, extent }) => lb + extent }),
  local("MPI_Type_get_envelope(MPI_Datatype type, int *integers, int *addresses, int *types, int *combiner)", envelope),
  local(
    "MPI_Type_get_contents(MPI_Datatype type, int max_integers, int max_addresses, int max_types, int integers[], MPI_Aint addresses[], MPI_Datatype types[])",
    (p, type, a, b, c, ...arrays) => listContents(p, type, [a, b, c], arrays),
  ),
  // Even a type that was made with large counts lists them among its integers and addresses.
  local(
    "MPI_Type_get_envelope_c(MPI_Datatype type, MPI_Count *integers, MPI_Count *addresses, MPI_Count *large, MPI_Count *types, int *combiner)",
    (p, type, integers, addresses, large, types, combiner) => {
      large.set(0);
      envelope(p, type, integers, addresses, types, combiner);
    },
  ),
  local(
    "MPI_Type_get_contents_c(MPI_Datatype type, MPI_Count max_integers, MPI_Count max_addresses, MPI_Count max_large, MPI_Count max_types, int integers[], MPI_Aint addresses[], MPI_Count large[], MPI_Datatype types[])",
    (p, type, a, b, _, c, integers, addresses, _large, types) =>
      listContents(p, type, [a, b, c], [integers, addresses, types]),
  ),
  local("MPI_Type_match_size(int typeclass, int size, MPI_Datatype *type)", (_, typeclass, size, out) => {
    const handle = SIZED[typeclass]?.[size];
    if (handle === undefined) throw new MpiError("ERR_ARG", `no type of class ${typeclass} has ${size} bytes`);
    out.set(handle);
  }),
  local("MPI_Type_create_f90_integer(int r, MPI_Datatype *newtype)", (p, range, newtype) =>
    newtype.create(ofKind(p, INTEGER_KINDS, 1, MPI.COMBINER_F90_INTEGER, range)),
  ),
  local("MPI_Type_create_f90_real(int p, int r, MPI_Datatype *newtype)", (p, digits, range, newtype) =>
    newtype.create(ofKind(p, REAL_KINDS, 2, MPI.COMBINER_F90_REAL, digits, range)),
  ),
  local("MPI_Type_create_f90_complex(int p, int r, MPI_Datatype *newtype)", (p, digits, range, newtype) =>
    newtype.create(ofKind(p, REAL_KINDS, 3, MPI.COMBINER_F90_COMPLEX, digits, range)),
  ),
  ...attributeCalls({ kind: "Type", cType: "MPI_Datatype", find: (p, handle) => p.objects.types.get(handle) }),

  ...alias(
    local("MPI_Get_address(const void *location, MPI_Aint *address)", (_, location, out) => out.set(location)),
    "MPI_Address",
  ),
  anyTime(local("MPI_Aint MPI_Aint_add(MPI_Aint base, MPI_Aint displacement)", (_, a, b) => a + b)),
  anyTime(local("MPI_Aint MPI_Aint_diff(MPI_Aint first, MPI_Aint second)", (_, a, b) => a - b)),
  local("MPI_Get_elements(const MPI_Status *status, MPI_Datatype type, int *count)", getElements),
  local("MPI_Get_elements_x(const MPI_Status *status, MPI_Datatype type, MPI_Count *count)", getElements),
  local("MPI_Status_set_elements(MPI_Status *status, MPI_Datatype type, int count)", setElements),
  local("MPI_Status_set_elements_x(MPI_Status *status, MPI_Datatype type, MPI_Count count)", setElements),

  timed(
    "MPI_Pack(const void *inbuf, int count, MPI_Datatype type, void *outbuf, int size, int *position, MPI_Comm comm)",
    (p, items, flat, size, position) =>
      position.set(pack(p.rank, items.buffer(), ...flatBuffer(p, flat, size, position))),
  ),
  timed(
    "MPI_Unpack(const void *inbuf, int size, int *position, void *outbuf, int count, MPI_Datatype type, MPI_Comm comm)",
    (p, flat, size, position, items) =>
      position.set(unpack(p.rank, ...flatBuffer(p, flat, size, position), items.buffer())),
  ),
  local("MPI_Pack_size(int count, MPI_Datatype type, MPI_Comm comm, int *size)", (_, count, type, _comm, size) =>
    size.setCount(counted(count) * committed(type).type.size),
  ),
  ...EXTERNAL32_CALLS,
];
