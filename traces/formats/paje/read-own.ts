// Reads our own exports, whose further state types and notes leave nothing to be inferred.
import { RanksimError, type Warn } from "../../../base/errors.ts";
import { quote } from "../../../base/text.ts";
import {
  ACTIVITIES,
  Activity,
  type ActivityName,
  endOfThread,
  NO_MESSAGE,
  regionKey,
} from "../../../smpi/calls/observers.ts";
import type { Run } from "../../run.ts";
import { blankMessages, type RankTrack, regionsOf, type Timeline } from "../../timeline.ts";
import { hasSoundMessages } from "../sound-messages.ts";
import { callOfState, FORMAT_VERSION, NOTED_COLUMNS, UNDELIVERED, unescaped } from "./dialect.ts";
import { Entities } from "./entities.ts";
import { cutShort, type PajeLines } from "./lines.ts";
import { Names, States } from "./tracks.ts";

const STATUSES = ["finished", "deadlock", "failed"] as const;
const COLUMNS = ["sources", "destinations", "tags", "sendPosted", "arrived", ...NOTED_COLUMNS] as const;

interface Rank {
  readonly track: Pick<RankTrack, "label" | "host" | "parent">;
  readonly place: number;
  readonly stacks: Record<"MPI_STATE" | "REGION" | "ACTIVITY", string[]>;
  readonly states: States;
  /** Whether a call has begun or ended since the last state began. */
  hasNewCall?: boolean;
  /** The state that has begun. */
  open?: { activity: number; call: number; region: number; cause: number };
}

type Reading = Pick<Run, "title" | "platform" | "status" | "timeline">;

export function readOwn(lines: PajeLines, warn: Warn): Reading {
  const reading = new OwnReader(lines).read();
  if (reading.timeline.messages.count > 0 || reading.status !== "finished") {
    warn({
      code: "paje-partial",
      message:
        "Paje keeps neither what a message's time on the network is made of, nor link use, nor why a run stopped",
      hint: "save the run with -o FILE.rsim to keep everything",
    });
  }
  return reading;
}

/** Each value on a rank's stack of regions is the one below it, a "/", and the region's own name. */
function keyOf(stack: readonly string[]): string {
  return stack
    .map(unescaped)
    .reduce((key, value, i, values) => regionKey(key, value.slice(i > 0 ? values[i - 1].length + 1 : 0)), "");
}

class OwnReader {
  private readonly lines: PajeLines;
  private readonly entities: Entities;
  private readonly callNames: Names;
  private readonly regionKeys: Names;
  private readonly ranks = new Map<string, Rank>();
  private readonly callsByState = new Map<string, string>();
  private readonly collectives: Timeline["collectives"][number][] = [];
  private readonly columns = Object.fromEntries(COLUMNS.map((name) => [name, [] as number[]]));
  private run: (Omit<Reading, "timeline"> & { duration: number }) | undefined;
  /** What the next notes are about. */
  private lastState: Rank["open"];
  private lastMessage = NO_MESSAGE;
  private lineCounts = { StartLink: 0, EndLink: 0, message: 0 };
  private isWhole = false;

  constructor(lines: PajeLines) {
    this.lines = lines;
    this.entities = new Entities(lines);
    this.callNames = new Names(lines.path);
    this.regionKeys = new Names(lines.path);
  }

  read(): Reading {
    const { lines, entities } = this;
    while (lines.next()) {
      if (lines.event === "note") this.takeNote();
      else if (entities.take()) continue;
      else if (lines.event.endsWith("State")) this.takeState();
      else if (lines.event === "StartLink" || lines.event === "EndLink") this.takeLink(lines.event);
    }
    if (!this.isWhole || !this.run) throw cutShort(lines.path, 'it lacks its last line, "#ranksim end"', lines.line);
    const { duration, ...run } = this.run;
    return { ...run, timeline: this.timeline(duration) };
  }

  private takeNote(): void {
    const { lines } = this;
    const [kind, ...words] = lines.words.map(unescaped);
    const expect = (isSound: unknown) => {
      if (!isSound) throw lines.error(`the note ${quote(lines.words.join(" "))} is damaged`);
    };
    if (kind === "cause") {
      expect(this.lastState && Number.isInteger(Number(words[0])));
      if (this.lastState) this.lastState.cause = Number(words[0]);
    } else if (kind === "message") {
      const isFigure = (word: string) => word === "NaN" || (Number(word) >= -1 && Number.isFinite(Number(word)));
      expect(words.length === NOTED_COLUMNS.length && words.every(isFigure));
      for (const [i, name] of NOTED_COLUMNS.entries()) this.columns[name][this.lastMessage] = Number(words[i]);
      this.lineCounts.message++;
    } else if (kind === "rank") {
      const [label, host, parent] = [words[0], words[1], Number(words[2])];
      const place = this.ranks.size;
      expect(Number.isInteger(parent) && parent < place && !this.ranks.has(label));
      const stacks = { MPI_STATE: [], REGION: [], ACTIVITY: [] };
      const track = { label, host, ...(parent >= 0 && { parent }) };
      this.ranks.set(label, { track, place, stacks, states: new States() });
    } else if (kind === "call" || kind === "collective") {
      expect(words.length === 2);
      if (kind === "call") this.callsByState.set(words[0], words[1]);
      else this.collectives.push({ name: words[0], algorithm: words[1] });
    } else if (kind === "run") {
      const status = STATUSES.find((each) => each === words[0]);
      expect(status && words.length >= 3);
      const duration = lines.number(words[1], "a duration");
      if (status) this.run = { status, duration, title: words[2], ...(words.length > 3 && { platform: words[3] }) };
    } else if (kind === "format") {
      expect(words.length === 1);
      if (words[0] === `${FORMAT_VERSION}`) return;
      throw new RanksimError("unknown-version", `the file is in version ${quote(words[0])} of ranksim's Paje`, {
        at: { file: lines.path, line: lines.line },
        hint: `this ranksim reads version ${FORMAT_VERSION}; upgrade it`,
      });
    } else {
      expect(kind === "end");
      this.isWhole = true;
    }
  }

