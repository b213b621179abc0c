// Reads what `smpirun -trace` writes: calls and links, from which activities and causes are inferred.
import { RanksimError, type Warn } from "../../../base/errors.ts";
import { listSome, plural, quote } from "../../../base/text.ts";
import { Activity, NO_MESSAGE } from "../../../smpi/calls/observers.ts";
import type { Run } from "../../run.ts";
import { type MessageLog, UNKNOWN_HOST } from "../../timeline.ts";
import { callOfState } from "./dialect.ts";
import { Entities } from "./entities.ts";
import { cutShort, type PajeLines } from "./lines.ts";
import { type Call, type LinkEnd, type Pairing, pairLinks, showsInternals } from "./simgrid-messages.ts";
import { Names, States } from "./tracks.ts";

const COLLECTIVE = /barrier|bcast|reduce|gather|scatter|alltoall|scan/;
const DEFAULT_DECIMALS = 6;

interface Rank {
  readonly number: number;
  readonly stack: string[];
  readonly calls: Call[];
  /** How many calls of each name it has made. */
  readonly turns: Map<string, number>;
  /** The last call, if it has not ended. */
  open?: Call;
  time: number;
}

export function readSimgrid(lines: PajeLines, warn: Warn): Pick<Run, "status" | "error" | "timeline"> {
  const file = new SimgridFile(lines);
  const containers = file.entities.ranks.toSorted((a, b) => Number(a.label) - Number(b.label));
  if (containers.length === 0) {
    throw new RanksimError("no-ranks", "the file holds no MPI rank: it is cut short, or not a trace of MPI", {
      at: { file: lines.path },
      hint: "give a whole Paje file that smpirun -trace or ranksim wrote",
    });
  }
  const endless = containers.find(({ end }) => end === undefined);
  if (endless) throw cutShort(lines.path, `rank ${endless.label} never ends`, lines.line);

  const hasInternals = file.saysInternals || showsInternals(file.starts);
  const pairing = pairLinks(file, new Map(containers.map(({ label }, place) => [Number(label), place])), hasInternals);
  const callNames = new Names(lines.path);
  const stuck: string[] = [];
  const ranks = containers.map(({ label = "", parent, end = 0 }, place) => {
    const { calls, open } = file.rank(label);
    if (open) stuck.push(`rank ${label} in ${open.name}`);
    const states = new States();
    const compute = (until: number) => {
      states.beginCall();
      states.add(until, Activity.computing, callNames.numberOf("compute"), 0, NO_MESSAGE);
    };
    for (const call of calls) {
      call.end = Math.min(call.end, end);
      compute(call.start);
      addCall(states, call, callNames.numberOf(call.name), place, pairing.messages);
    }
    compute(end);
    return { label, host: parent?.type === "HOST" ? parent.name : UNKNOWN_HOST, start: 0, ...states.columns() };
  });
  warnOfGaps(file, pairing, hasInternals, callNames.list, warn);

  const { messages, collectives } = pairing;
  const duration = ranks.reduce((last, { ends }) => Math.max(last, ends.at(-1) ?? 0), 0);
  const names = { callNames: callNames.list, regionNames: [""] };
  const timeline = { duration, ranks, messages, ...names, collectives, conditions: [] };
  if (stuck.length === 0) return { status: "finished", timeline };
  const message = `the run deadlocked or was aborted, with ${listSome(stuck)}`;
  return { status: "failed", error: { code: "unfinished-run", message, hint: "see what smpirun printed" }, timeline };
}

/** A call transfers while one of its messages is under way, and otherwise waits. */
function addCall(states: States, call: Call, name: number, rank: number, log: MessageLog): void {
  const { departed, arrived } = log;
  states.beginCall();
  const add = (until: number, activity: Activity, cause: number) =>
    states.add(Math.min(until, call.end), activity, name, 0, until <= call.end ? cause : NO_MESSAGE);
  // A rank does not wait for a message that leaves as soon as it sends it.
  const wasAwaited = (message: number) =>
    log.destinations[message] === rank || departed[message] > log.sendPosted[message];
  const flights = (call.messages ?? []).sort((a, b) => departed[a] - departed[b] || +wasAwaited(b) - +wasAwaited(a));
  for (let i = 0; i < flights.length; ) {
    const first = flights[i];
    add(departed[first], Activity.waiting, wasAwaited(first) ? first : NO_MESSAGE);
    // Of flights that overlap, the cause is the last to arrive within the call.
    let [until, last] = [departed[first], NO_MESSAGE];
    for (; i < flights.length && departed[flights[i]] <= until; i++) {
      const arrival = arrived[flights[i]];
      until = Math.max(until, arrival);
      if (arrival <= call.end && !(arrival < arrived[last])) last = flights[i];
    }
    if (last !== NO_MESSAGE) add(arrived[last], Activity.transferring, last);
    add(until, Activity.transferring, NO_MESSAGE);
  }
  add(call.end, call.name === "sleep" ? Activity.sleeping : Activity.waiting, NO_MESSAGE);
}

