import { grown, grownColumns } from "../base/columns.ts";
import { BACKGROUND } from "../models/network/dispatch.ts";
import type { LeadTime } from "../models/network/lead-time.ts";
import type { Conditions } from "../models/network/meter.ts";
import { Activity, NO_MESSAGE, type Observer } from "../smpi/calls/observers.ts";
import {
  blankMessages,
  blankStates,
  type MessageLog,
  type RankTrack,
  regionsOf,
  stretchOf,
  type Timeline,
} from "./timeline.ts";

const FIRST_CAPACITY = 1024;
const GROWTH = 4;
/** The columns of the message log that do not start as 0. */
const BLANKS = Object.entries(blankMessages(1)).flatMap(([name, column]) =>
  typeof column === "number" || column[0] === 0
    ? []
    : [[name as Exclude<keyof MessageLog, "count">, column[0]] as const],
);
const MOST_NAMES = 2 ** 16 - 1;
/** What the network tells of a convoy. */
const OF_THE_WAY = ["conditions", "extraTime", "switchQueues", "culprits", "contendedLinks", "lostToOthers"] as const;

/** Numbers names in the order in which they come. Past what a column can number, names share the last place. */
class Names {
  private readonly numbers = new Map<string, number>();
  private last: string | undefined = undefined;
  private lastNumber = 0;

  numberOf(name: string): number {
    if (name === this.last) return this.lastNumber;
    const { numbers } = this;
    if (!numbers.has(name) && numbers.size <= MOST_NAMES)
      numbers.set(numbers.size < MOST_NAMES ? name : "(others)", numbers.size);
    this.last = name;
    this.lastNumber = numbers.get(name) ?? MOST_NAMES;
    return this.lastNumber;
  }

  list(): string[] {
    return [...this.numbers.keys()];
  }
}

/** Writes down what it observes, and makes a timeline of it. */
export class Recorder implements Observer {
  // The states of all ranks, in the order in which they ended.
  stateCount = 0;
  private ranks = new Int32Array(FIRST_CAPACITY);
  private states = blankStates(FIRST_CAPACITY);
  /** By rank: its last state. */
  private readonly lastStates: number[];
  /** By rank: whether it has begun a call since that state. */
  private readonly hasNewCall: boolean[];

  private readonly callNames = new Names();
  private readonly regionKeys = new Names();
  private readonly culprits = new Names();
  private readonly threads = new Map<number, Pick<RankTrack, "label" | "start" | "parent">>();
  private readonly stalls = new Map<number, number>();
  private readonly collectives: { name: string; algorithm: string }[] = [];
  private readonly conditions: Conditions[] = [];
  /** Places in `conditions`, by a digest of their figures. A clash only costs a duplicate. */
  private readonly conditionPlaces = new Map<number, number>();
  private messageCount = 0;
  private messages = blankMessages(FIRST_CAPACITY);

  /** The timeline's times count from `origin`, which is when the job started. */
  constructor(
    ranks: number,
    private readonly origin = 0,
  ) {
    this.lastStates = new Array(ranks).fill(-1);
    this.hasNewCall = new Array(ranks).fill(true);
  }

  threadStarted(rank: number, parent: number, label: string, start: number): void {
    this.threads.set(rank, { label, start: start - this.origin, parent });
    while (this.lastStates.length <= rank) this.lastStates.push(-1);
    while (this.hasNewCall.length <= rank) this.hasNewCall.push(true);
  }

  callBegan(rank: number): void {
    this.hasNewCall[rank] = true;
  }

  activityEnded(rank: number, activity: Activity, call: string, region: string, now: number, cause: number): void {
    const time = now - this.origin;
    const callNumber = this.callNames.numberOf(call);
    const regionNumber = this.regionKeys.numberOf(region);
    const last = this.lastStates[rank];
    // A rank that waits for side strands shows their calls, which begin without it.
    const isAlike = last >= 0 && this.states.calls[last] === callNumber && this.states.regions[last] === regionNumber;
    const isNewCall = this.hasNewCall[rank] || !isAlike;
    this.hasNewCall[rank] = false;
    if (isAlike && this.goesOn(last, activity, isNewCall)) {
      this.states.ends[last] = time;
      this.states.causes[last] = cause;
      return;
    }
    const state = this.stateCount++;
    if (state === this.ranks.length) {
      this.ranks = grown(this.ranks, GROWTH * state);
      this.states = grownColumns(this.states, GROWTH * state);
    }
    const { states } = this;
    if (cause >= 0 && (activity === Activity.overhead || activity === Activity.unpacking)) {
      const column = activity === Activity.overhead ? this.messages.receiveOverhead : this.messages.unpacking;
      column[cause] = time - (states.ends[this.lastStates[rank]] ?? this.threads.get(rank)?.start ?? 0);
    }
    this.lastStates[rank] = state;
    this.ranks[state] = rank;
    states.ends[state] = time;
    states.activities[state] = activity;
    states.calls[state] = callNumber;
    states.callStarts[state] = isNewCall ? 1 : 0;
    states.regions[state] = regionNumber;
    states.causes[state] = cause;
  }

  /** Whether a rank is still blocked as in its `last` state, which nothing ended. A loop of polls is then one state. */
  private goesOn(last: number, activity: Activity, isNewCall: boolean): boolean {
    const { activities, causes } = this.states;
    const canGoOn = activity === Activity.waiting || (activity === Activity.transferring && !isNewCall);
    return canGoOn && causes[last] === NO_MESSAGE && activities[last] === activity;
  }

  stalled(rank: number, seconds: number): void {
    this.stalls.set(rank, (this.stalls.get(rank) ?? 0) + seconds);
  }

