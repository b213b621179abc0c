// Requests as a C program holds them.

import type { Rank } from "../../calls/job.ts";
import { Operation, type Request, type Started } from "../../calls/messages.ts";
import { MpiError } from "../abi/errors.ts";
import type { Callback } from "../dialects/dialect.ts";
import type { HandlePointer } from "./handles.ts";
import { type CStatus, EMPTY_STATUS, NOBODY_STATUS } from "./statuses.ts";

/** The callbacks of a generalized request. */
export interface Generalized {
  readonly query: Callback;
  readonly free: Callback;
  readonly cancel: Callback;
  readonly state: number;
  isComplete: boolean;
  isFreed: boolean;
}

export interface CRequest {
  /** The handle of the communicator, window or file whose error handler applies. */
  readonly owner: number;
  readonly operation?: Operation;
  readonly isPersistent?: boolean;
  readonly generalized?: Generalized;
  /** It has a status if the core is done with it, but the program has yet to wait for it. */
  status?: CStatus;
}

export type RequestPointer = HandlePointer<CRequest>;

export function statusOf(receive: Request | undefined): CStatus {
  if (!receive?.match) return receive ? NOBODY_STATUS : EMPTY_STATUS;
  const { source, tag, bytes } = receive.match;
  const room = receive.bytes.length;
  if (bytes.length <= room) return { source, tag, bytes: bytes.length };
  const error = new MpiError("ERR_TRUNCATE", `a message of ${bytes.length} bytes met a buffer of ${room}`);
  return { source, tag, bytes: room, error };
}

export const received = (requests: readonly Request[]): CStatus => statusOf(requests[0]);
export const noStatus = (): CStatus => EMPTY_STATUS;

/** Gives the program a request. `start` posts it, now or at each MPI_Start. */
export function addRequest(
  rank: Rank,
  request: RequestPointer,
  owner: { readonly handle: number },
  start: () => Started,
  result: (requests: readonly Request[]) => CStatus = noStatus,
  isPersistent = false,
): void {
  request.require();
  const operation = new Operation(rank, isPersistent ? start : start(), result);
  request.add({ owner: owner.handle, operation, isPersistent, generalized: undefined, status: undefined });
}
