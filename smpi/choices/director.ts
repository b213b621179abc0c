import { Activity } from "../common/activity.ts";
import { Flag } from "../common/flags.ts";
import type { Chooser, Question } from "../messages/chooser.ts";
import type { Member } from "../messages/communicator.ts";
import { ANY } from "../messages/envelope.ts";
import type { History } from "../messages/history.ts";
import { Request } from "../messages/request.ts";
import { Transport } from "../messages/transport.ts";
import type { Job } from "../ranks/job.ts";
import type { Rank } from "../ranks/rank.ts";
import type { Routine } from "../ranks/rank-code.ts";
import { type Answer, Choice, FAILS, sendsFor } from "./choice.ts";
import { Gate } from "./gate.ts";
import { lineOf, PollKeys, Streak } from "./streak.ts";

/** Says how each choice goes. Sends and collectives are named as choices are, each kind with its own count. */
export interface Decider {
  /** "later" has the choice wait for something that it has not been offered yet. */
  decide(choice: Choice): Answer | "later";
  /** Nothing can happen but that this choice takes what it has declined. Returns whether it shall. Otherwise the run is dropped. */
  relents(choice: Choice): boolean;
  /** Whether a loop that polls in vain is known never to give up. To find that out takes a great many polls. */
  readonly loopsPersist?: boolean;
  /** So many more polls fail in the first loop of each line, after it could have ended. That shows whether it gives up. */
  readonly delay?: number;
  /** By default, every standard send is buffered, and no collective holds back a rank that has its data. */
  readonly unbuffered?: ReadonlySet<string>;
  readonly synchronised?: ReadonlySet<string>;
}

/** A rank that goes on communicating may overlook one thing so often before it has to find it. That ends every run. */
const MOST_OVERSIGHTS = 8;
const SPINS_UNSEEN = 1009;
/** A loop may give up by the clock as well as by its count. */
const SECONDS_OF_A_DELAYED_POLL = 1;

const isWild = (request: Request) => !request.has(Flag.send) && request.source === ANY && !request.inCollective;

class RankState {
  // How many it has made.
  choices = 0;
  sends = 0;
  meetings = 0;
  /** Its wildcard receives that have no message yet. */
  wildcards = 0;
  streak: Streak | undefined = undefined;
  /** By key, the streaks in which a poll has failed although it could have succeeded, since the rank last found anything. */
  readonly oversights = new Map<string, number>();
}

/**
 * Takes the choices of a run out of the clock's hands. It lets the ranks run until none can go on, so that each choice
 * is offered all that it can have by then, and has the decider settle one at a time. The job must keep a history.
 */
export class Director implements Chooser {
  /** What the run has done whose other outcomes are not tried. */
  readonly overlooked = new Set<string>();
  /** The names of the standard sends, and those of the entries into collectives by rank and meeting. */
  readonly sendIds = new Map<Request, string>();
  readonly meetingIds = new Map<Rank, Map<object, string>>();
  /** The lines of the loops of polls that were given something to find. */
  readonly loopLines = new Set<string>();
  /** Those loops that have not come back for it. */
  readonly unfinishedLoops = new Set<Streak>();
  /** Whether the run has ended only because a choice waited for something that never came. */
  isDropped = false;

  private readonly transport: Transport;
  private readonly history: History;
  private readonly states = new Map<Rank, RankState>();
  /** Those that are not settled, oldest first. */
  private readonly open = new Set<Choice>();
  private readonly keys = new PollKeys();
  private readonly meetings = new Map<object, { entered: Set<number>; gates: Request[] }>();
  private lastPoller: Rank | undefined = undefined;
  /** Whether loops poll on in vain, because nothing else is left. One may yet give up, or else the job is found stuck. */
  private loopsSpin = false;
  private spins = 0;

  constructor(
    private readonly job: Job,
    private readonly decider: Decider,
  ) {
    this.transport = job.stateOf(Transport);
    this.history = this.transport.history as History;
    this.transport.chooser = this;
  }

