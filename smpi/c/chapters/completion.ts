// Starting, completing and freeing requests. Generalized requests are here too.

import { Mistake, type Routine } from "../../calls/job.ts";
import type { Operation, Request } from "../../calls/messages.ts";
import * as messages from "../../calls/messages.ts";
import { MPI } from "../abi/constants.ts";
import { check, counted, MpiError } from "../abi/errors.ts";
import { anyTime, type Binding, local, timed } from "../binding.ts";
import { Signature } from "../callbacks.ts";
import type { Pointer } from "../guest/memory.ts";
import type { Process } from "../objects/process.ts";
import type { CRequest, Generalized, RequestPointer } from "../objects/requests.ts";
import { type CStatus, EMPTY_STATUS, IDLE_STATUS, StatusPointer } from "../objects/statuses.ts";

const REQUESTS = "int count, MPI_Request requests[]";

/** A slot is undefined if it holds MPI_REQUEST_NULL. */
type Slot = CRequest | undefined;

const slotOf = (p: Process, handle: number): Slot =>
  handle === MPI.REQUEST_NULL ? undefined : p.objects.requests.get(handle);

const slotsOf = (p: Process, requests: RequestPointer, count: number): Slot[] =>
  requests.read(counted(count)).map((handle) => slotOf(p, handle));

/** Whether it is complete without the core's help. */
const isDone = (slot: Slot) =>
  slot !== undefined && (slot.status !== undefined || slot.generalized?.isComplete === true);
const isActive = (slot: Slot) => slot !== undefined && (isDone(slot) || (slot.operation?.isActive ?? true));

function operationsOf(slots: readonly Slot[]): Operation[] {
  const operations: Operation[] = [];
  for (const slot of slots) if (slot?.operation?.isActive) operations.push(slot.operation);
  return operations;
}

function neverCompletes(): Mistake {
  return new Mistake("bad-wait", "it waits for a generalized request that is not complete", {
    hint: "no other thread can call MPI_Grequest_complete meanwhile, so call that first",
  });
}

const CALLBACKS = {
  query: new Signature("void *state, MPI_Status *status"),
  free: new Signature("void *state"),
  cancel: new Signature("void *state, int complete"),
};

/** Runs a callback of a generalized request, and returns its failure if it fails. */
function* callBack(p: Process, request: Generalized, name: "query" | "free" | "cancel", ...args: number[]) {
  const code = yield* CALLBACKS[name].call(p, request[name], [request.state, ...args]);
  return code === MPI.SUCCESS ? undefined : new MpiError(code, `a generalized request's ${name} function failed`);
}

/** Asks a generalized request for its status. */
function* query(p: Process, generalized: Generalized): Routine<CStatus> {
  const block = p.scratch.take(4 * p.dialect.abi.status.ints);
  const room = new StatusPointer(p.memory, block.address, p.dialect);
  room.set(EMPTY_STATUS);
  const error = yield* callBack(p, generalized, "query", room.address);
  const status = { ...room.get(), error };
  p.scratch.giveBack(block);
  return status;
}

/** A generalized request ends once it is both complete and freed, in either order. */
function* endIfDue(p: Process, handle: number, generalized: Generalized): Routine {
  if (!generalized.isComplete || !generalized.isFreed) return;
  p.objects.requests.remove(handle);
  const error = yield* callBack(p, generalized, "free");
  if (error) throw error;
}

/** Returns the status of a completed request. It frees the one at `place`, unless that is persistent. */
function release(p: Process, slot: CRequest, requests: RequestPointer, place: number): CStatus {
  const status = slot.status ?? (slot.operation?.takeResult() as CStatus);
  slot.status = undefined;
  if (!slot.isPersistent) requests.remove(place);
  if (status.error) p.objects.blamed = slot.owner;
  return status;
}

function* settle(p: Process, slot: CRequest, generalized: Generalized): Routine {
  const status = yield* query(p, generalized);
  const error = yield* callBack(p, generalized, "free");
  slot.status = { ...status, error: status.error ?? error };
}

