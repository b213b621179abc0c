/**
 * What one rank did, in columns because a run records millions of states.
 * State i covers [ends[i - 1], ends[i]); the first starts at `start`. `ends` strictly increases.
 */
export interface RankTrack {
  /** "2" for rank 2, and "2.1" for its first further thread. */
  readonly label: string;
  readonly host: string;
  /** 0, except for a thread. */
  readonly start: number;
  readonly ends: Float64Array;
  /** Places in `ACTIVITIES`. */
  readonly activities: Uint8Array;
  /** The call that the rank was in, as a place in `Timeline.callNames`. */
  readonly calls: Uint16Array;
  /** The regions that it was in, as a place in `Timeline.regionNames`. */
  readonly regions: Uint16Array;
  /** The message whose departure or arrival ended the state, or -1. */
  readonly causes: Int32Array;
}

/** Every message, in the order of sending. Columns may be longer than `count`. A time that the run did not reach is NaN. */
export interface MessageLog {
  readonly count: number;
  /** Ranks. */
  readonly sources: Int32Array;
  readonly destinations: Int32Array;
  readonly tags: Int32Array;
  readonly bytes: Float64Array;
  /** The collective that sent it, as a place in `Timeline.collectives`, or -1 for the program's own messages. */
  readonly collectives: Int32Array;
  readonly sendPosted: Float64Array;
  readonly receivePosted: Float64Array;
  readonly departed: Float64Array;
  readonly arrived: Float64Array;
}

/** The recording of a run. */
export interface Timeline {
  /** The simulated time at which the run ended. */
  readonly duration: number;
  /** The ranks of the world, then the threads that they started. */
  readonly ranks: readonly RankTrack[];
  readonly messages: MessageLog;
  /** Such as "compute", "send" and "allreduce". */
  readonly callNames: readonly string[];
  /** Such as "solve/halo". Outside every region, the name is empty. */
  readonly regionNames: readonly string[];
  /** One entry for each collective operation, whatever its number of ranks. */
  readonly collectives: readonly { readonly name: string; readonly algorithm: string }[];
}
