import { plainConditions } from "../../models/network/meter.ts";
import type { Timeline } from "../timeline.ts";

/** What a message's time is made of, in order, each with its words for the user. docs/analysis.md has the formulas. */
export const TERMS = {
  packing: "packing",
  sendOverhead: "the sender's overhead",
  peer: "waiting for the receiver",
  latency: "the route's latency",
  latencyFactor: "the model's latency factor",
  size: "size over bandwidth",
  envelope: "the envelope",
  bandwidthFactor: "the model's bandwidth factor",
  window: "the TCP window",
  crossTraffic: "its own acknowledgements",
  contention: "sharing with other messages",
  transfer: "on the network",
  receiveOverhead: "the receiver's overhead",
  unpacking: "unpacking",
} as const;

/** Seconds. A factor that speeds a message up is negative. `transfer` stands for the terms that a recording lacks. */
export type MessageTerms = Record<keyof typeof TERMS, number>;

/** The terms of a message that arrived. They add up to the time from the start of its packing to its unpacking's end, less any time that it then lay uncollected. */
export function messageTerms({ messages, conditions }: Timeline, message: number): MessageTerms {
  const flight = messages.arrived[message] - messages.departed[message];
  const bytes = messages.bytes[message];
  const known = messages.conditions[message] >= 0;
  const given = known ? conditions[messages.conditions[message]] : UNKNOWN;
  const onWire = bytes + given.envelope;
  const amount = onWire / given.bandwidthFactor;
  const alone = given.latency * given.latencyFactor + amount * given.perByteAlone;
  return {
    packing: messages.packing[message],
    sendOverhead: messages.sendOverhead[message],
    peer: messages.departed[message] - messages.sendPosted[message],
    latency: given.latency,
    latencyFactor: given.latency * (given.latencyFactor - 1),
    size: bytes * given.perByte,
    envelope: given.envelope * given.perByte,
    bandwidthFactor: (amount - onWire) * given.perByte,
    window: amount * (given.perByteCapped - given.perByte),
    crossTraffic: amount * (given.perByteAlone - given.perByteCapped),
    contention: known ? flight - alone : 0,
    transfer: known ? 0 : flight,
    receiveOverhead: messages.receiveOverhead[message],
    unpacking: messages.unpacking[message],
  };
}

const UNKNOWN = plainConditions(0, 0);

/** The sum of the terms of the messages that arrived, among those that `includes` picks. */
export function sumTerms(timeline: Timeline, includes: (message: number) => boolean = () => true) {
  const { count, arrived, bytes } = timeline.messages;
  const total = {
    count: 0,
    bytes: 0,
    terms: Object.fromEntries(Object.keys(TERMS).map((term) => [term, 0])) as MessageTerms,
  };
  const sums = total.terms;
  for (let message = 0; message < count; message++) {
    if (Number.isNaN(arrived[message]) || !includes(message)) continue;
    const terms = messageTerms(timeline, message);
    total.count++;
    total.bytes += bytes[message];
    // Spelled out, because a loop over the names takes ten times as long.
    sums.packing += terms.packing;
    sums.sendOverhead += terms.sendOverhead;
    sums.peer += terms.peer;
    sums.latency += terms.latency;
    sums.latencyFactor += terms.latencyFactor;
    sums.size += terms.size;
    sums.envelope += terms.envelope;
    sums.bandwidthFactor += terms.bandwidthFactor;
    sums.window += terms.window;
    sums.crossTraffic += terms.crossTraffic;
    sums.contention += terms.contention;
    sums.transfer += terms.transfer;
    sums.receiveOverhead += terms.receiveOverhead;
    sums.unpacking += terms.unpacking;
  }
  return total;
}
