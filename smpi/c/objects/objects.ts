import { Group, selfOf } from "../../calls/communicators.ts";
import type { OpenFile } from "../../calls/files.ts";
import type { Member } from "../../calls/job.ts";
import type { Message } from "../../calls/messages.ts";
import type { WindowMember } from "../../calls/windows.ts";
import { MPI } from "../abi/constants.ts";
import type { Callback } from "../dialects/dialect.ts";
import type { Attributed, Keyval } from "./attributes.ts";
import { Handles, Numbering } from "./handles.ts";
import { type COperator, predefinedOperator } from "./operators.ts";
import type { CRequest } from "./requests.ts";
import type { CStatus } from "./statuses.ts";
import { type CType, predefinedCType } from "./types.ts";
import type { CExposure } from "./windows.ts";

export type Info = Map<string, string>;

export interface Errhandler {
  readonly handle: number;
  /** How many of its handles the program has yet to free. A predefined one has no count. */
  references?: number;
  /** The program's function, and the kind of object that it takes. */
  readonly callback?: Callback;
  readonly kind?: "Comm" | "Win" | "File";
}

/** What MPI tells of a graph topology, beyond the neighbours that the core knows. */
export type GraphDetails =
  | { readonly kind: "graph"; readonly index: readonly number[]; readonly edges: readonly number[] }
  | {
      readonly kind: "distributed";
      readonly weights?: { readonly sources: readonly number[]; readonly destinations: readonly number[] };
    };

export interface Comm extends Attributed {
  readonly member: Member;
  errhandler: Errhandler;
  info?: Info;
  graph?: GraphDetails;
}

/** A message that a matched probe has claimed. */
export interface CMessage {
  readonly comm: Comm;
  readonly message: Message;
}

export interface Win extends Attributed {
  readonly member: WindowMember<CExposure>;
  readonly flavor: number;
  readonly base: number;
  /** Gives back the memory that was allocated for it. */
  readonly release?: () => void;
  errhandler: Errhandler;
  info: Info;
  /** The address of the values that its predefined attributes point to. */
  cells?: number;
}

export interface CFile {
  readonly handle: number;
  readonly file: OpenFile;
  readonly amode: number;
  readonly release: () => void;
  errhandler: Errhandler;
  view: { readonly element: CType; readonly type: CType; readonly representation: string };
  /** The split collective that has begun, and how it will end. */
  split?: { readonly name: string; readonly status: CStatus };
}

const BUILT_IN: readonly number[] = [MPI.ERRORS_ARE_FATAL, MPI.ERRORS_RETURN, MPI.ERRORS_ABORT];
export const FATAL: Errhandler = { handle: MPI.ERRORS_ARE_FATAL };
export const FILE_DEFAULT: Errhandler = { handle: MPI.ERRORS_RETURN };

export const isFatal = ({ callback, handle }: Errhandler): boolean =>
  callback === undefined && handle !== MPI.ERRORS_RETURN;

/** Every empty group is MPI_GROUP_EMPTY. */
class Groups extends Handles<Group> {
  override add(group: Group): number {
    return group.ranks.length === 0 ? MPI.GROUP_EMPTY : super.add(group);
  }
}

/** All that one process has a handle to, and the rest of MPI's state in it. */
export class Objects {
  readonly numbering = new Numbering();
  readonly comms: Handles<Comm>;
  readonly groups: Handles<Group> = new Groups(this.numbering, "group", "ERR_GROUP", MPI.GROUP_NULL, (handle) =>
    handle === MPI.GROUP_EMPTY ? new Group([]) : undefined,
  );
  readonly types = new Handles<CType>(this.numbering, "datatype", "ERR_TYPE", MPI.DATATYPE_NULL, predefinedCType);
  readonly operators = new Handles<COperator>(this.numbering, "operator", "ERR_OP", MPI.OP_NULL, predefinedOperator);
  readonly requests = new Handles<CRequest>(this.numbering, "request", "ERR_REQUEST", MPI.REQUEST_NULL);
  readonly messages = new Handles<CMessage>(this.numbering, "message", "ERR_REQUEST", MPI.MESSAGE_NULL);
  readonly windows = new Handles<Win>(this.numbering, "window", "ERR_WIN", MPI.WIN_NULL);
  readonly files = new Handles<CFile>(this.numbering, "file", "ERR_FILE", MPI.FILE_NULL);
  /** Its handler is that of calls without a file, and the one that a new file starts with. */
  readonly nullFile: { errhandler: Errhandler } = { errhandler: FILE_DEFAULT };
  readonly infos: Handles<Info>;
  readonly errhandlers = new Handles<Errhandler>(
    this.numbering,
    "error handler",
    "ERR_ARG",
    MPI.ERRHANDLER_NULL,
    (handle) => (BUILT_IN.includes(handle) ? { handle } : undefined),
  );
  readonly keyvals = new Handles<Keyval>(this.numbering, "keyval", "ERR_KEYVAL", MPI.KEYVAL_INVALID);

  /** A call that names no communicator notes here whose error handler applies, if not the world's. */
  blamed: number | undefined = undefined;
  /** Whether any error on a communicator or a window could be returned to the program. */
  returnsErrors = false;
  /** The buffer for MPI_Bsend. */
  attached: { readonly address: number; readonly size: number } | undefined = undefined;
  threadLevel: number = MPI.THREAD_SINGLE;
  /** The codes and classes that the program has added, from MPI_ERR_LASTCODE + 1 on. */
  readonly addedErrors: { readonly errorClass: number; text: string }[] = [];
  /** The addresses of the ints that predefined attributes point to, by keyval. */
  cells: Map<number, number> | undefined = undefined;

  constructor(world: Member) {
    this.comms = new Handles<Comm>(this.numbering, "communicator", "ERR_COMM", MPI.COMM_NULL, (handle) => {
      if (handle === MPI.COMM_WORLD) return { handle, member: world, name: "MPI_COMM_WORLD", errhandler: FATAL };
      return handle === MPI.COMM_SELF
        ? { handle, member: selfOf(world.rank), name: "MPI_COMM_SELF", errhandler: FATAL }
        : undefined;
    });
    this.infos = new Handles<Info>(this.numbering, "info object", "ERR_INFO", MPI.INFO_NULL, (handle) =>
      handle === MPI.INFO_ENV ? new Map([["maxprocs", String(world.communicator.ranks.length)]]) : undefined,
    );
  }

  /** An info argument, which may be the null handle. */
  hints(handle: number): Info {
    return new Map(handle === MPI.INFO_NULL ? [] : this.infos.get(handle));
  }

  /** The object that an error is raised on, and its handler. As in MPI 3.1, a bad handle raises it on the world. */
  handlerOf(handle: number): [object: number, handler: Errhandler] {
    if (handle === MPI.FILE_NULL) return [handle, this.nullFile.errhandler];
    const found = this.comms.find(handle) ?? this.windows.find(handle) ?? this.files.find(handle);
    return found ? [handle, found.errhandler] : [MPI.COMM_WORLD, this.comms.get(MPI.COMM_WORLD).errhandler];
  }
}
