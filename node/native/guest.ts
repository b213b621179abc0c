import type { Location } from "../../base/errors.ts";
import { MpiError } from "../../smpi/c/abi/errors.ts";
import { beginCall } from "../../smpi/c/call.ts";
import type { Guest, Segment } from "../../smpi/c/guest/guest.ts";
import { Process } from "../../smpi/c/objects/process.ts";
import {
  chargeClock,
  isPolling,
  type Member,
  Mistake,
  paceOf,
  type RankCode,
  type Routine,
  type Site,
} from "../../smpi/calls/job.ts";
import { neverConnected, vanished } from "./endings.ts";
import type { Form, Forms } from "./forms.ts";
import type { RemoteMemory } from "./memory.ts";
import { LONG_INSTRUCTIONS, overlap } from "./overlap.ts";
import { COMMAND, RECORD, RETURN, SERVICE } from "./protocol.ts";
import { RankProcess } from "./rank-process.ts";
import type { CallRecord } from "./records.ts";
import type { NativeRun } from "./run.ts";
import { MappedSegment } from "./segment.ts";

/** A rank that has asked the time so often in a row is only waiting for it, and may work it out itself. */
const MOST_CLOCK_CALLS = 64;

/** The code of a rank that is a real process. It makes the calls that the process sends, and lets it go on after each. */
export class NativeGuest implements Guest, RankCode {
  readonly p: Process;
  readonly process: RankProcess;
  readonly memory: RemoteMemory;
  readonly beforeRunning = new Set<() => void>();
  readonly hasLooseTypes = true;
  mayWait = true;

  private readonly life: Routine = this.live();
  private forms: Forms | undefined = undefined;
  /** How many callbacks it is in. */
  private depth = 0;
  /** The computation that its records have told of. */
  private reported = 0;
  private clockCalls = 0;
  /** Whether it has said that it is ending. A debugger or a script may hide any other end. */
  private hasExited = false;
  /** When its latest call began. */
  private calledAt = 0;
  /** Whether it has been let go to compute beside other ranks. */
  private isOverlapped = false;
  /** The site of the call after which it was last let go. */
  private resumedAt: number | undefined = undefined;

  constructor(
    world: Member,
    private readonly run: NativeRun,
  ) {
    this.process = new RankProcess(run.launch, run.sites, world.index, world.rank.name);
    this.memory = this.process.memory;
    this.p = new Process(world, run.program, this);
  }

  step(): boolean {
    try {
      return !this.life.next().done;
    } catch (thrown) {
      this.process.printAll();
      throw thrown;
    }
  }

  site(): Site {
    return this.process.site;
  }

  locate(site: Site): Location | undefined {
    return this.process.locate(site);
  }

  here(): Location | undefined {
    return this.locate(this.process.site);
  }

  allocate(bytes: number): number {
    const address = this.serve(SERVICE.allocate, Math.max(1, bytes));
    if (address === 0) throw new MpiError("ERR_NO_MEM", `the program has no room for ${bytes} more bytes`);
    return address;
  }

  free(address: number): void {
    this.serve(SERVICE.free, address);
  }

  createSegment(bytes: number): Segment {
    return new MappedSegment(this.run.launch, this.run.segments++, bytes);
  }

  combineLongDoubles(...args: [number, number, number, number, number]): void {
    this.serve(SERVICE.combine, ...args);
  }

  /** Has the relay do one of `SERVICE`. */
  serve(service: number, ...args: number[]): number {
    const { process } = this;
    return process.aside(() => {
      process.pipe.invoke(COMMAND.serve, service, args);
      process.resume();
      const [record] = process.take();
      if (record?.call !== RECORD.returned) throw process.failure();
      return record.argument(0);
    });
  }

  *callBack(pointer: number, args: readonly number[]): Routine<number> {
    const { process } = this;
    const { site } = process;
    this.prepareToRun();
    process.pipe.invoke(COMMAND.call, pointer, args);
    process.resume();
    this.depth++;
    const result = yield* this.follow();
    this.depth--;
    process.site = site;
    if (result === undefined) throw this.exitedEarly();
    return result;
  }