  polled(rank: number, message: number): void {
    const state = this.lastStates[rank];
    const { arrived } = this.messages;
    const { causes } = this.states;
    if (!(arrived[message] < arrived[causes[state]])) causes[state] = message;
  }

  collectiveBegan(name: string, algorithm: string): number {
    return this.collectives.push({ name, algorithm }) - 1;
  }

  sendPosted(
    source: number,
    destination: number,
    tag: number,
    bytes: number,
    collective: number,
    time: number,
  ): number {
    const message = this.messageCount++;
    if (message > 0 && message % FIRST_CAPACITY === 0) this.makeRoomFrom(message);
    const log = this.messages;
    log.sources[message] = source;
    log.destinations[message] = destination;
    log.tags[message] = tag;
    log.bytes[message] = bytes;
    log.collectives[message] = collective;
    log.sendPosted[message] = time - this.origin;
    return message;
  }

  /** Memory that is never written costs nothing, so the log grows in large steps, and gets its blanks only as it fills. */
  private makeRoomFrom(first: number): void {
    const { count, ...columns } = this.messages;
    if (first === count) this.messages = { count: GROWTH * count, ...grownColumns(columns, GROWTH * count) };
    for (const [name, blank] of BLANKS) this.messages[name].fill(blank, first, first + FIRST_CAPACITY);
  }

  prepared(message: number, packing: number, overhead: number): void {
    this.messages.packing[message] = packing;
    this.messages.sendOverhead[message] = overhead;
  }

  matched(message: number, receivePosted: number): void {
    this.messages.receivePosted[message] = receivePosted - this.origin;
  }

  departed(message: number, time: number): void {
    this.messages.departed[message] = time - this.origin;
  }

  travels(message: number, conditions: Conditions, lead?: LeadTime): void {
    const { latency, latencyFactor, bandwidthFactor, perByteAlone } = conditions;
    const digest = (latency * 1e9 + latencyFactor * 7919 + bandwidthFactor * 104729 + perByteAlone * 1e15) | 0;
    let place = this.conditionPlaces.get(digest);
    if (place === undefined || !areAlike(this.conditions[place], conditions)) {
      place = this.conditions.push({ ...conditions }) - 1;
      this.conditionPlaces.set(digest, place);
    }
    const log = this.messages;
    log.conditions[message] = place;
    if (!lead) return;
    log.queued[message] = lead.queued;
    log.handshake[message] = lead.handshake;
    log.extraTime[message] = lead.extra;
    if (lead.switchQueues === 0) return;
    log.switchQueues[message] = lead.switchQueues;
    log.culprits[message] = this.culprits.numberOf(BACKGROUND.name);
  }

  heldUp(message: number, link: number): void {
    this.messages.contendedLinks[message] = link;
  }

  delayedBy(message: number, seconds: number, culprit: string): void {
    this.messages.lostToOthers[message] = seconds;
    this.messages.culprits[message] = this.culprits.numberOf(culprit);
  }

  travelledLike(message: number, model: number): void {
    for (const column of OF_THE_WAY) this.messages[column][message] = this.messages[column][model];
  }

  arrived(message: number, time: number): void {
    this.messages.arrived[message] = time - this.origin;
  }

  /** The messages that have left and not arrived. */
  *inFlight(): Iterable<{ source: number; destination: number; bytes: number }> {
    const { sources, destinations, bytes, departed, arrived } = this.messages;
    for (let message = 0; message < this.messageCount; message++) {
      if (Number.isNaN(departed[message]) || !Number.isNaN(arrived[message])) continue;
      yield { source: sources[message], destination: destinations[message], bytes: bytes[message] };
    }
  }

  /** `hosts` names the host of each rank. */
  timeline(hosts: readonly string[], duration: number): Timeline {
    // A counting sort by rank. Each rank's track is then a stretch of the sorted columns.
    const count = this.stateCount;
    const starts = new Int32Array(hosts.length + 1);
    for (let state = 0; state < count; state++) starts[this.ranks[state] + 1]++;
    for (let rank = 0; rank < hosts.length; rank++) starts[rank + 1] += starts[rank];
    const sorted = blankStates(count);
    const { ends, activities, calls, callStarts, regions, causes } = this.states;
    const next = starts.slice();
    for (let state = 0; state < count; state++) {
      const place = next[this.ranks[state]]++;
      sorted.ends[place] = ends[state];
      sorted.activities[place] = activities[state];
      sorted.calls[place] = calls[state];
      sorted.callStarts[place] = callStarts[state];
      sorted.regions[place] = regions[state];
      sorted.causes[place] = causes[state];
    }
    const ranks = hosts.map((host, rank): RankTrack => {
      const states = stretchOf(sorted, starts[rank], starts[rank + 1]);
      const stalled = this.stalls.get(rank);
      return { label: `${rank}`, start: 0, ...this.threads.get(rank), host, ...(stalled && { stalled }), ...states };
    });
    const { count: _, ...columns } = this.messages;
    const culprits = this.culprits.list();
    return {
      duration,
      ranks,
      messages: { count: this.messageCount, ...stretchOf(columns, 0, this.messageCount) },
      callNames: this.callNames.list(),
      ...regionsOf(this.regionKeys.list()),
      collectives: this.collectives,
      conditions: this.conditions,
      ...(culprits.length > 0 && { culprits }),
    };
  }
}

function areAlike(a: Conditions, b: Conditions): boolean {
  const sameLatency = a.latency === b.latency && a.latencyFactor === b.latencyFactor;
  const sameSize = a.envelope === b.envelope && a.bandwidthFactor === b.bandwidthFactor;
  const sameRates = a.perByte === b.perByte && a.perByteCapped === b.perByteCapped && a.perByteAlone === b.perByteAlone;
  return sameLatency && sameSize && sameRates && a.inMemory === b.inMemory;
}
