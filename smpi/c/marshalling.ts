// Turns the numbers that a guest passes into the arguments of a binding's body, as its prototype declares them:
//
//   int, double, MPI_Aint, void *                 the number itself
//   MPI_User_function *f, and the other callbacks a Callback
//   MPI_Comm comm, and the other handles          its object; `MPI_Info hints` is a copy, and may be the null handle
//   void *buf, int count, MPI_Datatype type       one Items for the three
//   int *out, const MPI_Aint list[], void **out   a Pointer, which knows the width of its entries
//   MPI_Comm *out, MPI_Status *out, char *out     a HandlePointer, a StatusPointer, a TextPointer
//   const char *name                              the string
//
// A question mark after a handle leaves it a number, for a call that accepts the null handle or may ignore it. After a
// string, it lets NULL arrive as undefined. A body sees only the standard ABI's values: a handle is translated by its
// type, and any other number by the name of its parameter.
import { HANDLES } from "./abi/constants.ts";
import { type Parameter, type Prototype, parseParameter } from "./abi/prototype.ts";
import type { Callback, Codec, Dialect, HandleType, Kind } from "./dialects/dialect.ts";
import { Pointer, TextPointer } from "./guest/memory.ts";
import { HandlePointer, type Handles } from "./objects/handles.ts";
import type { Objects } from "./objects/objects.ts";
import type { Process } from "./objects/process.ts";
import { StatusPointer } from "./objects/statuses.ts";
import { Items } from "./objects/types.ts";

/** The table of each type of handle. */
const TABLES = {
  MPI_Comm: (objects: Objects) => objects.comms,
  MPI_Datatype: (objects: Objects) => objects.types,
  MPI_Errhandler: (objects: Objects) => objects.errhandlers,
  MPI_File: (objects: Objects) => objects.files,
  MPI_Group: (objects: Objects) => objects.groups,
  MPI_Info: (objects: Objects) => objects.infos,
  MPI_Message: (objects: Objects) => objects.messages,
  MPI_Op: (objects: Objects) => objects.operators,
  MPI_Request: (objects: Objects) => objects.requests,
  MPI_Win: (objects: Objects) => objects.windows,
};

/** What an int, or each int behind a pointer, stands for, by the name of its parameter. */
const KIND_OF_INT: Readonly<Record<string, Kind>> = {
  ...{ source: "rank", dest: "rank", root: "rank", target: "rank", rank: "rank", ranks: "rank", translated: "rank" },
  ...{ tag: "tag", sendtag: "tag", recvtag: "tag", required: "threadLevel", provided: "threadLevel" },
  ...{ result: "comparison", topology: "topology", combiner: "combiner", typeclass: "typeClass", keyval: "keyval" },
  ...{ split_type: "splitType", lock_type: "lockType", whence: "whence", amode: "accessMode", assertion: "assertion" },
  ...{ code: "error", errorclass: "error", ordinal: "ordinal", ordinals: "ordinal" },
};

/** The kind of a parameter's values, and that of its address if some addresses are constants. */
function kindsOf({ type, name, stars }: Parameter): { values?: Kind; address?: Kind } {
  if (type in HANDLES) return { values: type as HandleType };
  if (type === "void" && stars === 1) return /^(value|state)$/.test(name) ? {} : { address: "buffer" };
  if (type === "MPI_Offset" && name === "disp" && stars === 0) return { values: "displacement" };
  if (name.endsWith("weights")) return { address: "weights" };
  return type === "int" ? { values: KIND_OF_INT[name] } : {};
}

/** The bytes of a value of this C type. `void` stands for a pointer. */
export function widthOf(type: string, { abi }: Dialect): 4 | 8 {
  if (type in HANDLES) return abi.handleBytes(type as HandleType);
  return type === "int" || type === "MPI_Fint" ? 4 : 8;
}

type Reader = (p: Process, args: readonly number[]) => unknown;

const ITEMS = /^(const )?void \*\w+, (int|MPI_Count) \w*count, MPI_Datatype \w+$/;

/** How the arguments of one function come in one dialect. */
export class Marshaller {
  readonly parameters: readonly Parameter[];
  /** By parameter, what translates the number that is passed, and what translates those that it points to. */
  readonly passed: readonly (Codec | undefined)[];
  private readonly pointed: readonly (Codec | undefined)[];
  private readonly readers: Reader[] = [];

