// A library for LD_PRELOAD with which a run's folder has no locks, as on Lustre with `noflock`.
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <string>

extern "C" int flock(int fd, int operation) {
  if (std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(fd)).filename() != ".lock")
    return static_cast<int>(syscall(SYS_flock, fd, operation));
  errno = ENOSYS;
  return -1;
}
