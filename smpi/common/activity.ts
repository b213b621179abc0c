/** What a rank does with its time. At every instant of its life it does exactly one of these. */
export const ACTIVITIES = [
  "computing",
  "transferring",
  "waiting",
  "overhead",
  "sleeping",
  "packing",
  "unpacking",
  "io",
  "copying",
] as const;

export type ActivityName = (typeof ACTIVITIES)[number];

/** An activity's place in `ACTIVITIES`. */
export enum Activity {
  computing = 0,
  /** Blocked in an MPI call while a message that it waits for is on the network. */
  transferring = 1,
  /** Blocked in an MPI call while no message that it waits for has left: a peer is late. */
  waiting = 2,
  /** Inside the MPI library: the cost of a send, a receive or a poll. */
  overhead = 3,
  sleeping = 4,
  /** Gathering non-contiguous data into a message. */
  packing = 5,
  unpacking = 6,
  /** Blocked while storage serves a request of its own, on the way there and back included. */
  io = 7,
  /** Copying or combining a collective's data in its own memory. */
  copying = 8,
}
