// Calls that are declared, so that a program which does not reach them builds and runs.
import { Mistake } from "../../calls/job.ts";
import { anyTime, type Binding, unmarshalled } from "../binding.ts";

const SPAWNED = "int root, MPI_Comm comm, MPI_Comm *intercomm, int errcodes[]";
const JOINING = "const char *port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm";

const NAMED = "int index, char *name, int *name_length";
const DESCRIBED = "char *description, int *description_length";
const VARIABLE = `MPI_Datatype *type, MPI_T_enum *enumeration, ${DESCRIBED}, int *bind`;
const COUNTER = "MPI_T_pvar_session session, MPI_T_pvar_handle handle";

const LACKING: Readonly<Record<string, readonly string[]>> = {
  "a simulated job has a fixed number of ranks": [
    `MPI_Comm_spawn(const char *command, char *argv[], int maxprocs, MPI_Info info, ${SPAWNED})`,
    `MPI_Comm_spawn_multiple(int count, char *commands[], char **argv[], const int maxprocs[], const MPI_Info infos[], ${SPAWNED})`,
    `MPI_Comm_accept(${JOINING})`,
    `MPI_Comm_connect(${JOINING})`,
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
    "MPI_T_enum_get_info(MPI_T_enum enumeration, int *count, char *name, int *name_length)",
    "MPI_T_enum_get_item(MPI_T_enum enumeration, int index, int *value, char *name, int *name_length)",
    ...["cvar", "pvar", "category"].map((kind) => `MPI_T_${kind}_get_num(int *count)`),
    ...["cvar", "category"].map((kind) => `MPI_T_${kind}_get_index(const char *name, int *index)`),
    `MPI_T_cvar_get_info(${NAMED}, int *verbosity, ${VARIABLE}, int *scope)`,
    "MPI_T_cvar_handle_alloc(int index, void *object, MPI_T_cvar_handle *handle, int *count)",
    "MPI_T_cvar_handle_free(MPI_T_cvar_handle *handle)",
    "MPI_T_cvar_read(MPI_T_cvar_handle handle, void *buf)",
    "MPI_T_cvar_write(MPI_T_cvar_handle handle, const void *buf)",
    "MPI_T_pvar_get_index(const char *name, int var_class, int *index)",
    `MPI_T_pvar_get_info(${NAMED}, int *verbosity, int *var_class, ${VARIABLE}, int *readonly, int *continuous, int *atomic)`,
    ...["create", "free"].map((verb) => `MPI_T_pvar_session_${verb}(MPI_T_pvar_session *session)`),
    "MPI_T_pvar_handle_alloc(MPI_T_pvar_session session, int index, void *object, MPI_T_pvar_handle *handle, int *count)",
    "MPI_T_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle *handle)",
    ...["start", "stop", "reset"].map((verb) => `MPI_T_pvar_${verb}(${COUNTER})`),
    ...["read", "readreset"].map((verb) => `MPI_T_pvar_${verb}(${COUNTER}, void *buf)`),
    `MPI_T_pvar_write(${COUNTER}, const void *buf)`,
    `MPI_T_category_get_info(${NAMED}, ${DESCRIBED}, int *cvars, int *pvars, int *categories)`,
    ...["cvars", "pvars", "categories"].map(
      (kind) => `MPI_T_category_get_${kind}(int index, int length, int indices[])`,
    ),
    "MPI_T_category_changed(int *stamp)",
  ],
};

export const UNSUPPORTED_CALLS: readonly Binding[] = Object.entries(LACKING).flatMap(([lack, prototypes]) =>
  prototypes.map((prototype) => ({
    ...anyTime(
      unmarshalled(prototype, () => {
        throw new Mistake("unsupported-call", "this call is not supported", { hint: lack });
      }),
    ),
    lack,
  })),
);
