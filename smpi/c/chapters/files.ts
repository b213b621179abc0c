import { quote } from "../../../base/text.ts";
import {
  accessFile,
  adjustFile,
  deleteFile,
  type FileAccess,
  hintsInUse,
  type Mode,
  type OpenFile,
  type Origin,
  openFile,
  startAccess,
  useFolder,
  View,
} from "../../calls/files.ts";
import { type Routine, sleep } from "../../calls/job.ts";
import { MPI } from "../abi/constants.ts";
import { check, MpiError } from "../abi/errors.ts";
import { type Binding, local, timed, unmarshalled } from "../binding.ts";
import type { Arguments } from "../marshalling.ts";
import type { CFile } from "../objects/objects.ts";
import type { Process } from "../objects/process.ts";
import { addRequest, type RequestPointer } from "../objects/requests.ts";
import { type CStatus, EMPTY_STATUS, type StatusPointer } from "../objects/statuses.ts";
import { type CType, committed, type Items } from "../objects/types.ts";
import { handlerCalls } from "./error-handling.ts";

const VIEW =
  "MPI_File file, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype, const char *datarep, MPI_Info hints";
const WAYS = [MPI.MODE_RDONLY, MPI.MODE_WRONLY, MPI.MODE_RDWR];
const ALL_MODES = 2 * MPI.MODE_WRONLY - 1;
/** With these, a name tells ROMIO the kind of its file system. */
const DRIVER_PREFIX = /^(ufs|nfs|lustre|gpfs|pvfs2|panfs|xfs):/i;
const ORIGINS = new Map<number, Origin>([
  [MPI.SEEK_SET, "start"],
  [MPI.SEEK_CUR, "pointer"],
  [MPI.SEEK_END, "end"],
]);

const isSequential = ({ amode }: CFile) => (amode & MPI.MODE_SEQUENTIAL) !== 0;

function seekable(held: CFile): OpenFile {
  check(!isSequential(held), "ERR_UNSUPPORTED_OPERATION", "the file was opened with MPI_MODE_SEQUENTIAL");
  return held.file;
}

function modeOf(amode: number): Mode {
  const has = (bit: number) => (amode & bit) !== 0;
  check((amode & ~ALL_MODES) === 0, "ERR_AMODE", `${amode} is not a mode of a file`);
  check(WAYS.filter(has).length === 1, "ERR_AMODE", "the mode must have just one of RDONLY, WRONLY and RDWR");
  check(!has(MPI.MODE_RDWR) || !has(MPI.MODE_SEQUENTIAL), "ERR_AMODE", "a sequential file is either read or written");
  return {
    reads: !has(MPI.MODE_WRONLY),
    writes: !has(MPI.MODE_RDONLY),
    creates: has(MPI.MODE_CREATE),
    isExclusive: has(MPI.MODE_EXCL),
    appends: has(MPI.MODE_APPEND),
    deletesOnClose: has(MPI.MODE_DELETE_ON_CLOSE),
  };
}

function* nameOf(p: Process, path: string, use: "read" | "write" | "delete"): Routine<string> {
  const { rank, program } = p;
  useFolder(rank, program.files);
  // A refused run must not go on to touch real files, nor give the program an error that it would report instead.
  while (rank.job.ending) yield sleep(rank, 1);
  return program.files.nameOf(p, path.replace(DRIVER_PREFIX, ""), use);
}

function originOf(whence: number): Origin {
  const origin = ORIGINS.get(whence);
  check(origin, "ERR_ARG", `${whence} is not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END`);
  return origin;
}

function natural(value: number, what: string): number {
  check(Number.isSafeInteger(value) && value >= 0, "ERR_ARG", `the ${what} is ${value}`);
  return value;
}

const statusOf = (bytes: number): CStatus => ({ ...EMPTY_STATUS, bytes });

type Place = "offset" | "own" | "shared";

interface Access {
  readonly held: CFile;
  readonly access: FileAccess;
}