  private takeState(): void {
    const { entities, lines } = this;
    const type = entities.types.in("Type").name;
    if (type !== "MPI_STATE" && type !== "REGION" && type !== "ACTIVITY") return;
    const rank = entities.rankIn("Container", (label) => this.ranks.get(label));
    const { stacks, states, open } = rank;
    entities.change(stacks[type]);
    if (type === "MPI_STATE") rank.hasNewCall = true;
    if (type !== "ACTIVITY") return;
    const time = entities.time();
    if (time < states.time) throw lines.error("this event is earlier than the rank's last one");
    if (open) states.add(time, open.activity, open.call, open.region, open.cause);
    states.time = time;
    // A computation is no MPI call, so nothing else marks its start.
    if (rank.hasNewCall || stacks.MPI_STATE.length === 0) states.beginCall();
    rank.hasNewCall = false;
    rank.open = undefined;
    const name = stacks.ACTIVITY.at(-1);
    if (name === undefined) return;
    const activity = ACTIVITIES.indexOf(name as ActivityName);
    if (activity < 0) throw lines.error(`there is no activity ${quote(name)}`);
    const state = unescaped(stacks.MPI_STATE.at(-1) ?? (activity === Activity.sleeping ? "sleeping" : "computing"));
    const call = this.callNames.numberOf(this.callsByState.get(state) ?? callOfState(state));
    const region = this.regionKeys.numberOf(keyOf(stacks.REGION));
    rank.open = { activity, call, region, cause: NO_MESSAGE };
    this.lastState = rank.open;
  }

  private takeLink(event: "StartLink" | "EndLink"): void {
    const { entities, lines, columns } = this;
    const key = /^\d+_\d+_(-?\d+)_([1-9]\d{0,8})$/.exec(lines.field("Key"));
    if (!key) throw lines.error(`${quote(lines.field("Key"))} is not the key of a message`);
    const message = Number(key[2]) - 1;
    const { place } = entities.rankIn(event.replace("Link", "Container"), (label) => this.ranks.get(label));
    this.lineCounts[event]++;
    if (event === "StartLink") {
      columns.sources[message] = place;
      columns.tags[message] = Number(key[1]);
      columns.sendPosted[message] = entities.time();
      // Ends come in any order, and an array that is filled out of order becomes slow.
      columns.destinations[message] ??= place;
      columns.arrived[message] ??= Number.NaN;
      this.lastMessage = message;
    } else {
      columns.destinations[message] = place;
      columns.arrived[message] = entities.value() === UNDELIVERED ? Number.NaN : entities.time();
    }
  }

  private timeline(duration: number): Timeline {
    const count = this.columns.sources.length;
    const starts = new Map(this.entities.ranks.map(({ label, start }) => [label, start]));
    const isCause = (cause: number) => cause < count && endOfThread(cause) < this.ranks.size;
    const isSound =
      Object.values(this.lineCounts).every((lines) => lines === count) &&
      this.columns.collectives.every((collective) => collective < this.collectives.length) &&
      [...this.ranks.values()].every(({ open, states }) => !open && states.causes.every(isCause));
    if (!isSound) throw this.disagreement();
    const messages = blankMessages(count);
    for (const name of COLUMNS) messages[name].set(this.columns[name]);
    const ranks = [...this.ranks.values()].map(({ track, states }) => {
      return { ...track, start: starts.get(track.label) ?? 0, ...states.columns() };
    });
    const timeline = {
      duration,
      ranks,
      messages,
      callNames: this.callNames.list,
      ...regionsOf(this.regionKeys.list),
      collectives: this.collectives,
      conditions: [],
    };
    if (!hasSoundMessages(timeline)) throw this.disagreement();
    return timeline;
  }

  private disagreement(): RanksimError {
    return new RanksimError("bad-paje", "lines are missing: the file's states, links and notes do not agree", {
      at: { file: this.lines.path },
      hint: "give the Paje file as ranksim wrote it",
    });
  }
}
