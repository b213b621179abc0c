// The waits, the tests and cancelling. As in MPI, they pass over operations that are not active.
import { Flag } from "../common/flags.ts";
import { Mistake } from "../common/mistake.ts";
import { AttachedBuffers } from "../messages/attached-buffer.ts";
import { Candidates } from "../messages/candidates.ts";
import type { Chooser } from "../messages/chooser.ts";
import { awaitPending, type Operation, type Pending, requestsOf } from "../messages/operation.ts";
import { LISTED, Polling } from "../messages/polling.ts";
import type { Request } from "../messages/request.ts";
import { Transport } from "../messages/transport.ts";
import type { Rank } from "../ranks/rank.ts";
import type { Routine } from "../ranks/rank-code.ts";
import { type Selection, tracerOf } from "./tracer.ts";

export { Candidates };

const isActive = (operation: Operation) => operation.isActive;
const isDue = (operation: Operation) => operation.isActive && operation.isComplete;
const pendingOf = (operations: readonly Operation[]) => operations.filter(isActive).map(({ pending }) => pending);

/** The places that the run's chooser picks, unless no operation is active. */
function* choose(
  chooser: Chooser,
  rank: Rank,
  kind: "one" | "some" | "all",
  list: readonly Operation[],
  blocks: boolean,
): Routine<readonly number[] | undefined> {
  if (!list.some(isActive)) return undefined;
  const operations = list.map((each, place) =>
    each.isActive && list.indexOf(each) === place ? each.requests : undefined,
  );
  return yield* chooser.ask(rank, { kind, operations, blocks });
}

/** Only a checked run can have one, so others are spared the look-up. */
const chooserOf = ({ job }: Rank) => (job.isChecked ? job.stateOf(Transport).chooser : undefined);

export function waitAll(rank: Rank, operations: readonly Operation[]): void {
  tracerOf(rank)?.note(rank, { kind: "wait", done: pendingOf(operations) });
  const rest = collect(operations);
  if (rest) rank.strand.perform(rest);
}

/** The operations among which the rank's next call chooses. */
export const among = (rank: Rank, operations: readonly Operation[]) => Candidates.of(rank, operations, (each) => each);

/** Waits for one operation, and completes up to `most`. The list that it returns is empty only if none was active. */
export function* waitSome(candidates: Candidates, most: number): Routine<number[]> {
  while (candidates.activeCount > 0 && candidates.dueCount === 0) yield candidates.await();
  const { rank, operations } = candidates;
  const chooser = chooserOf(rank);
  const chosen = chooser && (yield* choose(chooser, rank, most === 1 ? "one" : "some", operations, true));
  return yield* collectChosen(candidates, most === 1 ? "waitany" : "waitsome", chosen ?? candidates.duePlaces(most));
}

/** Looks once, and completes up to `most` operations. */
export function* testSome(candidates: Candidates, most: number): Routine<number[]> {
  const { rank, operations } = candidates;
  const chooser = chooserOf(rank);
  const chosen = chooser && (yield* choose(chooser, rank, most === 1 ? "one" : "some", operations, false));
  const succeeds = () => (chosen?.length ?? candidates.dueCount) > 0;
  if (yield* rank.job.stateOf(Polling).test(rank, operations[0] ?? rank, succeeds)) noteFound(rank, operations);
  return yield* collectChosen(candidates, most === 1 ? "testany" : "testsome", chosen ?? candidates.duePlaces(most));
}

/** Completes all the operations, or none. */
export function* testAll(rank: Rank, operations: readonly Operation[]): Routine<boolean> {
  const first = operations.find(isActive);
  if (first === undefined) return true;
  const isOpen = (operation: Operation) => operation.isActive && !operation.isComplete;
  // Operations tend to complete in one order or the other, so a search from both ends soon meets an open one.
  const isOver = () => !operations.some((each, i) => isOpen(each) || isOpen(operations[operations.length - 1 - i]));
  const chooser = chooserOf(rank);
  const chosen = chooser && (yield* choose(chooser, rank, "all", operations, false));
  const succeeds = yield* rank.job.stateOf(Polling).test(rank, first, chosen ? () => chosen.length > 0 : isOver);
  if (succeeds) noteFound(rank, operations);
  yield* collectDue(rank, "test", succeeds ? operations.filter(isActive) : [], operations);
  return succeeds;
}

/** Replays a test that failed. The recorded program went on without the operations, so even complete ones stay active. */
export function* failTest(rank: Rank, kind: Selection, operations: readonly Operation[]): Routine {
  yield* rank.job.stateOf(Polling).test(rank, LISTED, () => false);
  tracerOf(rank)?.note(rank, { kind, done: [], others: pendingOf(operations) });
}

