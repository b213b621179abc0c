import type { Location } from "../../base/errors.ts";
import { MPI } from "../../smpi/c/abi/constants.ts";
import { MpiError } from "../../smpi/c/abi/errors.ts";
import type { Returned } from "../../smpi/c/binding.ts";
import { beginCall } from "../../smpi/c/call.ts";
import type { Guest, Segment } from "../../smpi/c/guest/guest.ts";
import { Process } from "../../smpi/c/objects/process.ts";
import { overlook, THREADS } from "../../smpi/calls/contention.ts";
import type { Buffer } from "../../smpi/calls/datatypes.ts";
import { type Member, Mistake, type RankCode, type Routine, type Site } from "../../smpi/calls/job.ts";
import { Charges } from "./charges.ts";
import { neverConnected, vanished } from "./endings.ts";
import type { Form, Forms } from "./exchange/forms.ts";
import type { RemoteMemory } from "./exchange/memory.ts";
import { COMMAND, RECORD, SERVICE } from "./exchange/protocol.ts";
import type { CallRecord } from "./exchange/records.ts";
import { Replies } from "./exchange/replies.ts";
import { MappedSegment } from "./exchange/segment.ts";
import { RankProcess } from "./rank-process.ts";
import type { NativeRun } from "./run.ts";
import { Seals } from "./seals.ts";

/** The program has thrown an exception out of a callback, and so out of the call. */
class Escape {}

/** The code of a rank that is a real process. It makes the calls that the process sends, and lets it go on after each. */
export class NativeGuest implements Guest, RankCode {
  readonly p: Process;
  readonly process: RankProcess;
  readonly memory: RemoteMemory;
  readonly beforeRunning = new Set<() => void>();
  readonly hasLooseTypes = true;
  mayWait = true;

  private readonly life: Routine = this.live();
  private readonly charges: Charges;
  private readonly seals = new Seals((service, ...args) => this.process.serve(service, ...args));
  private forms: Forms | undefined = undefined;
  private replies!: Replies;
  /** How many callbacks it is in. */
  private depth = 0;
  /** Whether it has said that it is ending. A debugger or a script may hide any other end. */
  private hasExited = false;

