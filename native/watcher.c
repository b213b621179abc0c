/* Runs the launcher, and asks the simulator about each path that a rank, or any process that it starts, gives to Linux.
 *
 *     watcher LAUNCHER FOLDER ARGUMENTS...
 *
 * A seccomp filter holds such a call until the answer has come. If that names another place for the path, the call is
 * made here instead. Unlike a preloaded library, this also sees the loader, libc's own calls and static programs. It
 * keeps honest programs apart, and is no sandbox. Without arguments, it exits with 0 if this system allows all that. */
#define _GNU_SOURCE
#include <linux/seccomp.h>
#if !defined(__x86_64__) || !defined(SECCOMP_IOCTL_NOTIF_ADDFD)
int main(void) { return 1; }
#else
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol.h"

enum { LIFELINE = 3, PATH_BYTES = FRAME_BYTES - 16, REMEMBERED = 1 << 16, STATX_BYTES = 256, SYS_FCHMODAT2 = 452 };
/* AT: a folder's descriptor comes before each path. STAYS: the call cannot be made by another process. */
enum { AT = 1, NO_FOLLOW = 2, OPENS = 4, STAYS = 8, TWO_PATHS = 16, SYMLINK = 32 };

/* `path`, `flags` and `buffer` are places of arguments, and the last two are 0 if there is none. A call that looks
 * fills its buffer, and any other reads it. A buffer without `bytes` is followed by its size. */
typedef struct {
  int number, use, traits, path, flags, buffer, bytes;
} Call;

static const Call CALLS[] = {
    {SYS_open, USE_READ, OPENS, .flags = 1},
    {SYS_openat, USE_READ, AT | OPENS, 1, .flags = 2},
    {SYS_creat, USE_WRITE, .traits = OPENS},
    {SYS_execve, USE_EXECUTE, .traits = STAYS},
    {SYS_execveat, USE_EXECUTE, AT | STAYS, .path = 1},
    {SYS_chdir, USE_LOOK, .traits = STAYS},
    {SYS_getxattr, USE_LOOK, .traits = STAYS},
    {SYS_stat, USE_LOOK, .buffer = 1, sizeof(struct stat)},
    {SYS_lstat, USE_LOOK, NO_FOLLOW, .buffer = 1, sizeof(struct stat)},
    {SYS_newfstatat, USE_LOOK, AT, 1, 3, 2, sizeof(struct stat)},
    {SYS_statx, USE_LOOK, AT, 1, 2, 4, STATX_BYTES},
    {SYS_statfs, USE_LOOK, .buffer = 1, sizeof(struct statfs)},
    {SYS_access, .use = USE_LOOK},
    {SYS_faccessat, USE_LOOK, AT, .path = 1},
    {SYS_faccessat2, USE_LOOK, AT, 1, .flags = 3},
    {SYS_readlink, USE_LOOK, NO_FOLLOW, .buffer = 1},
    {SYS_readlinkat, USE_LOOK, AT | NO_FOLLOW, 1, .buffer = 2},
    {SYS_mkdir, USE_WRITE, .traits = NO_FOLLOW},
    {SYS_mkdirat, USE_WRITE, AT | NO_FOLLOW, .path = 1},
    {SYS_truncate, .use = USE_WRITE},
    {SYS_chmod, .use = USE_WRITE},
    {SYS_fchmodat, USE_WRITE, AT, .path = 1},
    {SYS_FCHMODAT2, USE_WRITE, AT, 1, .flags = 3},
    {SYS_chown, .use = USE_WRITE},
    {SYS_lchown, USE_WRITE, .traits = NO_FOLLOW},
    {SYS_fchownat, USE_WRITE, AT, 1, .flags = 4},
    {SYS_utimensat, USE_WRITE, AT, 1, 3, 2, 2 * sizeof(struct timespec)},
    {SYS_link, USE_WRITE, .traits = NO_FOLLOW | TWO_PATHS},
    {SYS_linkat, USE_WRITE, AT | NO_FOLLOW | TWO_PATHS, .path = 1},
    {SYS_symlink, USE_WRITE, NO_FOLLOW | SYMLINK, .path = 1},
    {SYS_symlinkat, USE_WRITE, AT | NO_FOLLOW | SYMLINK, .path = 2},
    {SYS_unlink, USE_MOVE, .traits = NO_FOLLOW},
    {SYS_unlinkat, USE_MOVE, AT | NO_FOLLOW, .path = 1},
    {SYS_rmdir, USE_MOVE, .traits = NO_FOLLOW},
    {SYS_rename, USE_MOVE, .traits = NO_FOLLOW | TWO_PATHS},
    {SYS_renameat, USE_MOVE, AT | NO_FOLLOW | TWO_PATHS, .path = 1},
    {SYS_renameat2, USE_MOVE, AT | NO_FOLLOW | TWO_PATHS, .path = 1},
};
/* These reach files in ways that are not followed. */
static const int UNFOLLOWED[] = {SYS_openat2, SYS_io_uring_setup, SYS_open_by_handle_at, SYS_mknod, SYS_mknodat,
                                 SYS_utime,   SYS_utimes,         SYS_futimesat,         SYS_chroot};