/** A wait without an `Operation`, for a replay that keeps its own list of what is open and has no data to finish. */
export function waitFor(rank: Rank, done: readonly Pending[]): void {
  tracerOf(rank)?.note(rank, { kind: "wait", done });
  for (let i = 0; i < done.length; i++) awaitPending(rank, done[i]);
}

/** The test that goes with `waitFor`. */
export function* testFor(rank: Rank, pending: Pending): Routine<boolean> {
  const requests = requestsOf(pending);
  const isDone = yield* rank.job
    .stateOf(Polling)
    .test(rank, LISTED, () => requests.every((each) => each.has(Flag.complete)));
  tracerOf(rank)?.note(rank, { kind: "test", done: isDone ? [pending] : [], others: isDone ? [] : [pending] });
  if (!isDone) return false;
  for (const request of requests) request.flags |= Flag.polled;
  awaitPending(rank, pending);
  return true;
}

/** Lets an operation go on with nobody to complete it. */
export function forget(rank: Rank, operation: Operation): void {
  if (!operation.isActive) return;
  tracerOf(rank)?.note(rank, { kind: "forget", pending: operation.pending });
  operation.close();
}

/** Nothing will complete a forgotten receive, so its front end has its data unpacked. Returns whether that has come. */
export function deliverForgotten(receive: Request): boolean {
  if (!receive.has(Flag.complete)) return false;
  receive.unpackInto?.unpack(receive.bytes.part(0, Math.min(receive.bytes.length, receive.match?.bytes.length ?? 0)));
  return true;
}

/** Withdraws a send or a receive that nothing has matched, which completes its operation. Returns whether it could. */
export function cancel(rank: Rank, operation: Operation): boolean {
  const { requests, finish } = operation;
  if (finish || requests.some((request) => request.inCollective)) {
    throw new Mistake("bad-request", `the request of ${operation.origin.call} cannot be cancelled`, {
      hint: "only sends and receives can be; wait for a collective",
    });
  }
  if (!operation.isActive || requests.length === 0) return false;
  const { transport } = requests[0].member.communicator;
  transport.chooser?.overlook("whether a request is cancelled before it is matched");
  // MPI has the wait after a cancel return whatever the peer does.
  requests[0].flags |= Flag.polled;
  if (!transport.withdraw(requests[0])) return false;
  transport.chooser?.forget(requests[0]);
  rank.job.stateOf(AttachedBuffers).remove(requests[0]);
  tracerOf(rank)?.note(rank, { kind: "cancel", pending: operation.pending });
  operation.close();
  return true;
}

/** Collects the complete operations at these places of the list, and returns the places. */
function* collectChosen(candidates: Candidates, kind: Selection, places: readonly number[]): Routine<number[]> {
  const { rank, operations } = candidates;
  const due = places.map((place) => operations[place]);
  yield* collectDue(rank, kind, due, operations);
  candidates.endCall();
  return [...places];
}

function* collectDue(rank: Rank, kind: Selection, due: Operation[], operations: readonly Operation[]): Routine {
  const tracer = tracerOf(rank);
  if (tracer) {
    const done = new Set(due);
    tracer.note(rank, { kind, done: pendingOf(due), others: pendingOf(operations.filter((each) => !done.has(each))) });
  }
  for (const { requests } of due) for (const request of requests) request.flags |= Flag.polled;
  const rest = collect(due);
  yield;
  if (rest) yield* rest;
}

/** Closes the operations and has their rank await their requests. Returns what must be done after that, if anything. */
function collect(operations: readonly Operation[]): Routine | undefined {
  let finishes: (() => void)[] | undefined;
  for (const operation of operations) {
    if (!operation.isActive) continue;
    operation.close();
    operation.await();
    const { finish } = operation;
    if (!finish) continue;
    finishes ??= [];
    finishes.push(finish);
  }
  return finishes && inTurn(finishes);
}

function* inTurn(finishes: readonly (() => void)[]): Routine {
  for (const finish of finishes) yield finish();
}

/** Tells the observer what a successful test found, so that the polls before it are known as a wait for that. */
function noteFound({ id, job: { observer } }: Rank, operations: readonly Operation[]): void {
  if (!observer) return;
  for (const request of operations.filter(isDue).flatMap(({ requests }) => requests)) {
    if (request.has(Flag.strand) && request.message >= 0) observer.polled(id, request.message);
    const send = request.has(Flag.send) ? request : request.match;
    if (send?.has(Flag.arrived) && !request.has(Flag.detached)) observer.polled(id, send.message);
  }
}