/** The forms of one read or write: blocking, non-blocking unless it is ordered, and split if it is collective. */
function accesses(verb: string, ending: string, place: Place, isCollective: boolean): Binding[] {
  const [name, isWrite] = [`MPI_File_${verb}${ending}`, verb === "write"];
  const data = isWrite ? "const void *buffer" : "void *buffer";
  const parameters = `MPI_File file, ${place === "offset" ? "MPI_Offset offset, " : ""}${data}, int count, MPI_Datatype type`;

  /** `last` declares the status or the request, if the form has one. */
  function form<Last>(name: string, last: string, body: (p: Process, call: Access, last: Last) => Routine): Binding {
    const prototype: string = `${name}(${parameters}${last})`;
    return timed(prototype, (p, ...args) => {
      const held = args.shift() as CFile;
      if (place !== "shared") seekable(held);
      const at = place === "offset" ? natural(args.shift() as number, "offset") : place;
      const [items, output] = args as [Items, Last];
      return body(p, { held, access: { isWrite, isCollective, at, buffer: items.buffer() } }, output);
    });
  }

  const blocking = form(name, ", MPI_Status *status", function* (_, { held, access }, status: StatusPointer) {
    status.set(statusOf(yield* accessFile(held.file, access)));
  });
  const immediate = form(
    `MPI_File_i${verb}${ending}`,
    ", MPI_Request *request",
    function* (p, { held, access }, request: RequestPointer) {
      request.require();
      const started = yield* startAccess(held.file, access);
      const status = statusOf(started.bytes);
      addRequest(
        p.rank,
        request,
        held,
        () => started,
        () => status,
      );
    },
  );
  const begin = form(`${name}_begin`, "", function* (_, { held, access }) {
    check(!held.split, "ERR_IO", `${held.split?.name}_begin has not been ended`);
    held.split = { name, status: statusOf(yield* accessFile(held.file, access)) };
  });
  const end = local(`${name}_end(MPI_File file, ${data}, MPI_Status *status)`, (_, held, _buffer, status) => {
    check(held.split?.name === name, "ERR_IO", `${name}_begin has not been called`);
    status.set(held.split.status);
    held.split = undefined;
  });
  if (!isCollective) return [blocking, immediate];
  return place === "shared" ? [blocking, begin, end] : [blocking, immediate, begin, end];
}

function* setView(
  _: Process,
  ...[held, given, etype, filetype, representation, hints]: Arguments<typeof VIEW>
): Routine {
  const { file } = held;
  const [element, type] = [committed(etype), committed(filetype)];
  check(
    ["native", "internal"].includes(representation.toLowerCase()),
    "ERR_UNSUPPORTED_DATAREP",
    `ranksim has the representations "native" and "internal", and not ${quote(representation)}`,
  );
  const isCurrent = given === MPI.DISPLACEMENT_CURRENT;
  check(isCurrent === isSequential(held), "ERR_ARG", "MPI_DISPLACEMENT_CURRENT and MPI_MODE_SEQUENTIAL go together");
  // The pointer stands still only once all ranks have come.
  if (isCurrent) yield* adjustFile(file, { how: "seek", position: 0, origin: "pointer" });
  const displacement = isCurrent ? byteOffset(file, file.opening.sharedPosition) : natural(given, "displacement");
  const view = new View(displacement, element.type, type.type);
  yield* adjustFile(file, { how: "view", view, hints: Object.fromEntries(hints) });
  held.view = { element, type, representation };
}

const byteOffset = ({ view }: OpenFile, position: number) => view.offsetOf(position * view.element.size);

const sizing = (name: string, how: "resize" | "preallocate") =>
  timed(`${name}(MPI_File file, MPI_Offset size)`, (_, held, size) =>
    adjustFile(seekable(held), { how, size: natural(size, "size") }),
  );