#define COUNT(list) (sizeof list / sizeof *list)

static const char *folder;
static int listener, up = -1, answers;
static sem_t has_listener;
/* Hashes of the questions that need not be asked again until something is changed. */
static uint64_t remembered[REMEMBERED];
static uint64_t changes;

/* Returns the descriptor on which the calls of this thread and of its children arrive. */
static int install_filter(void) {
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)
#define IF(value, then, otherwise) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, then, otherwise)
  struct sock_filter code[256] = {
      LOAD(arch), IF(AUDIT_ARCH_X86_64, 1, 0), RETURN(USER_NOTIF), LOAD(nr),
      IF(SYS_read, 0, 4), LOAD(args[0]), IF(STDIN_FILENO, 0, 1), RETURN(USER_NOTIF), RETURN(ALLOW),
      IF(SYS_socket, 0, 5), LOAD(args[0]), IF(AF_INET, 1, 0), IF(AF_INET6, 0, 1), RETURN(USER_NOTIF), RETURN(ALLOW)};
  unsigned short length = 15;
  for (size_t i = 0; i < COUNT(CALLS) + COUNT(UNFOLLOWED); i++) {
    code[length++] = (struct sock_filter)IF(i < COUNT(CALLS) ? CALLS[i].number : UNFOLLOWED[i - COUNT(CALLS)], 0, 1);
    code[length++] = (struct sock_filter)RETURN(USER_NOTIF);
  }
  code[length++] = (struct sock_filter)RETURN(ALLOW);
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  /* Some kernels slow down a filtered process unless told not to, which would change its measured time. */
  int flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){length, code});
}

static ssize_t peek(pid_t process, uint64_t address, void *into, size_t bytes) {
  return process_vm_readv(process, &(struct iovec){into, bytes}, 1, &(struct iovec){(void *)address, bytes}, 1, 0);
}

static bool read_text(pid_t process, uint64_t address, char *text) {
  ssize_t length = peek(process, address, text, PATH_BYTES);
  return length > 0 && memchr(text, 0, length);
}

/* Returns the length of the path that a descriptor of the process stands for, or -1. */
static ssize_t path_of_descriptor(pid_t process, int descriptor, char *path) {
  char link[64];
  snprintf(link, sizeof link, descriptor == AT_FDCWD ? "/proc/%d/cwd" : "/proc/%d/fd/%d", process, descriptor);
  ssize_t length = readlink(link, path, PATH_BYTES - 1);
  path[length < 0 ? 0 : length] = 0;
  return length;
}

static bool is_in_run_folder(const char *path) {
  return strncmp(path, folder, strlen(folder)) == 0 && path[strlen(folder)] == '/';
}

static int open_in_folder(const char *name, int flags) {
  char path[PATH_BYTES];
  snprintf(path, sizeof path, "%s/%s-0", folder, name);
  if (flags == O_RDWR) mkfifo(path, 0600);
  return open(path, flags | O_CLOEXEC);
}