  callNow(pointer: number, args: readonly number[]): void {
    const { mayWait, p } = this;
    const { blamed } = p.objects;
    this.process.aside(() => {
      this.mayWait = false;
      for (const steps = this.callBack(pointer, args); !steps.next().done; );
    });
    [this.mayWait, p.objects.blamed] = [mayWait, blamed];
  }

  private *live(): Routine {
    const { p, process } = this;
    yield* this.follow();
    yield p.charge(true);
    const status = process.pipe.inbox.ending?.status ?? 0;
    if (status < 0) throw process.failure();
    process.printAll();
    if (!this.forms) throw neverConnected(p.rank.name, status);
    if (status === 0 && p.phase === "initialized" && !this.hasExited) throw vanished(p.rank.name, this.here());
    p.exit(status);
  }

  private exitedEarly(): Mistake {
    const { process } = this;
    const status = process.pipe.inbox.ending?.status ?? 0;
    return status < 0 ? process.failure() : new Mistake("exit-status", `it exited with status ${status} in a callback`);
  }

  /** Makes the calls of the running process, until its callback returns a result or the process ends. */
  private *follow(): Routine<number | undefined> {
    const { p, process } = this;
    const { main } = p.rank;
    for (;;) {
      const isPaid = this.isOverlapped && overlap(p, process, this.reported);
      this.isOverlapped = false;
      if (isPaid) yield;
      const records = process.take();
      if (records.length === 0) return undefined;
      for (const record of records) {
        if (record.call === RECORD.returned) return record.argument(0, 4);
        this.pay(record, isPaid);
        if (this.mayWait && !main.isReady) yield;
        if (this.payForClock(record) && !main.isReady) yield;
        if (record.call < 0) {
          this.hear(record);
          continue;
        }
        const form = (this.forms as Forms).of(record.call);
        const outcome = this.begin(form, record);
        const result = (typeof outcome === "object" ? yield* outcome : outcome) ?? 0;
        if (this.mayWait && !main.isReady) yield;
        if (result === 0) this.teach(form, record);
        if (record.field("isQueued")) this.memory.withdraw(record.pieces);
        else this.release(form, result);
      }
    }
  }

  private pay(record: CallRecord, isPaid: boolean): void {
    const { p, resumedAt } = this;
    const { length } = record;
    this.reported += record.work;
    if (isPaid) [p.paid, p.owed] = [p.paid + p.owed + length, 0];
    else p.owe(length, record.parallel, record.work - length);
    p.hasThreads = record.field("hasThreads") !== 0;
    if (this.mayWait) p.charge();
    const { longAfter } = this.run;
    if (resumedAt !== undefined && !longAfter.get(resumedAt)) longAfter.set(resumedAt, length >= LONG_INSTRUCTIONS);
  }

  /** The relay has answered some readings of the clock itself. */
  private payForClock(record: CallRecord): boolean {
    const { rank, program } = this.p;
    const readings = record.field("readings");
    if (readings === 0 || !this.mayWait) return false;
    rank.begin("MPI_Wtime", undefined);
    chargeClock(rank, readings * program.clockCost);
    return true;
  }

  private hear(record: CallRecord): void {
    const { p, process, run } = this;
    if (record.call === RECORD.crash) throw process.failure(record);
    process.print(record, true);
    if (record.call === RECORD.exit) {
      this.hasExited = true;
      // A wrapper such as valgrind takes CPU time of its own.
      if (!p.isTimed && !run.launch.isWrapped(p.rank.id)) run.noteCounted(this.reported, 1e-6 * record.argument(0));
    } else if (this.forms) {
      const hint = "a script that ranksim runs must start just one MPI program";
      throw new Mistake("second-program", `${p.rank.name} has started a second MPI process`, { isWhole: true, hint });
    } else {
      this.forms = run.libraries.formsOf(p.rank.name, record);
      p.isTimed = record.argument(1) === 0;
      process.pipe.open();
      // A wrapper such as valgrind must see what is written.
      if (!run.launch.isWrapped(p.rank.id))
        this.memory.identity = { id: record.argument(2), address: record.argument(3) };
    }
    this.release(undefined, 0);
  }

