// Windows and their synchronisation. window-access.ts has the calls that move data.
import { BYTE } from "../../calls/datatypes.ts";
import type { Rank, Routine } from "../../calls/job.ts";
import {
  attach,
  createWindow,
  detach,
  EVERY_RANK,
  requireClosed,
  type Synchronisation,
  synchronise,
  testWindow,
} from "../../calls/windows.ts";
import { MPI } from "../abi/constants.ts";
import { check, MpiError } from "../abi/errors.ts";
import { type Binding, local, timed } from "../binding.ts";
import { Pointer } from "../guest/memory.ts";
import type { Arguments } from "../marshalling.ts";
import { FATAL, type Win } from "../objects/objects.ts";
import type { Process } from "../objects/process.ts";
import { type CExposure, shareMemory } from "../objects/windows.ts";
import { attributeCalls, deleteAttributes } from "./attributes.ts";
import { handlerCalls } from "./error-handling.ts";
import { destinationOf } from "./point-to-point.ts";
import { ACCESS_CALLS } from "./window-access.ts";

const SHAPE = "MPI_Aint size, int disp_unit, MPI_Info hints, MPI_Comm comm";

const winOf = (p: Process, handle: number) => p.objects.windows.get(handle);

/** `memory` is the address of the window or, for one that is allocated here, where to write that. */
function* create(
  { guest, rank }: Process,
  flavor: number,
  memory: number | Pointer,
  ...[size, unit, info, { member: parent }, win]: Arguments<`${typeof SHAPE}, MPI_Win *win`>
): Routine {
  check(size >= 0, "ERR_SIZE", `the size is ${size}`);
  check(unit > 0, "ERR_DISP", `the displacement unit is ${unit}`);
  const allocates = memory instanceof Pointer;
  const isShared = flavor === MPI.WIN_FLAVOR_SHARED;
  win.require();
  if (allocates) memory.require();
  else guest.memory.require(memory, size);
  if (isShared && parent.communicator.ranks.some(({ host }) => host !== rank.host)) {
    win.set(MPI.WIN_NULL);
    const hint = "split by MPI_COMM_TYPE_SHARED first, or place the ranks on one host";
    throw new MpiError("ERR_RMA_SHARED", "the ranks are on several hosts, which share no memory", hint);
  }
  const base = isShared ? 0 : allocates ? guest.allocate(size) : memory;
  const regions = flavor === MPI.WIN_FLAVOR_DYNAMIC ? new Map<number, number>() : undefined;
  const contents = isShared || regions ? undefined : guest.memory.buffer(base, size, BYTE);
  const member = yield* createWindow<CExposure>(parent, { guest, base, size, unit, regions, isShared, contents });
  const own = isShared ? shareMemory(guest, member) : { base, release: allocates ? () => guest.free(base) : undefined };
  if (allocates) memory.set(own.base);
  member.window.exposures[member.member.index].hiddenBytes = guest.expose(base, isShared ? 0 : size);
  win.create({ ...own, member, flavor, info, errhandler: FATAL });
}

function predefinedAttribute(p: Process, handle: number, keyval: number): number | undefined {
  const win = winOf(p, handle);
  if (keyval === MPI.WIN_BASE) return win.base;
  const place = [MPI.WIN_SIZE, MPI.WIN_DISP_UNIT, MPI.WIN_CREATE_FLAVOR, MPI.WIN_MODEL].indexOf(keyval);
  if (place < 0) return undefined;
  const { size, unit } = win.member.window.exposures[win.member.member.index];
  const values = [size, unit, p.dialect.codecOf("flavor").encode(win.flavor), p.dialect.constants.WIN_UNIFIED];
  if (p.dialect.abi.isFortran) return values[place];
  // The size is an MPI_Aint. Each int gets as much room, and is read from the low end of it.
  win.cells ??= p.guest.allocate(4 * 8);
  new Pointer(p.memory, win.cells, 8).write(values);
  return win.cells + place * 8;
}

/** A call whose last parameter is the window. `read` gets the others. */
function synchronising<List extends string>(
  name: string,
  parameters: List,
  read: (...args: Arguments<List>) => Synchronisation,
): Binding {
  const prototype: string = `${name}(${parameters && `${parameters}, `}MPI_Win win)`;
  return timed(prototype, (p, ...args) => {
    const win = args.pop() as Win;
    const call = read(...(args as Arguments<List>));
    warnOfEarlyReader(p, win, call);
    return synchronise(win.member, call);
  });
}

