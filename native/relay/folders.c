/* In a study, a folder that a rank has made is in the run's copy of the disk. The watcher can open it there for the
 * rank, but cannot change the rank's directory. */
#include "relay.h"

#include <fcntl.h>
#include <unistd.h>

EXPORT int chdir(const char *path) {
  int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return NEXT(chdir)(path);
  int result = fchdir(folder);
  close(folder);
  return result;
}