  private begin(form: Form, record: CallRecord) {
    const { p, process, memory } = this;
    const { binding, marshaller } = form;
    const isClock = binding.name === "MPI_Wtime";
    this.clockCalls = isClock ? this.clockCalls + 1 : 0;
    this.calledAt = p.rank.job.kernel.now;
    p.isInMainThread = record.field("isMainThread") !== 0;
    this.run.calls++;
    process.enter(record);
    // Through a call that communicates, other ranks may know that what it has printed comes before what they print.
    process.print(record, !form.communicates && p.rank.job.size > 1);
    if (record.field("isQueued")) memory.lend(record.pieces);
    return beginCall(p, binding, marshaller, form.argumentsOf(record));
  }

  /** Tells the relay what it can do without asking, the next time that this call has the same handle. */
  private teach(form: Form, record: CallRecord): void {
    const { type, is_constant } = form.shortcuts;
    const { pipe } = this.process;
    if (form.endsHandles) pipe.command(COMMAND.forget);
    if (is_constant) {
      const value = this.memory.int(record.argument(1));
      pipe.command(COMMAND.remember, record.call, form.argumentOf(record, 0)).word(value);
    }
    if (type === undefined || record.pieces.length > 0) return;
    const handle = form.argumentOf(record, type - 1);
    const datatype = this.p.objects.types.find(form.marshaller.dialect.codecOf("MPI_Datatype").decode(handle))?.type;
    if (datatype?.isDense && datatype.trueLb === 0)
      pipe.command(COMMAND.remember, record.call, handle).word(datatype.size);
  }

  private prepareToRun(): void {
    if (this.beforeRunning.size > 0) for (const prepare of this.beforeRunning) prepare();
  }

  /** Returns from a call, with what the relay needs until the next. */
  private release(form: Form | undefined, result: number): void {
    const { p, process, run } = this;
    const { rank, objects } = p;
    const { pipe, site } = process;
    this.prepareToRun();
    // Ranks that share memory must take turns, or what each finds there would be a matter of chance.
    const isFree = this.depth === 0 && run.segments === 0;
    this.resumedAt = site;
    this.isOverlapped =
      isFree && !p.isTimed && !p.hasThreads && site !== undefined && run.longAfter.get(site) !== false;
    const mayQueue = isFree && !this.isOverlapped && p.phase === "initialized" && !objects.returnsErrors;
    const pace = paceOf(rank);
    const asksClock = !this.mayWait || ((isPolling(rank) || !pace.isSure) && this.clockCalls < MOST_CLOCK_CALLS);
    const seconds = p.isExcused ? 0 : pace.seconds * p.flopsPerUnit;
    const { dialect } = this.forms as Forms;
    const requests = dialect.codecOf("MPI_Request");
    const next = requests.encode(objects.numbering.last + 1);

    pipe.word(COMMAND.return);
    if (form?.binding.returns === "double") pipe.double(result);
    else pipe.word(form?.encode(result) ?? result);
    pipe.word(0).word((mayQueue ? RETURN.mayQueue : 0) | (asksClock ? RETURN.asksClock : 0));
    pipe
      .double(rank.job.kernel.now + p.owed * seconds)
      .double(seconds)
      .double(p.program.clockCost)
      .double(form && seconds > 0 ? (rank.job.kernel.now - this.calledAt) / seconds : 0);
    pipe.word(next).word(requests.encode(objects.numbering.last + 2) - next);
    pipe.word(dialect.fortran.codecOf("MPI_Request").encode(objects.numbering.last + 1));
    process.resume();
  }
}