/** Releases the requests at these places. An undefined place has an empty status. */
function* releaseAll(
  p: Process,
  slots: readonly Slot[],
  requests: RequestPointer,
  places: readonly (number | undefined)[],
): Routine<CStatus[]> {
  const statuses: CStatus[] = [];
  for (const place of places) {
    const slot = slots[place ?? -1];
    if (slot?.generalized) yield* settle(p, slot, slot.generalized);
    statuses.push(slot ? release(p, slot, requests, place as number) : IDLE_STATUS);
  }
  return statuses;
}

/** Completes all of the requests. With a `flag` it only tests, and may complete none. */
function* all(p: Process, count: number, requests: RequestPointer, flag?: Pointer): Routine<CStatus[] | undefined> {
  const { rank } = p;
  const slots = slotsOf(p, requests, count);
  const places = slots.map((slot, place) => (isActive(slot) ? place : undefined));
  const isStuck = slots.some((slot) => slot?.generalized?.isComplete === false);
  if (flag === undefined) {
    if (isStuck) throw neverCompletes();
    yield messages.waitAll(rank, operationsOf(slots));
  } else {
    // The core knows no generalized request. A test of nothing fails too, and costs as much in a trace.
    if (isStuck) yield* messages.testSome(messages.among(rank, []), 1);
    const succeeds = !isStuck && (yield* messages.testAll(rank, operationsOf(slots)));
    flag.set(succeeds);
    if (!succeeds) return undefined;
  }
  return yield* releaseAll(p, slots, requests, places);
}

/** Completes up to `most`, and returns their places and statuses, or undefined if none is active. */
function* some(p: Process, count: number, requests: RequestPointer, most: number, waits: boolean) {
  const slots = slotsOf(p, requests, count);
  if (!slots.some(isActive)) return undefined;
  let places = [...slots.keys()].filter((place) => isDone(slots[place])).slice(0, most);
  if (places.length === 0) {
    const pending = [...slots.keys()].filter((place) => slots[place]?.operation?.isActive);
    if (waits && pending.length === 0) throw neverCompletes();
    const found = yield* (waits ? messages.waitSome : messages.testSome)(
      messages.among(p.rank, operationsOf(slots)),
      most,
    );
    places = found.map((i) => pending[i]);
  }
  return { places, statuses: yield* releaseAll(p, slots, requests, places) };
}

function* any(
  p: Process,
  count: number,
  requests: RequestPointer,
  index: Pointer,
  status: StatusPointer,
  flag?: Pointer,
): Routine {
  const done = yield* some(p, count, requests, 1, flag === undefined);
  const succeeds = done?.places.length !== 0;
  index.set(done?.places[0] ?? MPI.UNDEFINED);
  flag?.set(succeeds);
  if (succeeds) status.finish(done?.statuses[0] ?? IDLE_STATUS);
}

const several = (name: string, waits: boolean) =>
  timed(
    `${name}(${REQUESTS}, int *outcount, int indices[], MPI_Status *statuses)`,
    function* (p, count, requests, outcount, indices, statuses) {
      const done = yield* some(p, count, requests, Number.POSITIVE_INFINITY, waits);
      outcount.set(done?.places.length ?? MPI.UNDEFINED);
      indices.write(done?.places ?? []);
      statuses.finishAll(done?.statuses ?? []);
    },
  );

function start(p: Process, count: number, requests: RequestPointer): void {
  for (const slot of slotsOf(p, requests, count)) {
    p.objects.blamed = slot?.owner;
    check(slot?.isPersistent && !slot.status, "ERR_REQUEST", "the request is not an inactive persistent one");
    slot.operation?.start();
  }
}

/** The data of a freed receive is unpacked before the program next runs after its arrival. */
function adopt({ guest: { beforeRunning } }: Process, receive: Request): void {
  const deliver = () => messages.deliverForgotten(receive) && beforeRunning.delete(deliver);
  beforeRunning.add(deliver);
}