/** Stores to shared memory cannot be held back as others are, since atomic instructions must find the latest value. */
function warnOfEarlyStores({ rank, program }: Process, sharers: readonly Rank[]): void {
  const busy = sharers.find((other) => other.call === "compute" && !other.isOver);
  if (!busy) return;
  program.warnOnce({
    code: "early-stores",
    message: `${rank.name} synchronises a shared window while ${busy.name} computes, and already sees all that this will store`,
    hint: "if ranks wait for each other by flags in that memory, the time is too short; barriers and messages are timed rightly",
  });
}

/** A rank publishes its stores by a sync, or by the unlock of its own window. */
function warnOfEarlyReader(p: Process, { member: { window, member } }: Win, call: Synchronisation): void {
  const own = window.exposures[member.index];
  const { earlyRead } = own;
  own.earlyRead = undefined;
  const publishes = call.how === "sync" || (call.how === "unlock" && call.target === member.index);
  if (!earlyRead || !publishes || (earlyRead.isHidden && !p.hasThreads)) return;
  p.program.warnOnce({
    code: "early-stores",
    message: `${earlyRead.by} read a value in the window of ${p.rank.name} while that computed, and already saw all that it would store`,
    at: p.guest.here(),
    hint: "if it waits for a flag there, the time is too short; set it by an accumulate, or see the limits in docs/one-sided.md",
  });
}

/** Returns a test of its bits. */
function assertion(bits: number, allowed: number): (bit: number) => boolean {
  check((bits & ~allowed) === 0, "ERR_ASSERT", `${bits} is not an assertion of this call`);
  return (bit) => (bits & bit) !== 0;
}

const epochOf = (how: "post" | "start", allowed: number) =>
  synchronising(`MPI_Win_${how}`, "MPI_Group group, int assertion", (group, bits) => ({
    how,
    group,
    isUnchecked: assertion(bits, allowed)(MPI.MODE_NOCHECK),
  }));

const flushes = (name: string, isLocal: boolean) => [
  synchronising(name, "int rank", (rank) => ({ how: "flush", target: destinationOf(rank), isLocal })),
  synchronising(`${name}_all`, "", () => ({ how: "flush", target: EVERY_RANK, isLocal })),
];

