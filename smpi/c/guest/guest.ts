// All that the bindings know of the process that calls them. node/native/ implements it.
import type { Location } from "../../../base/errors.ts";
import type { Routine, Site } from "../../calls/job.ts";
import type { Memory } from "./memory.ts";

/** A place in the memory of some guest. */
export interface Place {
  readonly guest: Guest;
  readonly base: number;
}

/** The memory that the guests of a shared window have in common. */
export interface Segment {
  /** Maps it into a guest at `base`, until `leave` is called. */
  join(guest: Guest): { readonly base: number; leave(): void };
  /** One of its mappings. */
  readonly current: Place;
}

/** One rank's code. Its values, handles, addresses and pointers to functions are all numbers here. */
export interface Guest {
  readonly memory: Memory;
  /** The guest runs these whenever its code is about to go on. */
  readonly beforeRunning: Set<() => void>;
  /** Whether a call may wait now. It may not inside `callNow`. */
  readonly mayWait: boolean;

  /** A cheap note of where the latest call was made, and the same in words. */
  site(): Site;
  here(): Location | undefined;

  /** Takes memory from the program's heap, or fails with MPI_ERR_NO_MEM. */
  allocate(bytes: number): number;
  free(address: number): void;
  /**
   * This memory is in a window from now on, so what the program stores there is to be seen only once it has computed
   * that. Returns how many bytes at each of its ends can be kept so.
   */
  expose(base: number, bytes: number): number;
  withdraw(base: number): void;
  createSegment(bytes: number): Segment;

  /** Runs one of the program's functions, which may itself call MPI. */
  callBack(pointer: number, args: readonly number[]): Routine<number>;
  /** Runs a function that must not wait, such as an operator in the middle of a collective. */
  callNow(pointer: number, args: readonly number[]): void;
  /** Applies a predefined operator to two arrays of long doubles, since JavaScript has no such numbers. */
  combineLongDoubles(operator: number, type: number, lower: number, higher: number, count: number): void;
}