function warnOfGaps(file: SimgridFile, pairing: Pairing, hasInternals: boolean, calls: string[], warn: Warn): void {
  const { messages, guessed, unpaired } = pairing;
  const gap = (applies: boolean, code: string, message: string, hint: string) => {
    if (applies) warn({ code: `paje-${code}`, message, hint });
  };
  const option = (setting: string) => `run smpirun with --cfg=tracing/${setting}`;
  const replay = "for exact figures, record with smpirun -trace-ti and use ranksim replay";
  const collectives = calls.filter((call) => COLLECTIVE.test(call));
  gap(
    messages.count > 0,
    "departures",
    "the file tells when a message was sent and when its receive returned, not when it left or arrived, so the split between waiting and transferring is an estimate",
    replay,
  );
  gap(
    messages.count > 0 && !file.hasSizes,
    "no-sizes",
    "the file does not give the sizes of messages, so they count as 0 bytes",
    option("smpi/display-sizes:yes"),
  );
  gap(
    collectives.length > 0 && !hasInternals,
    "no-collective-messages",
    `the file lacks the messages of collectives, so all time in ${listSome(collectives)} counts as waiting, for no known rank`,
    option("smpi/internals:yes"),
  );
  gap(
    guessed > 0,
    "wildcards",
    `the file does not tell the source or the tag of ${plural(guessed, "receive")}, so the oldest message that fits was taken`,
    replay,
  );
  gap(
    !hasInternals && calls.some((call) => call.startsWith("sendrecv")),
    "sendrecv",
    "the file does not name the communicator of MPI_Sendrecv, so its peers were taken for ranks of the world",
    option("smpi/internals:yes"),
  );
  gap(
    unpaired > 0,
    "unpaired-links",
    `${plural(unpaired, "link has", "links have")} only one end: such a send is shown as never arriving, and such a receive is left out`,
    `SimGrid omits the end of a receive that a test completes; ${hasInternals ? replay : option("smpi/internals:yes")}`,
  );
  gap(
    file.entities.ranks.some(({ parent }) => parent?.type !== "HOST"),
    "no-hosts",
    "the file does not name the hosts of ranks",
    option("smpi/group:yes"),
  );
  gap(
    file.decimals <= DEFAULT_DECIMALS,
    "rounded-times",
    `the file's times have ${plural(file.decimals, "decimal")}, so shorter calls and messages are lost to rounding`,
    option("precision:9"),
  );
  gap(
    file.skipped.size > 0,
    "skipped",
    `the events of ${listSome([...file.skipped].map(quote))} are left out`,
    "ranksim reads MPI_STATE and MPI_LINK; pj_dump shows the rest",
  );
}

/** The calls and the ends of links in a file. */
class SimgridFile {
  readonly entities: Entities;
  readonly starts: LinkEnd[] = [];
  readonly ends: LinkEnd[] = [];
  /** The types whose events were not used. */
  readonly skipped = new Set<string>();
  saysInternals = false;
  hasSizes = false;
  decimals = 0;
  private readonly lines: PajeLines;
  private readonly ranks = new Map<string, Rank>();
  private readonly callsByState = new Map<string, string>();

  constructor(lines: PajeLines) {
    this.lines = lines;
    this.entities = new Entities(lines);
    while (lines.next()) {
      const { event } = lines;
      if (event === "comment" || event === "note") {
        this.saysInternals ||= /tracing\/smpi\/internals:(yes|on|true|1)/.test(lines.words[0]);
      } else if (!this.entities.take()) {
        const type = this.entities.types.in("Type").name;
        if (type === "MPI_STATE" && event.endsWith("State")) this.takeState();
        else if (type === "MPI_LINK" && event.endsWith("Link")) this.takeLink(event === "StartLink");
        else if (lines.optional("Value") !== "topology") this.skipped.add(type);
      }
    }
  }

  readonly rank = (label: string): Rank => {
    const rank = this.ranks.get(label) ?? { number: Number(label), stack: [], calls: [], turns: new Map(), time: 0 };
    this.ranks.set(label, rank);
    return rank;
  };

  private takeState(): void {
    const { entities, lines } = this;
    const rank = entities.rankIn("Container", this.rank);
    const time = entities.time();
    if (time < rank.time) throw lines.error("this event is earlier than the rank's last one");
    rank.time = time;
    this.decimals = Math.max(this.decimals, lines.field("Time").split(".")[1]?.length ?? 0);
    entities.change(rank.stack);
    // What happens within a call belongs to it.
    const state = rank.stack.find((name) => name !== "computing");
    if (rank.open && (state === undefined || lines.event === "SetState")) {
      rank.open.end = time;
      rank.open = undefined;
    }
    if (rank.open || state === undefined) return;
    const name = this.callsByState.get(state) ?? callOfState(state);
    this.callsByState.set(state, name);
    const turn = rank.turns.get(name) ?? 0;
    rank.turns.set(name, turn + 1);
    rank.open = { name, start: time, end: Number.POSITIVE_INFINITY, turn, messages: undefined };
    rank.calls.push(rank.open);
  }

  private takeLink(isStart: boolean): void {
    const { entities, lines } = this;
    const key = /^(-?\d+)_(-?\d+)_(-?\d+)_\d+$/.exec(lines.field("Key"));
    if (!key) throw lines.error(`${quote(lines.field("Key"))} is not a key of SimGrid's, such as "1_2_0_1"`);
    const { number, calls } = entities.rankIn(isStart ? "StartContainer" : "EndContainer", this.rank);
    const time = entities.time();
    const size = lines.optional("Size");
    const hasSize = size !== undefined && size !== "NA" && size !== "-1";
    this.hasSizes ||= hasSize;
    // A replay ends a link just after the call that received it.
    const last = calls.at(-1);
    (isStart ? this.starts : this.ends).push({
      time,
      rank: number,
      peer: Number(key[isStart ? 2 : 1]),
      tag: Number(key[3]),
      bytes: hasSize ? lines.number(size, "a size") : 0,
      call: last && last.end >= time ? last : undefined,
    });
  }
}
