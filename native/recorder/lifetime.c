// Starts the recording in MPI_Init, and ends it in MPI_Finalize.

enum { FORMAT_VERSION = 1, MEETING_SECONDS = 60, NOTABLE_NANOSECONDS = 10000000 };

static int64_t other_threads_at_start;

static int64_t time_of_other_threads(void) {
  return read_clock(CLOCK_PROCESS_CPUTIME_ID) - read_clock(CLOCK_THREAD_CPUTIME_ID);
}

// How often and how long this thread has slept or been blocked. Waiting for a core is neither.
typedef struct {
  int64_t count, nanoseconds;
} Sleeps;

static Sleeps sleeps_at_start;

static Sleeps read_sleeps(void) {
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  long long queued = 0;
  FILE *file = fopen("/proc/thread-self/schedstat", "re");
  if (file) {
    if (fscanf(file, "%*s %lld", &queued) != 1) queued = 0;
    fclose(file);
  }
  return (Sleeps){usage.ru_nvcsw, read_clock(CLOCK_MONOTONIC) - read_clock(CLOCK_THREAD_CPUTIME_ID) - queued};
}

// The kernel's figure includes sleep inside MPI, and ours includes waiting for a core. Each is an upper bound.
static int64_t time_asleep_between_calls(void) {
  Sleeps now = read_sleeps();
  if (now.count == sleeps_at_start.count) return 0;
  int64_t asleep = now.nanoseconds - sleeps_at_start.nanoseconds;
  return asleep < computation.absent ? asleep : computation.absent;
}

// Handles differ between the two families, so going on would crash. Each has a symbol that the other lacks.
static void require_same_mpi(void) {
#ifdef OPEN_MPI
  const char *foreign = "MPIR_Dup_fn", *why = "built for Open MPI, but the program uses MPICH";
#else
  const char *foreign = "ompi_mpi_comm_world", *why = "built for MPICH, but the program uses Open MPI";
#endif
  if (dlsym(RTLD_DEFAULT, foreign)) die(why);
}

// The process is in the name, so that two jobs in one folder do not overwrite each other unnoticed.
static void open_output(const char *folder, const char *host) {
  char path[PATH_MAX], why[PATH_MAX + 256];
  snprintf(path, sizeof path, "%s/%d.%s.%ld.rtrace", folder, world_rank, host, (long)getpid());
  output.descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (output.descriptor >= 0) return;
  snprintf(why, sizeof why, "cannot create %s: %s; the folder must exist on every node", path, strerror(errno));
  die(why);
}

// A barrier, which gives the clocks their common origin. A rank without the recorder never comes to it.
static void meet_other_ranks(void) {
  MPI_Request request;
  REAL(Ibarrier)(MPI_COMM_WORLD, &request);
  int64_t deadline = read_clock(CLOCK_MONOTONIC) + MEETING_SECONDS * (int64_t)1000000000;
  for (int has_met = false; !has_met;) {
    REAL(Test)(&request, &has_met, MPI_STATUS_IGNORE);
    origin = read_clock(CLOCK_MONOTONIC);
    if (!has_met && origin > deadline) die("some ranks lack the recorder; LD_PRELOAD and its variables must reach all");
  }
  // The ranks of a node share a clock, but may leave the barrier a time slice apart.
  MPI_Comm node;
  REAL(Comm_split_type)(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  REAL(Allreduce)(MPI_IN_PLACE, &origin, 1, MPI_INT64_T, MPI_MIN, node);
  REAL(Comm_free)(&node);
}

static bool is_notable(int64_t nanoseconds) {
  return nanoseconds > NOTABLE_NANOSECONDS && nanoseconds > computation.total / 10;
}

static int finish(MPI_Comm comm, int key, void *value, void *state) {
  (void)comm, (void)key, (void)value, (void)state;
  if (!enter()) return MPI_SUCCESS;
  resume(MPI_SUCCESS);
  write_computation();
  while (open_regions > 0) leave_region();
  if (is_notable(computation.spun)) {
    caveat("of the ranks spent notable time in steps of under 2 us between failed polls, left out as spinning");
  }
  if (is_notable(computation.polling)) {
    caveat("of the ranks computed for notable time between failed polls, replayed even if it only filled a wait");
  }
  if (is_notable(time_asleep_between_calls())) {
    caveat("of the ranks spent notable time asleep or blocked between calls, as on a file, which is left out");
  }
  if (is_notable(time_of_other_threads() - other_threads_at_start)) {
    caveat("of the ranks also computed in threads that make no MPI call, whose time is left out");
  }
  write_caveats();
  write_number("end", output.lines);
  flush_output();
  if (close(output.descriptor) != 0) perror("ranksim recorder: cannot close the trace");
  is_recording = false;
  return leave(MPI_SUCCESS);
}

static void write_header(const char *host) {
  Line line;
  open_line(&line, "rtrace");
  put_ints(&line, 2, (int[]){FORMAT_VERSION, ranks_in(MPI_COMM_WORLD)});
  close_line(&line);
  open_line(&line, "host");
  put_quoted(&line, host);
  close_line(&line);
  write_number("speed", (long long)flops_per_second);
  flush_output();
}

static int start(int result) {
  const char *folder = getenv("RANKSIM_RECORD_DIR"), *speed = getenv("RANKSIM_RECORD_SPEED");
  if (result != MPI_SUCCESS || !folder || is_recording) return result;
  // A spawned job has a world of its own, which is not the trace's.
  MPI_Comm parent;
  PMPI_Comm_get_parent(&parent);
  if (parent != MPI_COMM_NULL) return result;

  char *rest = "", host[256] = "";
  flops_per_second = speed ? strtod(speed, &rest) : 1e9;
  if (*rest || !(flops_per_second >= 1 && flops_per_second <= 1e13)) {
    die("RANKSIM_RECORD_SPEED must be a number of flops from 1 to 1e13, such as 1e10");
  }
  const char *regions = getenv("RANKSIM_RECORD_REGIONS");
  has_regions = regions && strcmp(regions, "1") == 0;
  world_rank = rank_in(MPI_COMM_WORLD);
  gethostname(host, sizeof host - 1);
  open_output(folder, host);
  write_header(host);

  // MPI_Finalize first deletes the attributes of MPI_COMM_SELF, the oldest last. So what libraries send as theirs
  // are deleted is still recorded.
  int key;
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish, &key, NULL);
  PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);

  first_thread = pthread_self();
  measure_clock_cost();
  meet_other_ranks();
  other_threads_at_start = time_of_other_threads();
  sleeps_at_start = read_sleeps();
  is_recording = true;
  mark_exit();
  computation.start = thread.left.wall;
  return result;
}

WRAP(Init, int *argc, char ***argv) {
  require_same_mpi();
  return start(REAL(Init)(argc, argv));
}

WRAP(Init_thread, int *argc, char ***argv, int required, int *provided) {
  require_same_mpi();
  return start(REAL(Init_thread)(argc, argv, required, provided));
}
