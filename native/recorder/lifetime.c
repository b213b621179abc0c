// Starts the recording in MPI_Init, and ends it in MPI_Finalize.

enum { FORMAT_VERSION = 4, MEETING_SECONDS = 60, NOTABLE_NANOSECONDS = 10000000 };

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
  if (!enter("MPI_Finalize", false)) return MPI_SUCCESS;
  resume(MPI_SUCCESS);
  write_computation();
  while (open_regions > 0) leave_region();
  if (is_notable(computation.spun)) {
    caveat("of the ranks spent notable time in steps of under 2 us between failed polls, left out as spinning");
  }
  if (is_notable(computation.polling)) {
    caveat("of the ranks computed for notable time between failed polls, replayed even if it only filled a wait");
  }
  if (is_notable(computation.paused)) {
    caveat("of the ranks slept for notable time between failed polls, replayed even if it only filled a wait");
  }
  if (is_notable(computation.dropped)) {
    caveat("of the ranks slept for notable time in steps of under 2 ms between polls until one succeeded, left out as waiting");
  }
  if (is_notable(computation.doubtful)) {
    caveat("of the ranks' sleep may include waiting for a core, since this kernel has no /proc/PID/schedstat");
  }
  survey_workers();
  if (is_notable(workers.total_ran)) {
    caveat("of the ranks also computed in further threads, which a replay takes to have cores of their own");
  }
  write_counts("caveat", &caveats);
  write_counts("missing", &missing);
  write_number("end", output.lines);
  flush_output();
  if (close(output.descriptor) != 0) perror("ranksim recorder: cannot close the trace");
  is_recording = false;
  return leave(MPI_SUCCESS);
}

static void write_header(const char *host, bool has_speed) {
  Line line;
  open_line(&line, "rtrace");
  put_ints(&line, 2, (int[]){FORMAT_VERSION, ranks_in(MPI_COMM_WORLD)});
  close_line(&line);
  open_line(&line, "host");
  put_quoted(&line, host);
  close_line(&line);
  write_number(has_speed ? "speed" : "timed", (long long)flops_per_second);
  flush_output();
}

static void start_recording(void) {
  const char *folder = getenv("RANKSIM_RECORD_DIR"), *speed = getenv("RANKSIM_RECORD_SPEED");
  if (!folder || is_recording) return;
  // A spawned job has a world of its own, which is not the trace's.
  MPI_Comm parent;
  PMPI_Comm_get_parent(&parent);
  if (parent != MPI_COMM_NULL) return;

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
  write_header(host, speed != NULL);

  // MPI_Finalize first deletes the attributes of MPI_COMM_SELF, the oldest last. So what libraries send as theirs
  // are deleted is still recorded.
  int key;
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish, &key, NULL);
  PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);

  first_thread = pthread_self();
  measure_clock_cost();
  meet_other_ranks();
  survey_workers();
  workers.total_ran = 0;
  is_recording = true;
  begin_thread();
  computation.start = computation.last_return = thread.left.wall;
}

static void begin_init(void) {
  require_same_mpi();
  is_inside = true;
}

static int end_init(int result) {
  if (result == MPI_SUCCESS) start_recording();
  is_inside = false;
  return result;
}

WRAP(Init, int *argc, char ***argv) {
  begin_init();
  return end_init(REAL(Init)(argc, argv));
}

WRAP(Init_thread, int *argc, char ***argv, int required, int *provided) {
  begin_init();
  return end_init(REAL(Init_thread)(argc, argv, required, provided));
}
