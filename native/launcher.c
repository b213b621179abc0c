/* Starts the ranks of a run, tells the simulator how each ends, and kills them all when the simulator has gone.
 *
 *     launcher FOLDER PRELOAD WRAPPED WRAPPER... -- PROGRAM ARGUMENTS...
 *
 * WRAPPED has a character for each rank: 1 if the words of WRAPPER go before its command, and else 0. Descriptor 3 is a
 * socket that only the simulator holds open. Node.js would take ten times as long to start the ranks itself. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/personality.h>
#include <sys/prctl.h>
#endif

#include "protocol.h"

enum { LIFELINE = 3, TICK_NANOSECONDS = 100000000, PIPE_BYTES = 1 << 20, SIMULATOR_DESCRIPTORS = 64 };

static const char *folder;
static int up;
static pid_t *ranks;
static int started;

static const char *path_of(const char *name, int number) {
  static char path[1200];
  snprintf(path, sizeof path, "%s/%s-%d", folder, name, number);
  return path;
}

static void tell(int rank, int flags, int first, int second) {
  struct {
    Frame frame;
    int32_t values[2];
  } message = {{rank, sizeof message.values, flags}, {first, second}};
  /* If the pipe is full, the simulator is about to wake anyway. */
  while (write(up, &message, sizeof message) < 0 && flags != FRAME_TICK) {
    struct pollfd either[] = {{LIFELINE, POLLIN, 0}, {up, POLLOUT, 0}};
    if (poll(either, 2, -1) > 0 && either[0].revents) return;
  }
}

static bool redirect(int stream, const char *path, int flags) {
  int file = open(path, flags | O_CLOEXEC, 0600);
  return file >= 0 && dup2(file, stream) == stream;
}

