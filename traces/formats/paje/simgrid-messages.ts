// Pairs the ends of SimGrid's links. Their keys, source_destination_tag_serial, cannot simply be compared: MPI_Sendrecv
// numbers its peers otherwise, wildcards stay unresolved, and tracing/smpi/internals writes some ends twice.
import { groups } from "d3-array";
import { ANY, type Envelope, MatchQueues, type Queued } from "../../../smpi/calls/messages.ts";
import { blankMessages, type MessageLog, type Timeline } from "../../timeline.ts";
import { UNNAMED_CALL } from "./dialect.ts";

const ANY_TAG = -444;
const WRITES_START = new RegExp(`send|${UNNAMED_CALL}`);
const WRITES_ENDS = new RegExp(`^(wait|waitall|waitany|sendrecv.*|${UNNAMED_CALL})$`);

/** One MPI call of one rank, or a sleep. */
export interface Call {
  readonly name: string;
  readonly start: number;
  end: number;
  /** How many calls of this name the rank made before. */
  readonly turn: number;
  /** Those that start or end in it. */
  messages?: number[];
}

/** One end of a link. */
export interface LinkEnd {
  readonly time: number;
  readonly rank: number;
  /** The key's number for the other side. */
  readonly peer: number;
  readonly tag: number;
  readonly bytes: number;
  readonly call: Call | undefined;
}

export interface Pairing extends Pick<Timeline, "messages" | "collectives"> {
  /** Receives of unknown source or tag, which were given the oldest message that fits. */
  readonly guessed: number;
  /** Ends of links without their other end. */
  readonly unpaired: number;
}

const isSendrecv = (call: Call | undefined) => call?.name.startsWith("sendrecv") ?? false;
/** Whether the call may complete a receive that an earlier call posted. */
const completes = ({ name }: Call) => /^(wait|test)/.test(name);
const isOfCollective = ({ tag }: LinkEnd) => tag < 0 && tag !== ANY_TAG;

/** Whether the links themselves show that tracing/smpi/internals was on. */
export function showsInternals(starts: readonly LinkEnd[]): boolean {
  const isRepeat = ({ call }: LinkEnd, i: number) =>
    call !== undefined && call === starts[i - 1]?.call && WRITES_START.test(call.name);
  return starts.some((start, i) => isOfCollective(start) || isRepeat(start, i));
}

/** The ends that a call wrote on top of those that SimGrid's internals wrote for the same messages. */
function repeats(ends: readonly LinkEnd[], areStarts: boolean): Set<LinkEnd> {
  const found = new Set<LinkEnd>();
  const pointToPoint = ends.filter((end) => !isOfCollective(end));
  for (const [call, group] of groups(pointToPoint, ({ call }) => call)) {
    if (!call || group.length < 2) continue;
    // A call writes its own start before the internal one, and its own ends after the internal ones.
    if (areStarts && WRITES_START.test(call.name)) found.add(group[0]);
    else if (!areStarts && WRITES_ENDS.test(call.name))
      for (const end of group.slice(Math.ceil(group.length / 2))) found.add(end);
  }
  return found;
}

/** When a message left. SimGrid holds it until its receive is posted, and only a blocking call shows when that was. */
function departure(start: LinkEnd, { call, time }: LinkEnd): number {
  if (!call || completes(call)) return start.time;
  const isSenderBlocked = start.call !== undefined && start.call.end >= time;
  return call.name === UNNAMED_CALL && !isSenderBlocked ? start.time : Math.max(start.time, call.start);
}

/** Each destination has two contexts, so that a receive of any tag does not take the message of a collective. */
function envelopeOf(source: number, destination: number, tag: number): Envelope {
  if (tag === ANY_TAG) return { context: 2 * destination, source, tag: ANY };
  return { context: 2 * destination + Number(tag < 0), source, tag: Math.abs(tag) };
}

/** `places` gives a rank's place in the timeline by its number. Each call is told its messages. */
export function pairLinks(
  links: { readonly starts: readonly LinkEnd[]; readonly ends: readonly LinkEnd[] },
  places: ReadonlyMap<number, number>,
  hasInternals: boolean,
): Pairing {
  const once = (ends: readonly LinkEnd[], areStarts: boolean) => {
    const dropped = hasInternals ? repeats(ends, areStarts) : new Set();
    return ends.filter((end) => !dropped.has(end)).sort((a, b) => a.time - b.time);
  };
  // Keys count ranks from 1, except those that MPI_Sendrecv itself writes.
  const rankOf = (end: LinkEnd) => (end.peer < 0 ? ANY : end.peer - +(hasInternals || !isSendrecv(end.call)));
  const allStarts = once(links.starts, true);
  const starts = allStarts.filter((start) => places.has(rankOf(start)));
  const ends = once(links.ends, false);
  const messages = blankMessages(starts.length);
  const underWay = new MatchQueues<Queued & { readonly message: number }>(false, 1);
  const join = (call: Call | undefined, message: number) => {
    if (call && !call.messages?.push(message)) call.messages = [message];
  };
  for (const [message, start] of starts.entries()) {
    messages.sources[message] = places.get(start.rank) as number;
    messages.destinations[message] = places.get(rankOf(start)) as number;
    messages.tags[message] = start.tag;
    messages.bytes[message] = start.bytes;
    messages.sendPosted[message] = start.time;
  }
  let [sent, paired, guessed] = [0, 0, 0];
  for (const end of ends) {
    for (; starts[sent]?.time <= end.time; sent++) {
      underWay.add(0, {
        next: undefined,
        ...envelopeOf(starts[sent].rank, rankOf(starts[sent]), starts[sent].tag),
        message: sent,
      });
    }
    const take = (tag: number) => underWay.take(0, envelopeOf(rankOf(end), end.rank, tag))?.message;
    const asWritten = take(end.tag);
    // A replay's waitall writes 0 for every tag.
    const mayHideTag = end.tag === 0 && end.call?.name === UNNAMED_CALL;
    const message = asWritten ?? (mayHideTag ? take(ANY_TAG) : undefined);
    if (message === undefined) continue;
    paired++;
    if (end.peer < 0 || end.tag === ANY_TAG || asWritten === undefined) guessed++;
    messages.departed[message] = departure(starts[message], end);
    messages.arrived[message] = end.time;
    if (end.call?.name === "recv" || isSendrecv(end.call)) messages.receivePosted[message] = end.call?.start ?? 0;
    join(starts[message].call, message);
    join(end.call, message);
  }
  const collectives = groupCollectives(starts, messages);
  return { messages, collectives, guessed, unpaired: allStarts.length + ends.length - 2 * paired };
}

/** Takes the nth call of one name on every rank for one operation. */
function groupCollectives(starts: readonly LinkEnd[], messages: MessageLog): Timeline["collectives"] {
  const collectives: { name: string; algorithm: string }[] = [];
  const places = new Map<string, number>();
  for (const [message, start] of starts.entries()) {
    if (!isOfCollective(start)) continue;
    const { name = "collective", turn = 0 } = start.call ?? {};
    const operation = `${name} ${turn}`;
    if (!places.has(operation)) places.set(operation, collectives.push({ name, algorithm: "unknown" }) - 1);
    messages.collectives[message] = places.get(operation) as number;
  }
  return collectives;
}