/* Returns an errno, or 0. If the path has another place, that replaces it and `is_moved` is set. */
static int ask(int use, bool follows, char *path, bool *is_moved) {
  if (is_in_run_folder(path)) return 0;
  if (use == USE_WRITE || use == USE_MOVE) changes++;
  uint64_t hash = (changes << 8 | use << 1 | follows) * 0x9e3779b97f4a7c15u + 1;
  for (const char *next = path; *next; next++) hash = (hash ^ hash >> 29 ^ (unsigned char)*next) * 0xbf58476d1ce4e5b9u;
  if (remembered[hash >> 48] == hash) return 0;

  if (up < 0) answers = open_in_folder("answers", O_RDWR), up = open_in_folder("up", O_WRONLY);
  char start[] = {use, follows};
  Frame frame = {0, sizeof start + strlen(path), FRAME_PATH};
  struct iovec question[] = {{&frame, sizeof frame}, {start, sizeof start}, {path, strlen(path)}};
  struct pollfd either[] = {{LIFELINE, POLLIN, 0}, {answers, POLLIN, 0}};
  /* Once the simulator has gone, or has refused the path, the ranks must not touch anything more. */
  if (poll(either, 1, 0) > 0 || writev(up, question, 3) < 0 || poll(either, 2, -1) < 0 || either[0].revents) return EIO;
  unsigned char error = EIO;
  ssize_t length = readv(answers, (struct iovec[]){{&error, 1}, {path, PATH_BYTES - 1}}, 2) - 1;
  if (length > 0) path[length] = 0, *is_moved = true;
  else if (error == 0) remembered[hash >> 48] = hash;
  return error;
}

static int tell(int use) { return ask(use, false, (char[PATH_BYTES]){0}, &(bool){false}); }

/* Makes the call with the paths of `args`. Returns its result, or a negated errno. */
static long make_instead(const struct seccomp_notif *request, const Call *call, uint64_t *args) {
  char buffer[PATH_BYTES];
  uint64_t theirs = call->buffer ? args[call->buffer] : 0;
  if (theirs) {
    args[call->buffer] = (uint64_t)buffer;
    if (!call->bytes && args[call->buffer + 1] > sizeof buffer) args[call->buffer + 1] = sizeof buffer;
    if (call->use != USE_LOOK && peek(request->pid, theirs, buffer, call->bytes) < call->bytes) return -EFAULT;
  }
  /* A descriptor that is only a path cannot be handed over. */
  if (call->traits & OPENS && call->flags) args[call->flags] &= ~O_PATH;
  long result = syscall(call->number, args[0], args[1], args[2], args[3], args[4]);
  if (result < 0) return -errno;
  if (theirs && call->use == USE_LOOK) {
    size_t bytes = call->bytes ? call->bytes : result;
    struct iovec ours = {buffer, bytes}, place = {(void *)theirs, bytes};
    if (process_vm_writev(request->pid, &ours, 1, &place, 1, 0) < 0) return -EFAULT;
  }
  if (!(call->traits & OPENS)) return result;
  struct seccomp_notif_addfd gift = {request->id, 0, result, 0, call->flags ? args[call->flags] & O_CLOEXEC : 0};
  long descriptor = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
  if (descriptor < 0) descriptor = -errno;
  close(result);
  return descriptor;
}

/* Puts the whole form of a path after the `length` bytes of its folder. */
static bool join(char *path, ssize_t length, const char *given) {
  if (given[0] == '/') length = 0;
  else if (length <= 0 || length + 1 + strlen(given) >= PATH_BYTES) return false;
  else path[length++] = '/';
  return strcpy(path + length, given);
}

