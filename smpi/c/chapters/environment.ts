import { VERSION } from "../../../base/version.ts";
import { Mistake } from "../../calls/job.ts";
import { HANDLES, MPI } from "../abi/constants.ts";
import { check } from "../abi/errors.ts";
import { anyTime, type Binding, local, timed, unmarshalled } from "../binding.ts";
import type { HandleType } from "../dialects/dialect.ts";
import type { Process } from "../objects/process.ts";
import { deleteAttributes } from "./attributes.ts";
import { readClock } from "./system.ts";

function initialize(p: Process, level: number): void {
  if (p.phase !== "new") throw new Mistake("mpi-error", "MPI has been initialized already");
  p.phase = "initialized";
  p.objects.threadLevel = level;
}

function copyStatus({ memory, dialect }: Process, [from, into]: readonly number[]): void {
  memory.write(into, memory.read(from, 4 * dialect.abi.status.ints));
}

const CONVERSIONS = (Object.keys(HANDLES) as HandleType[]).flatMap((type) => {
  const prefix = type === "MPI_Datatype" ? "MPI_Type" : type;
  const inFortran = ({ dialect }: Process) => dialect.fortran.codecOf(type);
  return [
    unmarshalled(`MPI_Fint ${prefix}_c2f(${type} handle)`, (p, [handle]) => inFortran(p).encode(handle)),
    unmarshalled(`${type} ${prefix}_f2c(MPI_Fint handle)`, (p, [handle]) => inFortran(p).decode(handle)),
    unmarshalled(`MPI_Fint ${prefix}_toint(${type} handle)`, (_, [handle]) => handle),
    unmarshalled(`${type} ${prefix}_fromint(MPI_Fint handle)`, (_, [handle]) => handle),
  ].map(anyTime);
});

export const ENVIRONMENT_CALLS: readonly Binding[] = [
  anyTime(timed("MPI_Init(int *argc, char ***argv)", (p) => initialize(p, MPI.THREAD_SINGLE))),
  // The relay makes one call at a time, whichever threads they come from.
  anyTime(
    timed("MPI_Init_thread(int *argc, char ***argv, int required, int *provided)", (p, _argc, _argv, level, out) => {
      initialize(p, level);
      out.set(level);
    }),
  ),
  timed("MPI_Finalize()", function* (p) {
    for (const handle of [MPI.COMM_SELF, MPI.COMM_WORLD]) {
      if (p.objects.comms.isInUse(handle)) yield* deleteAttributes(p, p.objects.comms.get(handle));
    }
    p.phase = "finalized";
  }),
  anyTime(local("MPI_Initialized(int *flag)", (p, out) => out.set(p.phase !== "new"))),
  anyTime(local("MPI_Finalized(int *flag)", (p, out) => out.set(p.phase === "finalized"))),
  anyTime(
    timed("MPI_Abort(MPI_Comm comm?, int exit_code)", (_p, _comm, code) => {
      throw new Mistake("aborted", `the program gave up, with code ${code}`, {
        hint: "what it printed last may say why",
      });
    }),
  ),
  local("MPI_Query_thread(int *provided)", (p, out) => out.set(p.objects.threadLevel)),
  local("MPI_Is_thread_main(int *flag)", (p, out) => out.set(p.isInMainThread)),
  anyTime(
    local("MPI_Get_version(int *version, int *subversion)", (_, version, subversion) => {
      version.set(MPI.VERSION);
      subversion.set(MPI.SUBVERSION);
    }),
  ),
  anyTime(
    local("MPI_Abi_get_version(int *major, int *minor)", (_, major, minor) => {
      major.set(MPI.ABI_VERSION);
      minor.set(MPI.ABI_SUBVERSION);
    }),
  ),
  anyTime(
    local("MPI_Get_library_version(char *version, int *length)", ({ dialect }, version, length) =>
      length.set(version.set(`ranksim ${VERSION}`, dialect.constants.MAX_LIBRARY_VERSION_STRING)),
    ),
  ),
  local("MPI_Get_processor_name(char *name, int *length)", ({ rank, dialect }, name, length) =>
    length.set(name.set(rank.job.cluster.platform.hosts[rank.host].name, dialect.constants.MAX_PROCESSOR_NAME)),
  ),
  anyTime(timed("double MPI_Wtime()", readClock)),
  anyTime(local("double MPI_Wtick()", (p) => p.rank.job.kernel.precision)),
  local("MPI_Alloc_mem(MPI_Aint size, MPI_Info hints, void **baseptr)", (p, size, _hints, out) => {
    check(size >= 0, "ERR_ARG", `the size is ${size}`);
    out.set(p.guest.allocate(size));
  }),
  local("MPI_Free_mem(void *base)", (p, address) => p.guest.free(address)),
  anyTime(local("MPI_Pcontrol(const int level, ...)", () => MPI.SUCCESS)),
  local("MPI_Comm_get_parent(MPI_Comm *parent)", (_, out) => out.set(MPI.COMM_NULL)),
  ...CONVERSIONS,
  unmarshalled("MPI_Status_c2f(const MPI_Status *status, MPI_Fint *fortran)", copyStatus),
  unmarshalled("MPI_Status_f2c(const MPI_Fint *fortran, MPI_Status *status)", copyStatus),
];