  /** Call it when no rank can go on. Returns false if that stays so. */
  goOn(): boolean {
    if (this.job.ending) return false;
    for (let choice = this.next(); choice; choice = this.next()) {
      const answer = this.decider.decide(choice);
      if (answer === "later") {
        choice.pass();
        continue;
      }
      this.settle(choice, answer);
      return true;
    }
    const stubborn = [...this.open].find((choice) => choice.hasPassed || this.isDeferredPoll(choice));
    if (stubborn) {
      this.isDropped = !this.decider.relents(stubborn);
      stubborn.relent();
      return !this.isDropped && this.goOn();
    }
    if (this.decider.loopsPersist) return false;
    const loops = [...this.open].filter(
      ({ rank, questions }) => questions[0].kind !== "receive" && this.stateOf(rank).streak?.loop,
    );
    this.loopsSpin = loops.length > 0;
    for (const loop of loops) this.resume(loop);
    return this.loopsSpin;
  }

  /** The polls that it answers itself come to rest by themselves. Others, such as those of a window, never do. */
  nudge(rank: Rank): boolean {
    return this.stateOf(rank).streak === undefined && this.goOn();
  }

  buffers(send: Request): boolean {
    if (send.inCollective) return true;
    const { rank } = send.member;
    const id = `${rank.label}:${this.stateOf(rank).sends++}`;
    this.sendIds.set(send, id);
    return !this.decider.unbuffered?.has(id);
  }

  holds(request: Request, receiver: Rank): boolean {
    const { rank } = request.member;
    // What a side strand sends says nothing of the loop that the rank's code is in.
    if (!request.inCollective) this.endStreak(rank);
    if (isWild(request)) {
      this.stateOf(rank).wildcards++;
      this.open.add(this.newChoice(rank, [{ kind: "receive", pattern: request, blocks: true }], false));
    }
    return !request.inCollective && this.stateOf(receiver).wildcards > 0;
  }

  /** Matches the receives that name their source, as far as no earlier wildcard could take their messages. */
  match(receiver: Rank): void {
    const { receives, sends } = this.transport;
    const earlier: Request[] = [];
    for (const receive of receives.list(receiver.id)) {
      const [send] =
        isWild(receive) || receive.inCollective ? [] : sendsFor(receive, earlier, sends.list(receiver.id)).values();
      if (send) this.transport.matchQueued(send, receiver);
      else earlier.push(receive);
    }
  }

  *ask(rank: Rank, question: Question): Routine<readonly number[]> {
    if (!question.blocks) return yield* this.poll(rank, question);
    this.endStreak(rank);
    return (yield* this.await(this.newChoice(rank, [question], false)))?.items ?? [];
  }

  meet(member: Member, meeting: object): Request {
    const { rank, communicator, index } = member;
    const id = `${rank.label}:${this.stateOf(rank).meetings++}`;
    this.endStreak(rank);
    this.meetingIds.set(rank, (this.meetingIds.get(rank) ?? new Map()).set(meeting, id));
    const open = Request.empty(member, Flag.complete);
    if (!this.decider.synchronised?.size) return open;
    const { entered, gates } = this.meetings.get(meeting) ?? { entered: new Set<number>(), gates: [] };
    this.meetings.set(meeting, { entered: entered.add(index), gates });
    if (entered.size === communicator.ranks.length) {
      for (const gate of gates) if (this.transport.withdraw(gate)) this.transport.finish(gate);
    } else if (this.decider.synchronised.has(id)) {
      const gate = new Gate(member, entered);
      gates.push(gate);
      this.transport.receives.add(rank.id, gate);
      return gate;
    }
    return open;
  }

  overlook(what: string): void {
    this.overlooked.add(what);
  }

  forget(receive: Request): void {
    const choice = [...this.open].find(({ questions: [first] }) => "pattern" in first && first.pattern === receive);
    if (!choice) return;
    this.open.delete(choice);
    this.stateOf(choice.rank).wildcards--;
    this.match(choice.rank);
  }