export const COMPLETION_CALLS: readonly Binding[] = [
  timed("MPI_Wait(MPI_Request *request, MPI_Status *status)", function* (p, request, status) {
    status.finish(((yield* all(p, 1, request)) as CStatus[])[0]);
  }),
  timed("MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)", function* (p, request, flag, status) {
    const statuses = yield* all(p, 1, request, flag);
    if (statuses) status.finish(statuses[0]);
  }),
  timed(`MPI_Waitall(${REQUESTS}, MPI_Status *statuses)`, function* (p, count, requests, statuses) {
    statuses.finishAll((yield* all(p, count, requests)) ?? []);
  }),
  timed(`MPI_Testall(${REQUESTS}, int *flag, MPI_Status *statuses)`, function* (p, count, requests, flag, statuses) {
    statuses.finishAll((yield* all(p, count, requests, flag)) ?? []);
  }),
  timed(`MPI_Waitany(${REQUESTS}, int *index, MPI_Status *status)`, any),
  timed(
    `MPI_Testany(${REQUESTS}, int *index, int *flag, MPI_Status *status)`,
    (p, count, requests, index, flag, status) => any(p, count, requests, index, status, flag),
  ),
  several("MPI_Waitsome", true),
  several("MPI_Testsome", false),
  timed(
    "MPI_Request_get_status(MPI_Request request?, int *flag, MPI_Status *status)",
    function* (p, handle, flag, status) {
      const slot = slotOf(p, handle);
      if (slot?.operation?.isActive && (yield* messages.testAll(p.rank, [slot.operation])))
        slot.status = slot.operation.takeResult() as CStatus;
      const isComplete = isDone(slot) || !isActive(slot);
      flag.set(isComplete);
      if (isComplete)
        status.finish(slot?.generalized ? yield* query(p, slot.generalized) : (slot?.status ?? IDLE_STATUS));
    },
  ),

  timed("MPI_Start(MPI_Request *request)", (p, request) => start(p, 1, request)),
  timed(`MPI_Startall(${REQUESTS})`, start),
  timed("MPI_Cancel(MPI_Request *request)", function* (p, request) {
    const slot = request.object();
    const { operation, generalized } = slot;
    p.objects.blamed = slot.owner;
    check(isActive(slot), "ERR_REQUEST", "the request is not active");
    if (operation?.isActive && messages.cancel(p.rank, operation)) slot.status = { ...EMPTY_STATUS, isCancelled: true };
    const error = generalized && (yield* callBack(p, generalized, "cancel", Number(generalized.isComplete)));
    if (error) throw error;
  }),
  local("MPI_Test_cancelled(const MPI_Status *status, int *flag)", (_, status, flag) =>
    flag.set(status.get().isCancelled === true),
  ),
  local("MPI_Request_free(MPI_Request *request)", function* (p, request) {
    const [handle, { operation, generalized, owner }] = [request.get(), request.object()];
    p.objects.blamed = owner;
    if (operation?.isActive) {
      const { finish, requests } = operation;
      const isCollective = finish || requests.some((each) => each.inCollective);
      check(!isCollective, "ERR_REQUEST", "the request of a collective must be completed, not freed");
      for (const each of requests) if (each.unpackInto) adopt(p, each);
      messages.forget(p.rank, operation);
    }
    if (!generalized) return request.remove();
    request.set(MPI.REQUEST_NULL);
    generalized.isFreed = true;
    yield* endIfDue(p, handle, generalized);
  }),

  local(
    "MPI_Grequest_start(MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn, MPI_Grequest_cancel_function *cancel_fn, void *state, MPI_Request *request)",
    (_, query, free, cancel, state, request) => {
      const generalized = { query, free, cancel, state, isComplete: false, isFreed: false };
      request.add({ owner: MPI.COMM_WORLD, generalized });
    },
  ),
  local("MPI_Grequest_complete(MPI_Request request?)", (p, handle) => {
    const { generalized } = p.objects.requests.get(handle);
    check(generalized, "ERR_REQUEST", "the request is not a generalized one");
    generalized.isComplete = true;
    return endIfDue(p, handle, generalized);
  }),
  ...(["source", "tag", "error"] as const).flatMap((field) => {
    const name = field === "error" ? "code" : field;
    return [
      local(`MPI_Status_get_${field}(const MPI_Status *status, int *${name})`, (_, status, out) =>
        out.set(status.publicField(field).get()),
      ),
      local(`MPI_Status_set_${field}(MPI_Status *status, int ${name})`, (_, status, value) =>
        status.publicField(field).set(value),
      ),
    ].map(anyTime);
  }),
  local("MPI_Status_set_cancelled(MPI_Status *status, int flag)", (_, status, flag) =>
    status.set({ ...status.get(), isCancelled: flag !== 0 }),
  ),
];