/* Returns whether the process may make the call itself. If not, it gets `result`. */
static bool decide(const struct seccomp_notif *request, long *result) {
  uint64_t args[6];
  memcpy(args, request->data.args, sizeof args);
  char given[PATH_BYTES], paths[2][PATH_BYTES];
  const Call *call = CALLS;
  while (call < CALLS + COUNT(CALLS) && call->number != request->data.nr) call++;
  if (request->data.arch != AUDIT_ARCH_X86_64) return !(*result = -tell(USE_UNKNOWN));
  if (request->data.nr == SYS_read) {
    path_of_descriptor(request->pid, STDIN_FILENO, given);
    return !is_in_run_folder(given) || !(*result = -tell(USE_INPUT));
  }
  if (call == CALLS + COUNT(CALLS)) return !(*result = -tell(USE_UNKNOWN));

  int use = call->use, flags = call->flags ? args[call->flags] : 0;
  bool follows = !(call->traits & NO_FOLLOW) && !(flags & (call->traits & OPENS ? O_NOFOLLOW : AT_SYMLINK_NOFOLLOW));
  if (call->traits & OPENS && flags & (O_ACCMODE | O_CREAT | O_TRUNC)) use = USE_WRITE;
  bool is_moved = false;
  for (int i = 0; i < (call->traits & TWO_PATHS ? 2 : 1); i++) {
    int place = call->path + i * (call->traits & AT ? 2 : 1);
    /* Without a path, the call is about a descriptor, whose opening has been seen. */
    if (args[place] == 0) return true;
    if (!read_text(request->pid, args[place], given)) return !(*result = -tell(USE_UNKNOWN));
    if (!given[0]) return true;
    int start = call->traits & AT ? (int)args[place - 1] : AT_FDCWD;
    if (!join(paths[i], given[0] == '/' ? 0 : path_of_descriptor(request->pid, start, paths[i]), given))
      return !(*result = -tell(USE_UNKNOWN));
    if (call->traits & SYMLINK) {
      /* The link must lead to the run's own copy of its target. */
      if (!read_text(request->pid, args[0], given)) return !(*result = -tell(USE_UNKNOWN));
      char *target = strcpy(paths[1], paths[0]);
      bool is_elsewhere = false;
      if (join(target, strrchr(target, '/') - target, given) && (*result = -ask(USE_MOVE, true, target, &is_elsewhere)))
        return false;
      args[0] = (uint64_t)(is_elsewhere ? target : given);
      is_moved = is_elsewhere;
    }
    if ((*result = -ask(use, follows, paths[i], &is_moved))) return false;
    args[place] = (uint64_t)paths[i];
  }
  if (!is_moved || call->traits & STAYS) return true;
  *result = make_instead(request, call, args);
  return false;
}

static void *watch(void *unused) {
  while (sem_wait(&has_listener) < 0) continue;
  /* The first call is the one that starts the launcher, whose own files are of no interest. */
  for (uint32_t launcher = 0;;) {
    struct seccomp_notif request = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0) continue;
    if (launcher == 0) launcher = request.pid;
    long result = 0;
    struct seccomp_notif_resp response = {.id = request.id};
    if (request.pid == launcher || decide(&request, &result)) response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else if (result < 0) response.error = result;
    else response.val = result;
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
  }
  return unused;
}

static bool is_possible(void) {
  pid_t child = fork();
  if (child == 0) _exit(sleep(10));
  char byte;
  bool reads_memory = child > 0 && peek(child, (uint64_t)&byte, &byte, 1) == 1;
  if (child > 0) kill(child, SIGKILL), waitpid(child, NULL, 0);
  /* A kernel that can hand over descriptors says that there is no such request. */
  int probed = ioctl(install_filter(), SECCOMP_IOCTL_NOTIF_ADDFD, &(struct seccomp_notif_addfd){0});
  return reads_memory && probed < 0 && errno == ENOENT;
}

int main(int count, char **words) {
  if (count < 3) _exit(!is_possible());
  folder = words[2];
  for (const int *each = (const int[]){SIGINT, SIGTERM, SIGHUP, SIGPIPE, 0}; *each; each++) signal(*each, SIG_IGN);
  /* A thread that is there before the filter stays free of it. */
  pthread_t thread;
  sem_init(&has_listener, 0, 0);
  if (pthread_create(&thread, NULL, watch, NULL) != 0 || (listener = install_filter()) < 0) return 1;
  sem_post(&has_listener);
  pid_t launcher = fork();
  if (launcher == 0) {
    signal(SIGPIPE, SIG_DFL);
    execv(words[1], words + 1);
    _exit(127);
  }
  _exit(launcher < 0 || waitpid(launcher, NULL, 0) < 0);
}
#endif
