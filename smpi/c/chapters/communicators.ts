import { type CollectiveCall, runCollective, startCollective } from "../../calls/collectives.ts";
import {
  type Communicator,
  type CommunicatorCall,
  freeCommunicator,
  type Group,
  makeCommunicator,
  requireOneGroup,
} from "../../calls/communicators.ts";
import { Buffer, BYTE } from "../../calls/datatypes.ts";
import type { Member, Routine } from "../../calls/job.ts";
import { MPI } from "../abi/constants.ts";
import { check } from "../abi/errors.ts";
import { type Binding, local, timed } from "../binding.ts";
import type { HandlePointer } from "../objects/handles.ts";
import type { Comm, Info } from "../objects/objects.ts";
import type { Process } from "../objects/process.ts";
import { addRequest, type RequestPointer } from "../objects/requests.ts";
import { attributeCalls, copyAttributes, deleteAttributes } from "./attributes.ts";
import { COMPARISONS } from "./groups.ts";

/** The message by which ranks agree on a new communicator, for the calls whose communicator is built here. */
const ANNOUNCEMENT: CollectiveCall = { name: "bcast", root: 0, buffer: new Buffer(undefined, 0, 4, BYTE) };

/** Makes a communicator from `parent`, whose error handler it inherits. */
export function* derive(
  parent: Comm,
  call: CommunicatorCall,
  newcomm: HandlePointer<Comm>,
  details: Partial<Comm> = {},
): Routine {
  newcomm.set(MPI.COMM_NULL);
  const member = yield* makeCommunicator(parent.member, call);
  if (member) newcomm.create({ ...details, member, errhandler: parent.errhandler });
}

function* duplicate(
  p: Process,
  comm: Comm,
  how: "dup" | "idup",
  newcomm: HandlePointer<Comm>,
  info = comm.info,
): Routine {
  yield* derive(comm, { how }, newcomm, { graph: comm.graph, info });
  const copy = newcomm.object();
  // The program gets no communicator if a callback fails.
  newcomm.set(MPI.COMM_NULL);
  copy.attributes = yield* copyAttributes(p, comm);
  newcomm.set(copy.handle);
}

function* startDuplicate(
  p: Process,
  comm: Comm,
  info: Info | undefined,
  newcomm: HandlePointer<Comm>,
  request: RequestPointer,
): Routine {
  const { member } = comm;
  yield* duplicate(p, comm, "idup", newcomm, info);
  addRequest(p.rank, request, comm, () => startCollective(member, member.bridged ? { name: "barrier" } : ANNOUNCEMENT));
}

function* free(p: Process, comm: HandlePointer<Comm>): Routine {
  const handle = comm.get();
  try {
    yield* deleteAttributes(p, comm.own());
  } finally {
    // This is set last, since the calls of a callback clear it.
    p.objects.blamed = handle;
  }
  comm.remove();
}

function requireInside({ communicator }: Member, group: Group): Group {
  check(
    group.ranks.every((rank) => communicator.group.has(rank)),
    "ERR_GROUP",
    "the group holds ranks that the communicator does not",
  );
  return group;
}

function compare(a: Communicator, b: Communicator): number {
  if (a === b) return MPI.IDENT;
  if (!a.bridge !== !b.bridge) return MPI.UNEQUAL;
  const remote = a.bridge && b.bridge ? a.bridge.remote.compare(b.bridge.remote) : "identical";
  return Math.max(MPI.CONGRUENT, COMPARISONS[a.group.compare(b.group)], COMPARISONS[remote]);
}

function remoteOf({ member }: Comm): Group {
  const { bridge } = member.communicator;
  check(bridge, "ERR_COMM", "the communicator is not an intercommunicator");
  return bridge.remote;
}

function predefinedAttribute(p: Process, _: number, keyval: number): number | undefined {
  const { ANY_SOURCE, PROC_NULL, ERR_LASTCODE } = p.dialect.constants;
  const value = {
    [MPI.TAG_UB]: 2 ** 31 - 1,
    [MPI.IO]: ANY_SOURCE,
    [MPI.HOST]: PROC_NULL,
    [MPI.WTIME_IS_GLOBAL]: 1,
    [MPI.UNIVERSE_SIZE]: p.rank.job.size,
    [MPI.APPNUM]: 0,
    [MPI.LASTUSEDCODE]: ERR_LASTCODE + p.objects.addedErrors.length,
  }[keyval];
  if (value === undefined || p.dialect.abi.isFortran) return value;
  // In C, the attribute is the address of an int that holds the value.
  p.objects.cells ??= new Map();
  const address = p.objects.cells.get(keyval) ?? p.guest.allocate(4);
  p.objects.cells.set(keyval, address);
  p.memory.setInt(address, value);
  return address;
}

