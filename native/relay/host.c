/* The name and the cores of the simulated host. */
#undef _FORTIFY_SOURCE
#include "relay.h"

#include <errno.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

static char host_name[sizeof((struct utsname *)0)->nodename];
static int cores;

static bool knows_host(void) {
  if (cores == 0 && is_simulated() && relay_is_free())
    cores = relay(CALL_ranksim_host, 2, (word[]){(word)host_name, sizeof host_name}, NULL);
  return cores > 0;
}

EXPORT int uname(struct utsname *names) {
  int result = NEXT(uname)(names);
  if (result == 0 && knows_host()) strcpy(names->nodename, host_name);
  return result;
}

EXPORT int gethostname(char *name, size_t room) {
  if (!knows_host()) return NEXT(gethostname)(name, room);
  strncpy(name, host_name, room);
  if (strlen(host_name) < room) return 0;
  errno = ENAMETOOLONG;
  return -1;
}

EXPORT long sysconf(int name) {
  return (name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF) && knows_host() ? cores : NEXT(sysconf)(name);
}

EXPORT int get_nprocs(void) { return sysconf(_SC_NPROCESSORS_ONLN); }
