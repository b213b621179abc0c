// The one-sided calls that move data.
import { Buffer, typesMatch } from "../../calls/datatypes.ts";
import type { Routine } from "../../calls/job.ts";
import { type Access, accessWindow } from "../../calls/windows.ts";
import { MPI } from "../abi/constants.ts";
import { check } from "../abi/errors.ts";
import { type Binding, timed } from "../binding.ts";
import type { Arguments } from "../marshalling.ts";
import type { Win } from "../objects/objects.ts";
import type { COperator } from "../objects/operators.ts";
import type { Process } from "../objects/process.ts";
import { addRequest, type RequestPointer } from "../objects/requests.ts";
import { bufferOf, type CType, committed, Items } from "../objects/types.ts";
import { type CExposure, partOf } from "../objects/windows.ts";
import { reductionFor } from "../reductions.ts";
import { destinationOf } from "./point-to-point.ts";

const TARGET = "int target, MPI_Aint disp, int target_count, MPI_Datatype target_type";
const ORIGIN = "void *origin, int count, MPI_Datatype type";
const RESULT = "void *result, int result_count, MPI_Datatype result_type";

/** A longer read is taken for one of data, which no rank waits on. */
const FLAG_BYTES = 64;

type Target = Arguments<typeof TARGET>;
type Parts = Omit<Access, "target" | "layout">;

function noteEarlyRead(exposure: CExposure, by: string, offset: number): void {
  const { hiddenBytes = 0, size, earlyRead } = exposure;
  if (earlyRead?.isHidden === false) return;
  exposure.earlyRead = { by, isHidden: offset < hiddenBytes || (hiddenBytes > 0 && offset >= size - hiddenBytes) };
}

function* access(p: Process, win: Win, parts: Parts, to: Target, request?: RequestPointer): Routine {
  const [peer, displacement, count, targetType] = to;
  const [target, type] = [destinationOf(peer), committed(targetType)];
  check(count >= 0, "ERR_COUNT", `the target's count is ${count}`);
  check(displacement >= 0 || win.flavor === MPI.WIN_FLAVOR_DYNAMIC, "ERR_DISP", `the displacement is ${displacement}`);
  request?.require();
  const bufferAt = (offset: number) => {
    const { exposures, communicator } = win.member.window;
    const { guest, base } = partOf(exposures, target);
    if (parts.result && parts.result.size <= FLAG_BYTES && communicator.ranks[target].call === "compute")
      noteEarlyRead(exposures[target], p.rank.name, offset);
    return bufferOf(guest, base + offset, count, type);
  };
  const started = yield* accessWindow(win.member, {
    ...parts,
    target,
    layout: new Buffer(undefined, 0, count, type.type),
    place: { displacement, stored: new Buffer(undefined, 0, count, type.type), bufferAt },
    hasRequest: request !== undefined,
  });
  if (request) addRequest(p.rank, request, win, () => started);
}

/** What an atomic access sends. */
function combining(p: Process, origin: Items, op: COperator, targetType: CType): Parts {
  check(op.callback === undefined, "ERR_OP", "one-sided calls take only predefined operators");
  if (op.handle === MPI.NO_OP) return { isAtomic: true };
  const [sent, held] = [origin.buffer(), committed(targetType).type];
  const [ours, theirs] = [sent.type.element, held.element];
  const isAlike = sent.size === 0 || held.size === 0 || (ours && theirs && typesMatch(ours, theirs, ours.size));
  check(isAlike, "ERR_TYPE", "the two sides must be made of one and the same predefined type");
  return { sent, isAtomic: true, op: op.handle === MPI.REPLACE ? undefined : reductionFor(p, op, origin.type) };
}

/** A call and its twin with a request. `read` gets the arguments before the window. */
function accesses<List extends string>(
  name: string,
  parameters: List,
  read: (p: Process, ...args: Arguments<List>) => [Parts, Target],
) {
  const bind = (prototype: string, trailing: number) =>
    timed(prototype, (p, ...args) => {
      const [win, request] = args.splice(-trailing) as [Win, RequestPointer?];
      return access(p, win, ...read(p, ...(args as Arguments<List>)), request);
    });
  return [
    bind(`MPI_${name}(${parameters}, MPI_Win win)`, 1),
    bind(`MPI_R${name.toLowerCase()}(${parameters}, MPI_Win win, MPI_Request *request)`, 2),
  ];
}

/** The one item of a predefined type at each of these addresses. */
function singles(p: Process, type: CType, ...addresses: number[]): Items[] {
  check(!type.contents, "ERR_TYPE", "the datatype must be a predefined one");
  return addresses.map((address) => new Items(p.guest, p.objects.types, address, 1, type.handle));
}

export const ACCESS_CALLS: readonly Binding[] = [
  ...accesses("Put", `const ${ORIGIN}, ${TARGET}`, (_, origin, ...to) => [
    { sent: origin.buffer(), isAtomic: false },
    to,
  ]),
  ...accesses("Get", `${ORIGIN}, ${TARGET}`, (_, origin, ...to) => [{ result: origin.buffer(), isAtomic: false }, to]),
  ...accesses("Accumulate", `const ${ORIGIN}, ${TARGET}, MPI_Op op`, (p, origin, target, disp, count, type, op) => {
    check(op.handle !== MPI.NO_OP, "ERR_OP", "MPI_NO_OP is only for the calls that fetch");
    return [combining(p, origin, op, type), [target, disp, count, type]];
  }),
  ...accesses(
    "Get_accumulate",
    `const ${ORIGIN}, ${RESULT}, ${TARGET}, MPI_Op op`,
    (p, origin, result, target, disp, count, type, op) => [
      { ...combining(p, origin, op, type), result: result.buffer() },
      [target, disp, count, type],
    ],
  ),
  timed(
    "MPI_Fetch_and_op(const void *origin, void *result, MPI_Datatype type, int target, MPI_Aint disp, MPI_Op op, MPI_Win win)",
    (p, from, into, type, target, disp, op, win) => {
      const [origin, result] = singles(p, type, from, into);
      return access(p, win, { ...combining(p, origin, op, type), result: result.buffer() }, [target, disp, 1, type]);
    },
  ),
  timed(
    "MPI_Compare_and_swap(const void *origin, const void *compare, void *result, MPI_Datatype type, int target, MPI_Aint disp, MPI_Win win)",
    (p, origin, compare, into, type, target, disp, win) => {
      const [sent, expected, result] = singles(p, type, origin, compare, into).map((item) => item.buffer());
      const isExact = !["floating", "complex", "pair"].includes(sent.type.group as string);
      check(isExact, "ERR_TYPE", "the datatype must be an integer, a logical or a byte");
      return access(p, win, { sent, expected, result, isAtomic: true }, [target, disp, 1, type]);
    },
  ),
];