export const COMMUNICATOR_CALLS: readonly Binding[] = [
  local("MPI_Comm_size(MPI_Comm comm, int *size)", (_, { member }, size) => size.set(member.communicator.ranks.length)),
  local("MPI_Comm_rank(MPI_Comm comm, int *rank)", (_, { member }, rank) => rank.set(member.index)),
  local("MPI_Comm_group(MPI_Comm comm, MPI_Group *group)", (_, { member }, group) =>
    group.add(member.communicator.group),
  ),
  local("MPI_Comm_compare(MPI_Comm first, MPI_Comm second, int *result)", (_, first, second, result) =>
    result.set(compare(first.member.communicator, second.member.communicator)),
  ),
  timed("MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)", (p, comm, newcomm) => duplicate(p, comm, "dup", newcomm)),
  timed("MPI_Comm_dup_with_info(MPI_Comm comm, MPI_Info hints, MPI_Comm *newcomm)", (p, comm, hints, newcomm) =>
    duplicate(p, comm, "dup", newcomm, hints),
  ),
  timed("MPI_Comm_idup(MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request)", (p, comm, newcomm, request) =>
    startDuplicate(p, comm, comm.info, newcomm, request),
  ),
  timed(
    "MPI_Comm_idup_with_info(MPI_Comm comm, MPI_Info hints, MPI_Comm *newcomm, MPI_Request *request)",
    startDuplicate,
  ),
  timed("MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *newcomm)", (_, comm, color, key, newcomm) => {
    check(color >= 0 || color === MPI.UNDEFINED, "ERR_ARG", `the colour is ${color}`);
    return derive(comm, { how: "split", color: color < 0 ? undefined : color, key }, newcomm);
  }),
  timed(
    "MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info hints, MPI_Comm *newcomm)",
    (_, comm, type, key, _hints, newcomm) => {
      check(type === MPI.COMM_TYPE_SHARED || type === MPI.UNDEFINED, "ERR_ARG", `${type} is not a type of split`);
      return derive(comm, { how: "byHost", key, staysOut: type === MPI.UNDEFINED }, newcomm);
    },
  ),
  timed("MPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm)", (_, comm, group, newcomm) =>
    derive(comm, { how: "create", group: requireInside(comm.member, group) }, newcomm),
  ),
  timed(
    "MPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm)",
    function* (p, comm, group, tag, newcomm) {
      requireOneGroup(comm.member);
      requireInside(comm.member, group);
      check(tag >= 0, "ERR_TAG", `${tag} is not a tag`);
      newcomm.set(MPI.COMM_NULL);
      if (!group.has(p.rank)) return;
      yield* derive(comm, { how: "group", group, tag }, newcomm);
      yield* runCollective(newcomm.object().member, ANNOUNCEMENT);
    },
  ),
  timed("MPI_Comm_free(MPI_Comm *comm)", function* (p, comm) {
    const { member } = comm.own();
    yield* free(p, comm);
    freeCommunicator(member);
  }),
  timed("MPI_Comm_disconnect(MPI_Comm *comm)", function* (p, comm) {
    yield* runCollective(comm.own().member, { name: "barrier" });
    yield* free(p, comm);
  }),
  local("MPI_Comm_set_info(MPI_Comm comm, MPI_Info hints)", (_, comm, hints) => {
    comm.info = new Map([...(comm.info ?? []), ...hints]);
  }),
  local("MPI_Comm_get_info(MPI_Comm comm, MPI_Info *info)", (_, comm, info) => info.add(new Map(comm.info))),

  local("MPI_Comm_test_inter(MPI_Comm comm, int *flag)", (_, { member }, flag) =>
    flag.set(member.bridged !== undefined),
  ),
  local("MPI_Comm_remote_size(MPI_Comm comm, int *size)", (_, comm, size) => size.set(remoteOf(comm).ranks.length)),
  local("MPI_Comm_remote_group(MPI_Comm comm, MPI_Group *group)", (_, comm, group) => group.add(remoteOf(comm))),
  timed(
    "MPI_Intercomm_create(MPI_Comm comm, int leader, MPI_Comm peer?, int remote_leader, int tag, MPI_Comm *newcomm)",
    (p, comm, leader, peer, remoteLeader, tag, newcomm) => {
      check(tag >= 0, "ERR_TAG", `${tag} is not a tag`);
      const isLeader = comm.member.index === leader;
      const contact = isLeader ? { via: p.objects.comms.get(peer).member, remoteLeader, tag } : undefined;
      return derive(comm, { how: "intercommunicator", leader, contact }, newcomm);
    },
  ),
  timed("MPI_Intercomm_merge(MPI_Comm comm, int high, MPI_Comm *newcomm)", (_, comm, high, newcomm) =>
    derive(comm, { how: "merge", isHigh: high !== 0 }, newcomm),
  ),

  ...attributeCalls({
    kind: "Comm",
    cType: "MPI_Comm",
    find: (p, handle) => p.objects.comms.get(handle),
    predefined: predefinedAttribute,
    older: ["MPI_Keyval_create", "MPI_Keyval_free", "MPI_Attr_put", "MPI_Attr_get", "MPI_Attr_delete"],
  }),
];