  private *poll(rank: Rank, question: Question): Routine<readonly number[]> {
    const state = this.stateOf(rank);
    // Finding a poll's line is dear, so a loop that spins is only now and then asked whether it is still the same.
    if (this.loopsSpin && state.streak?.loop && ++this.spins % SPINS_UNSEEN !== 0) return [];
    if (state.streak && state.streak.delay > 0) {
      state.streak.delay--;
      yield;
      rank.strand.sleep(SECONDS_OF_A_DELAYED_POLL, Activity.waiting);
      yield;
      return [];
    }
    const key = this.keys.of(rank, question);
    state.streak ??= new Streak();
    const { streak } = state;
    const isFirst = !streak.has(key);
    streak.count(key, question);
    let items: readonly number[] = [];
    if (!streak.loop) {
      const oversights = state.oversights.get(key) ?? 0;
      const choice = this.newChoice(rank, [question], true);
      choice.isBound = isFirst && oversights >= MOST_OVERSIGHTS;
      streak.add(key, choice);
      ({ items } = (yield* this.await(choice)) as Answer);
      if (isFirst && choice.isOffered) state.oversights.set(key, oversights + 1);
    } else if (!streak.goal && !this.loopsSpin) {
      const answer = yield* this.await(this.newChoice(rank, [...streak.loop.values()], false));
      streak.goal = answer && { key: [...streak.loop.keys()][answer.question], items: answer.items };
      if (answer) this.noteGoal(rank, streak);
    }
    if (streak.goal?.key === key && streak.delay === 0) {
      ({ items } = streak.goal);
      this.unfinishedLoops.delete(streak);
    }
    if (items.length === 0) return items;
    state.oversights.clear();
    this.endStreak(rank);
    return items;
  }

  private noteGoal(rank: Rank, streak: Streak): void {
    const line = lineOf(rank);
    if (this.loopLines.has(line)) return;
    this.loopLines.add(line);
    this.unfinishedLoops.add(streak);
    streak.delay = this.decider.delay ?? 0;
  }

  /** The answer is undefined for a loop that is to spin. */
  private *await(choice: Choice): Routine<Answer | undefined> {
    // What the rank has been asked to do before must be done, or it could not be suspended.
    yield;
    this.open.add(choice);
    choice.rank.strand.suspend(Activity.waiting);
    this.job.activities--;
    yield;
    return choice.answer;
  }

  /**
   * A rank's polls in a row are settled in a row, so that a loop shows at once. Otherwise receives go first and polls that
   * can only fail last, since each may give the others more to choose from.
   */
  private next(): Choice | undefined {
    let [best, bestUrgency]: [Choice | undefined, number] = [undefined, 0];
    for (const choice of this.open) {
      choice.survey();
      if (choice.options === 0) continue;
      const goesOn = choice.mayFail && choice.rank === this.lastPoller;
      const urgency = goesOn ? 4 : !choice.isOffered ? 1 : choice.questions[0].kind === "receive" ? 3 : 2;
      if (urgency > bestUrgency) [best, bestUrgency] = [choice, urgency];
      if (urgency === (this.lastPoller ? 4 : 3)) break;
    }
    if (best?.isBound && best.mayFail && best.isOffered) {
      best.mayFail = false;
      this.overlook(
        `a poll that fails more than ${MOST_OVERSIGHTS} times, though it could succeed, in a loop that also communicates`,
      );
    }
    return best;
  }

  private settle(choice: Choice, answer: Answer): void {
    const { rank } = choice;
    const question = choice.questions[answer.question];
    choice.answer = answer;
    if ("pattern" in question) choice.send = choice.sendsFor(question).get(answer.items[0]);
    this.lastPoller = answer === FAILS ? rank : undefined;
    if (question.kind !== "receive") {
      this.history.chose(rank.main, choice);
      this.resume(choice);
      return;
    }
    this.open.delete(choice);
    this.stateOf(rank).wildcards--;
    this.transport.matchQueued(choice.send as Request, rank);
    this.match(rank);
  }

  private resume(choice: Choice): void {
    this.open.delete(choice);
    this.job.activities++;
    choice.rank.main.noteFree();
  }

  private isDeferredPoll({ questions: [first], mayFail }: Choice): boolean {
    return !first.blocks && !mayFail;
  }

  private endStreak(rank: Rank): void {
    this.stateOf(rank).streak = undefined;
    this.loopsSpin = false;
    if (this.lastPoller === rank) this.lastPoller = undefined;
  }

  private newChoice(rank: Rank, questions: readonly Question[], mayFail: boolean): Choice {
    return new Choice(`${rank.label}:${this.stateOf(rank).choices++}`, rank, questions, mayFail);
  }

  private stateOf(rank: Rank): RankState {
    if (!this.states.has(rank)) this.states.set(rank, new RankState());
    return this.states.get(rank) as RankState;
  }
}