export const ONE_SIDED_CALLS: readonly Binding[] = [
  timed(`MPI_Win_create(void *base, ${SHAPE}, MPI_Win *win)`, (p, ...args) =>
    create(p, MPI.WIN_FLAVOR_CREATE, ...args),
  ),
  ...Object.entries({ "": MPI.WIN_FLAVOR_ALLOCATE, _shared: MPI.WIN_FLAVOR_SHARED }).map(([ending, flavor]) =>
    timed(`MPI_Win_allocate${ending}(${SHAPE}, void **base, MPI_Win *win)`, (p, size, unit, hints, comm, base, win) =>
      create(p, flavor, base, size, unit, hints, comm, win),
    ),
  ),
  timed("MPI_Win_create_dynamic(MPI_Info hints, MPI_Comm comm, MPI_Win *win)", (p, hints, comm, win) =>
    create(p, MPI.WIN_FLAVOR_DYNAMIC, MPI.BOTTOM, 0, 1, hints, comm, win),
  ),
  local("MPI_Win_attach(MPI_Win win, void *base, MPI_Aint size)", (p, { member }, base, size) => {
    check(size >= 0, "ERR_SIZE", `the size is ${size}`);
    p.memory.require(base, size);
    attach(member, base, size);
    p.guest.expose(base, size);
  }),
  local("MPI_Win_detach(MPI_Win win, const void *base)", (p, { member }, base) => {
    detach(member, base);
    p.guest.withdraw(base);
  }),
  local(
    "MPI_Win_shared_query(MPI_Win win, int rank, MPI_Aint *size, int *disp_unit, void **baseptr)",
    (_, { base, member }, rank, size, unit, address) => {
      const { exposures } = member.window;
      const { shared } = exposures[0];
      check(shared, "ERR_RMA_FLAVOR", "the window was not made by MPI_Win_allocate_shared");
      const firstWithMemory = () => exposures.findIndex((each) => each.size > 0);
      const index = rank === MPI.PROC_NULL ? Math.max(0, firstWithMemory()) : rank;
      check(exposures[index], "ERR_RANK", `${rank} is no rank of the window`);
      size.set(exposures[index].size);
      unit.set(exposures[index].unit);
      address.set(base - shared.starts[member.member.index] + shared.starts[index]);
    },
  ),
  timed("MPI_Win_free(MPI_Win *win)", function* (p, held) {
    p.objects.blamed = held.get();
    const win = held.object();
    requireClosed(win.member);
    yield* deleteAttributes(p, win);
    yield* synchronise(win.member, { how: "free" });
    held.remove();
    const { regions } = win.member.window.exposures[win.member.member.index];
    for (const base of regions?.keys() ?? [win.base]) p.guest.withdraw(base);
    win.release?.();
    if (win.cells) p.guest.free(win.cells);
  }),
  local("MPI_Win_get_group(MPI_Win win, MPI_Group *group)", (_, { member }, group) =>
    group.add(member.window.communicator.group),
  ),
  local("MPI_Win_set_info(MPI_Win win, MPI_Info hints)", (_, win, hints) => {
    win.info = new Map([...win.info, ...hints]);
  }),
  local("MPI_Win_get_info(MPI_Win win, MPI_Info *info)", (_, win, info) => {
    const usual = { no_locks: "false", accumulate_ordering: "rar,raw,war,waw", accumulate_ops: "same_op_no_op" };
    const same = { same_size: "false", same_disp_unit: "false", alloc_shared_noncontig: "false" };
    info.add(new Map([...Object.entries({ ...usual, ...same }), ...win.info]));
  }),

  ...ACCESS_CALLS,

  synchronising("MPI_Win_fence", "int assertion", (bits) => {
    const has = assertion(bits, MPI.MODE_NOSTORE | MPI.MODE_NOPUT | MPI.MODE_NOPRECEDE | MPI.MODE_NOSUCCEED);
    return { how: "fence", isFirst: has(MPI.MODE_NOPRECEDE), isLast: has(MPI.MODE_NOSUCCEED) };
  }),
  epochOf("post", MPI.MODE_NOCHECK | MPI.MODE_NOSTORE | MPI.MODE_NOPUT),
  epochOf("start", MPI.MODE_NOCHECK),
  synchronising("MPI_Win_complete", "", () => ({ how: "complete" })),
  synchronising("MPI_Win_wait", "", () => ({ how: "wait" })),
  timed("MPI_Win_test(MPI_Win win, int *flag)", function* (_, { member }, flag) {
    flag.require();
    flag.set(yield* testWindow(member));
  }),
  synchronising("MPI_Win_lock", "int lock_type, int rank, int assertion", (type, rank, bits) => {
    assertion(bits, MPI.MODE_NOCHECK);
    check(type === MPI.LOCK_EXCLUSIVE || type === MPI.LOCK_SHARED, "ERR_LOCKTYPE", `${type} is not a type of lock`);
    return { how: "lock", target: destinationOf(rank), isExclusive: type === MPI.LOCK_EXCLUSIVE };
  }),
  synchronising("MPI_Win_lock_all", "int assertion", (bits) => {
    assertion(bits, MPI.MODE_NOCHECK);
    return { how: "lock", target: EVERY_RANK, isExclusive: false };
  }),
  synchronising("MPI_Win_unlock", "int rank", (rank) => ({ how: "unlock", target: destinationOf(rank) })),
  synchronising("MPI_Win_unlock_all", "", () => ({ how: "unlock", target: EVERY_RANK })),
  ...flushes("MPI_Win_flush", false),
  ...flushes("MPI_Win_flush_local", true),
  timed("MPI_Win_sync(MPI_Win win)", (p, win) => {
    const { member, flavor } = win;
    warnOfEarlyReader(p, win, { how: "sync" });
    if (flavor === MPI.WIN_FLAVOR_SHARED) warnOfEarlyStores(p, member.window.communicator.ranks);
    return synchronise(member, { how: "sync" });
  }),

  ...attributeCalls({ kind: "Win", cType: "MPI_Win", find: winOf, predefined: predefinedAttribute }),
  ...handlerCalls("Win", winOf),
];