static void become_rank(int rank, bool is_wrapped, char **command) {
  char number[16];
  snprintf(number, sizeof number, "%d", rank);
  setenv("RANKSIM_RANK", number, 1);
  /* A debugger needs the terminal, and only the foreground group may read from that. */
  bool has_terminal = isatty(STDIN_FILENO) && (rank == 0 || is_wrapped), is_debugged = has_terminal && is_wrapped;
  if (!has_terminal) setpgid(0, 0);
  if (!has_terminal || is_debugged) signal(SIGINT, SIG_DFL);
  signal(SIGTERM, SIG_DFL);
  signal(SIGHUP, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  /* If memory runs out, a rank is killed, and the simulator lives to say so. */
  int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
  if (score >= 0) dprintf(score, "1000");
#endif
  const int writing = O_WRONLY | O_CREAT | O_APPEND;
  bool is_ready = (rank == 0 || has_terminal || redirect(STDIN_FILENO, "/dev/null", O_RDONLY)) &&
                  (is_debugged || redirect(STDOUT_FILENO, path_of("stdout", rank), writing)) &&
                  (is_debugged || redirect(STDERR_FILENO, path_of("stderr", rank), writing));
  if (is_ready) execvp(command[0], command);
  tell(rank, FRAME_UNSTARTED, errno, is_ready);
  _exit(127);
}

/* Returns an errno, or 0. */
static int start_ranks(const char *wrapped, char **wrapped_command, char **command) {
  struct rlimit descriptors;
  int count = strlen(wrapped);
  getrlimit(RLIMIT_NOFILE, &descriptors);
  if ((rlim_t)count + SIMULATOR_DESCRIPTORS > descriptors.rlim_cur) {
    tell(descriptors.rlim_cur - SIMULATOR_DESCRIPTORS, FRAME_UNSTARTED, EMFILE, false);
    return EMFILE;
  }
  for (; started < count; started++) {
    struct pollfd lifeline = {LIFELINE, POLLIN, 0};
    if (poll(&lifeline, 1, 0) > 0) return EPIPE;
    bool is_wrapped = wrapped[started] == '1';
    pid_t child = mkfifo(path_of("down", started), 0600) == 0 ? fork() : -1;
    if (child == 0) become_rank(started, is_wrapped, is_wrapped ? wrapped_command : command);
    if (child < 0) {
      int cause = errno;
      tell(started, FRAME_UNSTARTED, cause, false);
      return cause;
    }
    ranks[started] = child;
  }
  return 0;
}

static void reap(void) {
  int status;
  struct rusage usage;
  /* Ranks mostly end in their order, so each search starts where the last one stopped. */
  static int rank;
  for (pid_t child; (child = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
    for (int tried = 0; tried < started && ranks[rank] != child; tried++) rank = (rank + 1) % started;
    if (ranks[rank] != child) continue;
    ranks[rank] = 0;
    kill(-child, SIGKILL);
    tell(rank, FRAME_ENDED, WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), usage.ru_maxrss);
  }
}

static void kill_all(void) {
  for (int rank = 0; rank < started; rank++) {
    if (ranks[rank] == 0) continue;
    kill(-ranks[rank], SIGKILL);
    kill(ranks[rank], SIGKILL);
  }
#ifdef __linux__
  /* What has left its rank's group, as a debugger's child does, has become ours by now or does once its parent dies. */
  char path[64];
  snprintf(path, sizeof path, "/proc/self/task/%d/children", getpid());
  for (int rank = 0; rank < started; rank++)
    if (ranks[rank] != 0) waitpid(ranks[rank], NULL, 0);
  for (FILE *list; (list = fopen(path, "r"));) {
    int killed = 0;
    for (int child; fscanf(list, "%d", &child) == 1; killed++) kill(child, SIGKILL), waitpid(child, NULL, 0);
    fclose(list);
    if (killed == 0) break;
  }
#endif
}

static void wake(int signal) { (void)signal; }

int main(int count, char **words) {
  if (count < 6) return 2;
  folder = words[1];
  char **command = words + 4;
  while (strcmp(*command, "--") != 0) command++;
  /* The wrapper's words move up over the separator. */
  memmove(words + 5, words + 4, (command - words - 4) * sizeof *words);

  signal(SIGINT, SIG_IGN);
  signal(SIGTERM, SIG_IGN);
  signal(SIGHUP, SIG_IGN);
  signal(SIGCHLD, wake);
  sigset_t children, none;
  sigemptyset(&none);
  sigemptyset(&children);
  sigaddset(&children, SIGCHLD);
  sigprocmask(SIG_SETMASK, &children, NULL);
  fcntl(LIFELINE, F_SETFD, FD_CLOEXEC);
  if (mkfifo(path_of("up", 0), 0600) < 0 || (up = open(path_of("up", 0), O_RDWR | O_NONBLOCK | O_CLOEXEC)) < 0) {
    perror(folder);
    return 1;
  }
#ifdef __linux__
  fcntl(up, F_SETPIPE_SZ, PIPE_BYTES);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  /* With the same addresses in each run, a program takes the same branches. Where this is refused, few notice. */
  personality(ADDR_NO_RANDOMIZE);
#endif
  if (write(LIFELINE, "", 1) < 0) return 1;

  setenv("RANKSIM_FOLDER", folder, 1);
  setenv("LD_PRELOAD", words[2], 1);
  ranks = calloc(strlen(words[3]), sizeof *ranks);
  /* Ranks that cannot all run make room for the simulator to say so. */
  if (start_ranks(words[3], words + 5, command + 1) != 0) {
    kill_all();
    started = 0;
  }
  /* The ticks wake the simulator from its read, so that it can hear of Ctrl-C. */
  for (struct pollfd lifeline = {LIFELINE, POLLIN, 0};;) {
    int ready = ppoll(&lifeline, 1, &(struct timespec){0, TICK_NANOSECONDS}, &none);
    if (ready > 0) break;
    if (ready == 0) tell(0, FRAME_TICK, 0, 0);
    if (started > 0) reap();
  }
  kill_all();
  return 0;
}