export const FILE_CALLS: readonly Binding[] = [
  timed(
    "MPI_File_open(MPI_Comm comm?, const char *name?, int amode, MPI_Info info?, MPI_File *file)",
    function* (p, comm, path, amode, info, out) {
      const { objects } = p;
      // The handle is null after any failure, so no argument is looked at before this.
      out.set(MPI.FILE_NULL);
      const [{ member }, mode, hints] = [objects.comms.get(comm), modeOf(amode), objects.hints(info)];
      check(path !== undefined, "ERR_ARG", "a pointer is NULL");
      const name = yield* nameOf(p, path, mode.writes ? "write" : "read");
      const file = yield* openFile(member, name, mode, Object.fromEntries(hints));
      const bytes = objects.types.get(MPI.BYTE);
      const view = { element: bytes, type: bytes, representation: "native" };
      const release = p.program.files.hold(file.stored.contents, mode.writes);
      out.create({ file, amode, view, release, errhandler: objects.nullFile.errhandler });
    },
  ),
  timed("MPI_File_close(MPI_File *file)", function* (p, held) {
    p.objects.blamed = held.get();
    const { file, release } = held.object();
    yield* adjustFile(file, { how: "close" });
    release();
    held.remove();
  }),
  timed("MPI_File_delete(const char *name, MPI_Info hints)", function* (p, path) {
    yield* deleteFile(p.rank, yield* nameOf(p, path, "delete"));
  }),
  sizing("MPI_File_set_size", "resize"),
  sizing("MPI_File_preallocate", "preallocate"),
  timed("MPI_File_get_size(MPI_File file, MPI_Offset *size)", (_, { file }, size) =>
    size.set(file.stored.contents.size),
  ),
  local("MPI_File_get_group(MPI_File file, MPI_Group *group)", (_, { file }, group) =>
    group.add(file.member.communicator.group),
  ),
  local("MPI_File_get_amode(MPI_File file, int *amode)", (_, held, amode) => amode.set(held.amode)),
  timed("MPI_File_set_info(MPI_File file, MPI_Info hints)", (_, { file }, hints) =>
    adjustFile(file, { how: "hints", hints: Object.fromEntries(hints) }),
  ),
  local("MPI_File_get_info(MPI_File file, MPI_Info *info)", (_, { file }, info) => {
    const used = Object.entries(hintsInUse(file));
    info.add(new Map(used.flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]))));
  }),

  timed(`MPI_File_set_view(${VIEW})`, setView),
  local(
    "MPI_File_get_view(MPI_File file, MPI_Offset *disp, MPI_Datatype *etype, MPI_Datatype *filetype, char *datarep)",
    (p, { file, view }, disp, etype, filetype, datarep) => {
      const copyOf = ({ handle, type, contents }: CType) =>
        contents ? p.objects.types.create({ type, contents, isCommitted: true }).handle : handle;
      disp.set(file.view.displacement);
      etype.set(copyOf(view.element));
      filetype.set(copyOf(view.type));
      datarep.set(view.representation, p.dialect.constants.MAX_DATAREP_STRING);
    },
  ),
  local("MPI_File_get_type_extent(MPI_File file, MPI_Datatype type, MPI_Aint *extent)", (_, _file, { type }, extent) =>
    extent.set(type.extent),
  ),
  unmarshalled(
    "MPI_Register_datarep(const char *datarep, MPI_Datarep_conversion_function *read, MPI_Datarep_conversion_function *write, MPI_Datarep_extent_function *extent, void *state)",
    () => {
      throw new MpiError("ERR_UNSUPPORTED_OPERATION", 'ranksim has only the representations "native" and "internal"');
    },
  ),

  ...["read", "write"].flatMap((verb) => [
    ...accesses(verb, "_at", "offset", false),
    ...accesses(verb, "_at_all", "offset", true),
    ...accesses(verb, "", "own", false),
    ...accesses(verb, "_all", "own", true),
    ...accesses(verb, "_shared", "shared", false),
    ...accesses(verb, "_ordered", "shared", true),
  ]),

  timed("MPI_File_seek(MPI_File file, MPI_Offset offset, int whence)", (_, held, offset, whence) => {
    const file = seekable(held);
    file.position = natural(file.positionOf(originOf(whence), file.position) + offset, "new position");
  }),
  timed("MPI_File_seek_shared(MPI_File file, MPI_Offset offset, int whence)", (_, held, position, whence) =>
    adjustFile(seekable(held), { how: "seek", position, origin: originOf(whence) }),
  ),
  local("MPI_File_get_position(MPI_File file, MPI_Offset *offset)", (_, held, offset) =>
    offset.set(seekable(held).position),
  ),
  timed("MPI_File_get_position_shared(MPI_File file, MPI_Offset *offset)", (_, held, offset) =>
    offset.set(seekable(held).opening.sharedPosition),
  ),
  local("MPI_File_get_byte_offset(MPI_File file, MPI_Offset offset, MPI_Offset *disp)", (_, { file }, offset, disp) =>
    disp.set(byteOffset(file, natural(offset, "offset"))),
  ),

  timed("MPI_File_set_atomicity(MPI_File file, int flag)", (_, { file }, flag) =>
    adjustFile(file, { how: "atomicity", isAtomic: flag !== 0 }),
  ),
  local("MPI_File_get_atomicity(MPI_File file, int *flag)", (_, { file }, flag) => flag.set(file.isAtomic)),
  timed("MPI_File_sync(MPI_File file)", (_, { file }) => adjustFile(file, { how: "sync" })),
  ...handlerCalls("File", ({ objects }, handle) =>
    handle === MPI.FILE_NULL ? objects.nullFile : objects.files.get(handle),
  ),
];
