// The bindings speak the standard ABI. A dialect translates the numbers of another one, on the way in and on the way out.
import { ERRORS, FIRST_HANDLE, HANDLES, INTEGERS, MPI, POINTERS, TOOL_ERRORS } from "../abi/constants.ts";

export type HandleType = keyof typeof HANDLES;
export type Constants = Readonly<Record<keyof typeof MPI, number>>;

export interface Codec {
  /** Gives the standard's value for the program's. */
  decode(theirs: number): number;
  encode(ours: number): number;
}

/** The places of the fields of an MPI_Status, counted in ints. */
export interface StatusLayout {
  readonly ints: number;
  readonly source: number;
  readonly tag: number;
  readonly error: number;
  /** The two halves of the number of bytes. */
  readonly low: number;
  readonly high: number;
  /** If this is the place of `high`, the flag is the lowest bit there. */
  readonly cancelled: number;
}

/** What the mpi.h of a library says. */
export interface Abi {
  readonly name: string;
  /** Its integers, handles and special addresses. An integer that it lacks has the standard's value. */
  readonly constants: Partial<Constants>;
  readonly status: StatusLayout;
  readonly isFortran?: boolean;
  handleBytes(type: HandleType): 4 | 8;
  /** Our handle `h` of an object that the program has made is `first + step * h` to the program. */
  madeHandles(type: HandleType): readonly [first: number, step: number];
}

type Name = keyof Constants;

const named = (pattern: RegExp) => Object.keys(INTEGERS).filter((name) => pattern.test(name)) as Name[];

/** The constants among which an argument chooses. Any other value stands for itself. */
const CHOICES = {
  rank: ["ANY_SOURCE", "PROC_NULL", "ROOT"],
  tag: ["ANY_TAG"],
  threadLevel: named(/^THREAD_/),
  comparison: ["IDENT", "CONGRUENT", "SIMILAR", "UNEQUAL"],
  topology: ["CART", "GRAPH", "DIST_GRAPH"],
  combiner: named(/^COMBINER_/),
  typeClass: named(/^TYPECLASS_/),
  splitType: ["COMM_TYPE_SHARED"],
  lockType: named(/^LOCK_/),
  whence: named(/^SEEK_/),
  flavor: named(/^WIN_FLAVOR_/),
  keyval: named(/^(KEYVAL_|TAG_UB|IO$|HOST|WTIME|APPNUM|LASTUSED|UNIVERSE|WIN_(BASE|DISP|SIZE|CREATE|MODEL))/),
  displacement: ["DISPLACEMENT_CURRENT"],
  buffer: ["BOTTOM", "IN_PLACE"],
  weights: ["UNWEIGHTED", "WEIGHTS_EMPTY"],
} satisfies Record<string, Name[]>;

const BITS = { accessMode: named(/^MODE_(?!NO)/), assertion: named(/^MODE_NO/) };

/** The kinds of number that differ between ABIs. */
export type Kind = keyof typeof CHOICES | keyof typeof BITS | HandleType | "error" | "ordinal";

/** No kind has a use for this number, so the bindings refuse it. */
const INVALID = FIRST_HANDLE - 1;
const SAME: Codec = { decode: (value) => value, encode: (value) => value };

/** Fortran counts the entries of an array from 1. */
const FROM_ONE: Codec = {
  decode: (place) => (place === MPI.UNDEFINED ? place : place - 1),
  encode: (place) => (place === MPI.UNDEFINED ? place : place + 1),
};

type Pairs = readonly (readonly [ours: number, theirs: number])[];

function tableOf(pairs: Pairs, others: Codec): Codec {
  const [toTheirs, toOurs] = [new Map(pairs), new Map(pairs.map(([ours, theirs]) => [theirs, ours]))];
  return {
    // What means nothing to the program's library must not pass for one of our constants.
    decode: (value) => toOurs.get(value) ?? (toTheirs.has(value) ? -INVALID : others.decode(value)),
    encode: (value) => toTheirs.get(value) ?? others.encode(value),
  };
}

