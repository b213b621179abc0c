// What programs written for SimGrid call to say how much they compute. smpi/smpi.h has the macros.
import { compute, Mistake, setPstate } from "../../calls/job.ts";
import { type Binding, local, timed, unmarshalled } from "../binding.ts";
import type { Arguments } from "../marshalling.ts";
import type { CProgram, Process } from "../objects/process.ts";

const SAMPLE = "const char *file, int line, const char *tag?, int is_global, int most, double error";

/** The costs of the iterations of a loop that were run. */
class Samples {
  mean = 0;
  private count = 0;
  /** The sum of squared distances from the mean. */
  private spread = 0;

  add(cost: number): void {
    const distance = cost - this.mean;
    this.mean += distance / ++this.count;
    this.spread += distance * (cost - this.mean);
  }

  /** Whether there are `most`, or the mean's relative standard error is down to `error`. */
  suffice(most: number, error: number): boolean {
    const { count, mean, spread } = this;
    if (count >= Math.max(1, most)) return true;
    return error > 0 && count >= 2 && Math.sqrt(spread) / count <= error * mean;
  }
}

/** What a rank, or the whole program, remembers of the macros that it has been through. */
class Notes {
  readonly samples = new Map<string, Samples>();
  /** The iterations being measured, by their loop. */
  readonly measuring = new Map<string, { readonly samples: Samples; readonly since: number }>();
  /** By shared call, what it returned. The program's notes have the calls that some rank has begun. */
  readonly results = new Map<string, number>();
  /** The address of the name of its host. */
  hostName: number | undefined = undefined;
}

class Notebook {
  readonly notes = new Map<Process | CProgram, Notes>();
}

function notesOf(p: Process, owner: Process | CProgram = p): Notes {
  const { notes } = p.rank.job.stateOf(Notebook);
  if (!notes.has(owner)) notes.set(owner, new Notes());
  return notes.get(owner) as Notes;
}

const used = (p: Process) => p.paid + p.owed;

function execute({ rank }: Process, flops: number): void {
  if (!(flops >= 0 && flops < Number.POSITIVE_INFINITY))
    throw new Mistake("bad-argument", `it cannot compute ${flops} flops`);
  compute(rank, flops, true);
}

/** Returns 1 if the iteration is to be run. */
function beginSample(p: Process, ...[file, line, tag, isGlobal, most, error]: Arguments<typeof SAMPLE>): number {
  const since = used(p);
  const loop = `${file} ${line}`;
  const key = tag === undefined ? loop : `${loop} ${tag}`;
  const known = notesOf(p, isGlobal ? p.program : p).samples;
  const samples = known.get(key) ?? new Samples();
  known.set(key, samples);
  const { measuring } = notesOf(p);
  if (!samples.suffice(most, error)) {
    measuring.set(loop, { samples, since });
    return 1;
  }
  // A break leaves its iteration open.
  measuring.delete(loop);
  p.owed += samples.mean;
  return 0;
}

function endSample(p: Process, file: string, line: number): void {
  const until = used(p);
  const iteration = notesOf(p).measuring.get(`${file} ${line}`);
  iteration?.samples.add(until - iteration.since);
}

const callOf = (name: string, input = "") => `${name} ${input}`;

/** SimGrid runs a shared call in one rank. Here each needs the result in its own memory, but only the first pays. */
function beginCall(p: Process, name: string, input: string | undefined): number {
  const [call, begun] = [callOf(name, input), notesOf(p, p.program).results];
  if (notesOf(p).results.has(call)) return 0;
  p.isExcused = begun.has(call);
  begun.set(call, 0);
  return 1;
}

function endCall(p: Process, name: string, input: string | undefined, result: number): number {
  p.isExcused = false;
  notesOf(p).results.set(callOf(name, input), result);
  return result;
}

/** A host's handle is its number plus 1, so that none is NULL. A rank can get only its own. */
function hostOf({ rank }: Process, handle: number) {
  if (handle !== rank.host + 1) throw new Mistake("bad-argument", "the host is not the one that sg_host_self gives");
  return rank.job.cluster.platform.hosts[rank.host];
}

const pstateOf = ({ rank }: Process) => rank.job.cluster.cpu.pstate(rank.host);

function speedOf(p: Process, host: number, pstate: number): number {
  const speed = hostOf(p, host).speeds[pstate];
  if (speed === undefined) throw new Mistake("bad-pstate", `the host has no pstate ${pstate}`);
  return speed;
}

const HOST_CALLS: readonly Binding[] = [
  local("sg_host_t sg_host_self()", ({ rank }) => rank.host + 1),
  ...["sg_host_get_name(const_sg_host_t host)", "sg_host_self_get_name()"].map((prototype) =>
    unmarshalled(`const char * ${prototype}`, (p, [host = p.rank.host + 1]) => {
      const [{ name }, notes] = [hostOf(p, host), notesOf(p)];
      const room = 4 * name.length + 1;
      notes.hostName ??= p.guest.allocate(room);
      p.memory.setString(notes.hostName, name, room);
      return notes.hostName;
    }),
  ),
  local("sg_host_core_count(const_sg_host_t host)", (p, host) => hostOf(p, host).cores),
  local("unsigned long sg_host_get_nb_pstates(const_sg_host_t host)", (p, host) => hostOf(p, host).speeds.length),
  timed("unsigned long sg_host_get_pstate(const_sg_host_t host)", (p, host) => hostOf(p, host) && pstateOf(p)),
  timed("double sg_host_get_speed(const_sg_host_t host)", (p, host) => speedOf(p, host, pstateOf(p))),
  local("double sg_host_get_pstate_speed(const_sg_host_t host, uint64_t pstate)", speedOf),
  timed("void sg_host_set_pstate(sg_host_t host, uint64_t pstate)", (p, host, pstate) => {
    speedOf(p, host, pstate);
    setPstate(p.rank, pstate);
  }),
];

export const SIMGRID_CALLS: readonly Binding[] = [
  ...["", "_benched"].flatMap((ending) => [
    timed(`void smpi_execute_flops${ending}(double flops)`, execute),
    timed(`void smpi_execute${ending}(double seconds)`, (p, seconds) =>
      execute(p, p.rank.job.cluster.cpu.flopsIn(p.rank.host, seconds)),
    ),
  ]),
  ...HOST_CALLS,
];

/** What the macros expand to. */
export const MACRO_CALLS: readonly Binding[] = [
  local(`ranksim_sample_begin(${SAMPLE})`, beginSample),
  local("void ranksim_sample_end(const char *file, int line)", endSample),
  local("ranksim_call_begin(const char *name, const char *input?)", beginCall),
  local("void * ranksim_call_end(const char *name, const char *input?, const void *value)", endCall),
  local("void * ranksim_call_result(const char *name, const char *input?)", (p, name, input) =>
    notesOf(p).results.get(callOf(name, input)),
  ),
];
