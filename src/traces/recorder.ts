import { grown } from "../base/columns.ts";
import type { Activity } from "../smpi/activity.ts";
import type { Observer } from "../smpi/observer.ts";
import type { RankTrack, Timeline } from "./timeline.ts";

const FIRST_CAPACITY = 1024;
const MOST_NAMES = 2 ** 16 - 1;

function times(length: number): Float64Array {
  return new Float64Array(length).fill(Number.NaN);
}

/** A name's place among those seen so far. Past what a column can number, names share the last place. */
function numberOf(names: Map<string, number>, name: string): number {
  const known = names.get(name);
  if (known !== undefined) return known;
  if (names.size === MOST_NAMES) names.set("(others)", MOST_NAMES);
  if (names.size > MOST_NAMES) return MOST_NAMES;
  names.set(name, names.size);
  return names.size - 1;
}

/** Writes down what it observes, and makes a timeline of it. */
export class Recorder implements Observer {
  // The states of all ranks, in the order in which they ended.
  private stateCount = 0;
  private ranks = new Int32Array(FIRST_CAPACITY);
  private ends = new Float64Array(FIRST_CAPACITY);
  private activities = new Uint8Array(FIRST_CAPACITY);
  private calls = new Uint16Array(FIRST_CAPACITY);
  private regions = new Uint16Array(FIRST_CAPACITY);
  private causes = new Int32Array(FIRST_CAPACITY);

  private readonly callNumbers = new Map<string, number>();
  private readonly regionNumbers = new Map<string, number>();
  private readonly threads = new Map<number, { label: string; start: number }>();
  private readonly collectives: { name: string; algorithm: string }[] = [];
  private readonly messages = {
    count: 0,
    sources: new Int32Array(FIRST_CAPACITY),
    destinations: new Int32Array(FIRST_CAPACITY),
    tags: new Int32Array(FIRST_CAPACITY),
    bytes: new Float64Array(FIRST_CAPACITY),
    collectives: new Int32Array(FIRST_CAPACITY),
    sendPosted: times(FIRST_CAPACITY),
    receivePosted: times(FIRST_CAPACITY),
    departed: times(FIRST_CAPACITY),
    arrived: times(FIRST_CAPACITY),
  };

  threadStarted(rank: number, label: string, start: number): void {
    this.threads.set(rank, { label, start });
  }

  activityEnded(rank: number, activity: Activity, call: string, region: string, time: number, cause: number): void {
    const state = this.stateCount++;
    if (state === this.ends.length) this.growStates(2 * state);
    this.ranks[state] = rank;
    this.ends[state] = time;
    this.activities[state] = activity;
    this.calls[state] = numberOf(this.callNumbers, call);
    this.regions[state] = numberOf(this.regionNumbers, region);
    this.causes[state] = cause;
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
    const log = this.messages;
    const message = log.count++;
    if (message === log.tags.length) this.growMessages(2 * message);
    log.sources[message] = source;
    log.destinations[message] = destination;
    log.tags[message] = tag;
    log.bytes[message] = bytes;
    log.collectives[message] = collective;
    log.sendPosted[message] = time;
    return message;
  }

  matched(message: number, receivePosted: number): void {
    this.messages.receivePosted[message] = receivePosted;
  }

  departed(message: number, time: number): void {
    this.messages.departed[message] = time;
  }

  arrived(message: number, time: number): void {
    this.messages.arrived[message] = time;
  }

  /** `hosts` names the host of each rank. */
  timeline(hosts: readonly string[], duration: number): Timeline {
    // A counting sort by rank. Each rank's track is then a stretch of the sorted columns.
    const count = this.stateCount;
    const starts = new Int32Array(hosts.length + 1);
    for (let state = 0; state < count; state++) starts[this.ranks[state] + 1]++;
    for (let rank = 0; rank < hosts.length; rank++) starts[rank + 1] += starts[rank];
    const ends = new Float64Array(count);
    const activities = new Uint8Array(count);
    const calls = new Uint16Array(count);
    const regions = new Uint16Array(count);
    const causes = new Int32Array(count);
    const next = starts.slice();
    for (let state = 0; state < count; state++) {
      const place = next[this.ranks[state]]++;
      ends[place] = this.ends[state];
      activities[place] = this.activities[state];
      calls[place] = this.calls[state];
      regions[place] = this.regions[state];
      causes[place] = this.causes[state];
    }
    const ranks = hosts.map((host, rank): RankTrack => {
      const [from, to] = [starts[rank], starts[rank + 1]];
      return {
        label: `${rank}`,
        start: 0,
        ...this.threads.get(rank),
        host,
        ends: ends.subarray(from, to),
        activities: activities.subarray(from, to),
        calls: calls.subarray(from, to),
        regions: regions.subarray(from, to),
        causes: causes.subarray(from, to),
      };
    });
    const callNames = [...this.callNumbers.keys()];
    return {
      duration,
      ranks,
      messages: this.messages,
      callNames,
      regionNames: [...this.regionNumbers.keys()],
      collectives: this.collectives,
    };
  }

  private growStates(capacity: number): void {
    this.ranks = grown(this.ranks, capacity);
    this.ends = grown(this.ends, capacity);
    this.activities = grown(this.activities, capacity);
    this.calls = grown(this.calls, capacity);
    this.regions = grown(this.regions, capacity);
    this.causes = grown(this.causes, capacity);
  }

  private growMessages(capacity: number): void {
    const log = this.messages;
    log.sources = grown(log.sources, capacity);
    log.destinations = grown(log.destinations, capacity);
    log.tags = grown(log.tags, capacity);
    log.bytes = grown(log.bytes, capacity);
    log.collectives = grown(log.collectives, capacity);
    for (const column of ["sendPosted", "receivePosted", "departed", "arrived"] as const) {
      log[column] = grown(log[column], capacity, Number.NaN);
    }
  }
}