/** A bit that means nothing makes the whole invalid. */
function moveBits(value: number, pairs: Pairs, from: 0 | 1): number {
  const set = pairs.filter((pair) => (value & pair[from]) !== 0);
  const sumOf = (side: number) => set.reduce((sum, pair) => sum | pair[side], 0);
  return sumOf(from) === value ? sumOf(1 - from) : -1;
}

/** The relay passes on the standard's special addresses for the variables that stand for them in Fortran. */
const FORTRAN_ADDRESSES = { ...POINTERS["void *"], ...POINTERS["int *"], ...POINTERS["MPI_Status *"] };

/** A library's ABI in Fortran, where `constants` differ from those in C. */
export function fortranAbi(abi: Abi, constants: Partial<Constants> = {}): Abi {
  return {
    ...abi,
    constants: abi.constants === MPI ? MPI : { ...abi.constants, ...FORTRAN_ADDRESSES, ...constants },
    isFortran: true,
    handleBytes: () => 4,
  };
}

export class Dialect {
  readonly constants: Constants;
  /** The same library's numbers in Fortran. */
  readonly fortran: Dialect;
  private readonly codecs = new Map<Kind, Codec>();

  constructor(
    readonly abi: Abi,
    fortran?: Abi,
  ) {
    this.constants = { ...MPI, ...abi.constants };
    this.fortran = fortran ? new Dialect(fortran) : this;
  }

  codecOf(kind: Kind): Codec {
    const codec = this.codecs.get(kind) ?? this.makeCodec(kind);
    this.codecs.set(kind, codec);
    return codec;
  }

  private pairsOf(names: readonly string[]): Pairs {
    const { constants } = this.abi;
    return (names as Name[]).flatMap((name) => (name in constants ? [[MPI[name], constants[name] as number]] : []));
  }

  private makeCodec(kind: Kind): Codec {
    if (kind === "ordinal") return FROM_ONE;
    if (this.abi.constants === MPI) return SAME;
    if (kind in CHOICES) return tableOf(this.pairsOf(CHOICES[kind as keyof typeof CHOICES]), SAME);
    if (kind in BITS) {
      const pairs = this.pairsOf(BITS[kind as keyof typeof BITS]);
      return { decode: (value) => moveBits(value, pairs, 1), encode: (value) => moveBits(value, pairs, 0) };
    }
    if (kind === "error") {
      // The codes that a program adds come after the last predefined one.
      const [ours, theirs] = [MPI.ERR_LASTCODE, this.constants.ERR_LASTCODE];
      return tableOf(this.pairsOf(Object.keys({ ...ERRORS, ...TOOL_ERRORS })), {
        decode: (code) => (code >= theirs ? code - theirs + ours : code),
        encode: (code) => (code >= ours ? code - ours + theirs : code),
      });
    }
    const [first, step] = this.abi.madeHandles(kind as HandleType);
    return tableOf(this.pairsOf(Object.keys(HANDLES[kind as HandleType])), {
      decode(handle) {
        const ours = (handle - first) / step;
        return Number.isInteger(ours) && ours >= FIRST_HANDLE ? ours : INVALID;
      },
      encode: (handle) => first + step * handle,
    });
  }
}

/** A function of the program's. It is called in the dialect of the call that was given it, and `type` is its type there. */
export interface Callback {
  readonly address: number;
  readonly type: string;
  readonly dialect: Dialect;
}

const STANDARD_ABI: Abi = {
  name: "the standard ABI",
  constants: MPI,
  status: { ints: 8, source: 0, tag: 1, error: 2, cancelled: 3, low: 4, high: 5 },
  handleBytes: () => 8,
  madeHandles: () => [0, 1],
};

export const STANDARD = new Dialect(STANDARD_ABI, fortranAbi(STANDARD_ABI));
