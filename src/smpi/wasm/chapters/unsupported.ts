// Calls that are declared, so that a program which does not reach them builds and runs.
import { Mistake } from "../../mistake.ts";
import { anyTime, type Binding, local } from "../binding.ts";

const SPAWNED = "int root, MPI_Comm comm, MPI_Comm *intercomm, int errcodes[]";
const JOINING = "const char *port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm";

const LACKING: Readonly<Record<string, readonly string[]>> = {
  "a simulated job has a fixed number of ranks": [
    `MPI_Comm_spawn(const char *command, char *argv[], int maxprocs, MPI_Info info, ${SPAWNED})`,
    `MPI_Comm_spawn_multiple(int count, char *commands[], char **argv[], const int maxprocs[], const MPI_Info infos[], ${SPAWNED})`,
    `MPI_Comm_accept(${JOINING})`,
    `MPI_Comm_connect(${JOINING})`,
    "MPI_Comm_disconnect(MPI_Comm *comm)",
    "MPI_Comm_join(int fd, MPI_Comm *intercomm)",
    "MPI_Open_port(MPI_Info info, char *port)",
    "MPI_Close_port(const char *port)",
    "MPI_Publish_name(const char *service, MPI_Info info, const char *port)",
    "MPI_Unpublish_name(const char *service, MPI_Info info, const char *port)",
    "MPI_Lookup_name(const char *service, MPI_Info info, char *port)",
  ],
  "ranksim has no tools interface; a run's report tells where its time went": [
    "MPI_T_init_thread(int required, int *provided)",
    "MPI_T_finalize()",
  ],
  "ranksim runs no Fortran": [
    "MPI_Type_create_f90_integer(int r, MPI_Datatype *newtype)",
    "MPI_Type_create_f90_real(int p, int r, MPI_Datatype *newtype)",
    "MPI_Type_create_f90_complex(int p, int r, MPI_Datatype *newtype)",
  ],
};

export const UNSUPPORTED_CALLS: readonly Binding[] = Object.entries(LACKING).flatMap(([lack, prototypes]) =>
  prototypes.map((prototype) => ({
    ...anyTime(
      local(prototype, () => {
        throw new Mistake("unsupported-call", "this call is not supported", { hint: lack });
      }),
    ),
    lack,
  })),
);