  constructor(
    { parameters }: Pick<Prototype, "parameters">,
    readonly dialect: Dialect,
  ) {
    this.parameters = parameters.map(parseParameter);
    const kinds = this.parameters.map(kindsOf);
    const codecOf = (kind?: Kind) => kind && dialect.codecOf(kind);
    this.passed = kinds.map(({ values, address }, i) => codecOf(this.parameters[i].stars > 0 ? address : values));
    this.pointed = kinds.map(({ values }) => codecOf(values));
    for (let at = 0; at < parameters.length; ) {
      const [first, isItems] = [at, ITEMS.test(parameters.slice(at, at + 3).join(", "))];
      const items: Reader = (p, args) =>
        new Items(p.guest, p.objects.types, args[first], args[first + 1], args[first + 2]);
      this.readers.push(isItems ? items : this.readerOf(at));
      at += isItems ? 3 : 1;
    }
  }

  /** Translates the program's numbers in place. */
  decode(args: number[]): void {
    const { passed } = this;
    for (let i = 0; i < passed.length; i++) args[i] = passed[i]?.decode(args[i]) ?? args[i];
  }

  /** The arguments of a body. */
  read(p: Process, args: readonly number[]): unknown[] {
    const { readers } = this;
    const values = new Array<unknown>(readers.length);
    for (let i = 0; i < values.length; i++) values[i] = readers[i](p, args);
    return values;
  }

  /** The pointer that parameter `at` declares. */
  pointer({ memory, objects }: Process, at: number, address: number): Pointer {
    const { type } = this.parameters[at];
    const [width, codec, table] = [widthOf(type, this.dialect), this.pointed[at], TABLES[type as HandleType]];
    if (table) return new HandlePointer(memory, address, width, codec, table(objects) as Handles<unknown>);
    return new Pointer(memory, address, width, codec);
  }

  private readerOf(at: number): Reader {
    const { dialect } = this;
    const { type, name, stars, isConstant, mayBeNull } = this.parameters[at];
    if (type === "char" && isConstant)
      return (p, args) => (mayBeNull && args[at] === 0 ? undefined : p.memory.string(args[at]));
    if (type === "char") return (p, args) => new TextPointer(p.memory, args[at]);
    if (type === "MPI_Status") return (p, args) => new StatusPointer(p.memory, args[at], dialect);
    if (type === "MPI_Info" && name === "hints") return (p, args) => p.objects.hints(args[at]);
    if (type.includes("_function")) return (_, args): Callback => ({ address: args[at], type, dialect });
    const isOpaque = type === "void" && stars === 1;
    if (stars > 0 && !isOpaque) return (p, args) => this.pointer(p, at, args[at]);
    const table = !mayBeNull && TABLES[type as HandleType];
    return table ? (p, args) => table(p.objects).get(args[at]) : (_, args) => args[at];
  }
}

// These types apply the same rules, so that the compiler checks each body against its prototype.

type ObjectOf<Type extends HandleType> = ReturnType<ReturnType<(typeof TABLES)[Type]>["get"]>;
type Special = { MPI_Status: StatusPointer; char: TextPointer };

type PointerTo<Type> = Type extends HandleType
  ? HandlePointer<ObjectOf<Type>>
  : Type extends keyof Special
    ? Special[Type]
    : Pointer;

type Declared<Type, Name> = Name extends `**${string}`
  ? Pointer
  : Type extends `${string}_function`
    ? Callback
    : Type extends "void"
      ? number
      : Name extends `*${string}` | `${string}]`
        ? PointerTo<Type>
        : [Type, Name] extends [HandleType, `${string}?`]
          ? number
          : Type extends HandleType
            ? ObjectOf<Type>
            : number;

type Argument<Parameter> = Parameter extends `const char ${infer Name}`
  ? string | (Name extends `${string}?` ? undefined : never)
  : Parameter extends `const ${infer Type} ${infer Name}`
    ? Declared<Type, Name>
    : Parameter extends `${infer Type} ${infer Name}`
      ? Declared<Type, Name>
      : number;

type Split<List> = List extends ""
  ? []
  : List extends `${infer First}, ${infer Rest}`
    ? [First, ...Split<Rest>]
    : [List];
type ItemsDeclared = [`${string}void *${string}`, `int ${string}count`, `MPI_Datatype ${string}`];

type Read<Parameters> = Parameters extends [...ItemsDeclared, ...infer Rest]
  ? [Items, ...Read<Rest>]
  : Parameters extends [infer First, ...infer Rest]
    ? [Argument<First>, ...Read<Rest>]
    : [];

/** What a body gets for this list of parameters. */
export type Arguments<List> = Extract<Read<Split<List>>, unknown[]>;