  constructor(
    world: Member,
    private readonly run: NativeRun,
  ) {
    this.process = new RankProcess(run.launch, run.sites, world.index, world.rank.name);
    this.memory = this.process.memory;
    run.processes.push(this.process);
    this.p = new Process(world, run.program, this);
    this.charges = new Charges(this.p, this.process, run.longAfter);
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

  seal({ isContiguous, offset, type, size }: Buffer, owner: () => string): (() => void) | undefined {
    return isContiguous ? this.seals.add({ address: offset + type.trueLb, bytes: size, owner }) : undefined;
  }

  allocate(bytes: number): number {
    const address = this.process.serve(SERVICE.allocate, Math.max(1, bytes));
    if (address === 0) throw new MpiError("ERR_NO_MEM", `the program has no room for ${bytes} more bytes`);
    return address;
  }

  free(address: number): void {
    this.process.serve(SERVICE.free, address);
  }

  expose(base: number, bytes: number): number {
    this.seals.stop();
    return bytes > 0 ? this.process.serve(SERVICE.expose, base, bytes) : 0;
  }

  withdraw(base: number): void {
    this.process.serve(SERVICE.withdraw, base);
  }

  createSegment(bytes: number): Segment {
    return new MappedSegment(this.run.launch, this.run.segments++, bytes);
  }

  combineLongDoubles(...args: [number, number, number, number, number]): void {
    this.process.serve(SERVICE.combine, ...args);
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
    if (result === undefined)
      throw new Mistake("exit-status", `it exited with status ${process.exitStatus()} in a callback`);
    return result;
  }

  callNow(pointer: number, args: readonly number[]): void {
    const { mayWait, p } = this;
    const { blamed } = p.objects;
    this.process.aside(() => {
      this.mayWait = false;
      try {
        for (const steps = this.callBack(pointer, args); !steps.next().done; );
      } catch (thrown) {
        throw thrown instanceof Escape ? new Mistake("crash", "an operator has thrown an exception") : thrown;
      }
    });
    [this.mayWait, p.objects.blamed] = [mayWait, blamed];
  }

  private *live(): Routine {
    const { p, process } = this;
    yield* this.follow();
    yield p.charge(true);
    const status = process.exitStatus();
    process.printAll();
    if (!this.forms) throw neverConnected(p.rank.name, status);
    if (status === 0 && p.phase === "initialized" && !this.hasExited) throw vanished(p.rank.name, this.here());
    p.exit(status);
  }

  /** Makes the calls of the running process, until its callback returns a result or the process ends. */
  private *follow(): Routine<number | undefined> {
    const { p, process, charges } = this;
    const { main } = p.rank;
    for (;;) {
      const isPaid = charges.startOpenly();
      if (isPaid) yield;
      const records = process.take();
      if (records.length === 0) return undefined;
      for (const record of records) {
        if (record.call === RECORD.returned && record.argument(1)) throw new Escape();
        if (record.call === RECORD.returned) return record.argument(0, 4);
        charges.owe(record, isPaid);
        if (this.mayWait) {
          p.charge();
          if (!main.isReady) yield;
          if (charges.payForClock(record) && !main.isReady) yield;
        }
        if (record.call < 0) {
          this.hear(record);
          continue;
        }
        const form = (this.forms as Forms).of(record.call);
        if (record.field("hidesStores")) this.process.serve(SERVICE.showStores);
        const outcome = this.begin(form, record);
        const result = typeof outcome === "object" ? yield* this.finish(outcome) : (outcome ?? 0);
        if (result === undefined) continue;
        if (this.mayWait && !main.isReady) yield;
        if (result === 0) this.replies.teach(form, record);
        if (record.field("isQueued")) this.memory.withdraw(record.pieces);
        else this.release(form, result);
      }
    }
  }

  /** Returns nothing if an exception has left the call, after which the process is running already. */
  private *finish(steps: Routine<Returned>): Routine<number | undefined> {
    const { depth } = this;
    try {
      return (yield* steps) ?? 0;
    } catch (thrown) {
      if (!(thrown instanceof Escape)) throw thrown;
      this.depth = depth;
      this.process.resume();
      return undefined;
    }
  }

  private hear(record: CallRecord): void {
    const { p, process, run } = this;
    if (record.call === RECORD.crash) {
      const crash = process.failure(record);
      throw this.seals.explain(p.rank.name, record.argument(1), crash.at) ?? crash;
    }
    process.print(record, true);
    if (record.call === RECORD.exit) {
      this.hasExited = true;
      // A wrapper such as valgrind takes CPU time of its own.
      if (!p.isTimed && !run.launch.isWrapped(p.rank.id))
        run.noteCounted(this.charges.reported, 1e-6 * record.argument(0));
    } else if (this.forms) {
      const hint = "a script that ranksim runs must start just one MPI program";
      throw new Mistake("second-program", `${p.rank.name} has started a second MPI process`, { isWhole: true, hint });
    } else {
      this.forms = run.libraries.formsOf(p.rank.name, record);
      p.isTimed = record.argument(1) === 0;
      this.replies = new Replies(p, process.pipe, this.forms.dialect);
      process.pipe.open();
      if (p.isTimed) run.awaitAllRanks();
      // A wrapper such as valgrind must see what is written.
      if (!run.launch.isWrapped(p.rank.id))
        this.memory.identity = { id: record.argument(2), address: record.argument(3) };
    }
    this.release(undefined, 0);
  }

  private begin(form: Form, record: CallRecord) {
    const { p, process, memory } = this;
    const { binding, marshaller } = form;
    this.replies.noteCall(form);
    p.isInMainThread = record.field("isMainThread") !== 0;
    if (!p.isInMainThread && p.objects.threadLevel === MPI.THREAD_MULTIPLE) overlook(p.rank, THREADS);
    this.run.calls++;
    process.enter(record);
    // Through a call that communicates, other ranks may know that what it has printed comes before what they print.
    process.print(record, !form.communicates && p.rank.job.size > 1);
    if (record.field("isQueued")) memory.lend(record.pieces);
    return beginCall(p, binding, marshaller, form.argumentsOf(record));
  }

  private prepareToRun(): void {
    if (this.beforeRunning.size > 0) for (const prepare of this.beforeRunning) prepare();
  }

  /** Returns from a call, and decides how the process goes on. */
  private release(form: Form | undefined, result: number): void {
    const { p, process, run } = this;
    this.prepareToRun();
    // Ranks that share memory must take turns, or what each finds there would be a matter of chance.
    const isFree = this.depth === 0 && run.segments === 0;
    const isOverlapped = this.charges.resume(isFree);
    // A check compares buffers at each call, so the process must not have run on.
    const mayQueue =
      isFree && !p.rank.job.isChecked && !isOverlapped && p.phase === "initialized" && !p.objects.returnsErrors;
    this.replies.send(form, result, mayQueue);
    process.resume();
  }
}
