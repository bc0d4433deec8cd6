#include "base/os/fd.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "base/clock.hpp"

namespace rlrun {

void throw_errno(std::string_view what) {
  throw Error(fmt::format("{}: {}", what, std::generic_category().message(errno)));
}

std::string describe_failed_start(std::string_view what, int error) {
  if (error != EAGAIN) return fmt::format("{}: {}", what, std::generic_category().message(error));
  rlimit limit{};
  getrlimit(RLIMIT_NPROC, &limit);
  return fmt::format(
      "{}: a limit on processes and threads is reached (`ulimit -u` is {}; a cgroup's pids.max may "
      "be lower)",
      what, limit.rlim_cur == RLIM_INFINITY ? "unlimited" : std::to_string(limit.rlim_cur));
}

void Fd::reset() {
  if (fd_ >= 0) close(std::exchange(fd_, -1));
}

std::string Fd::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), fd_); }

Fd open_nothing() {
  return Fd(check(open("/dev/null", O_RDONLY | O_CLOEXEC), "cannot open /dev/null"));
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  check(pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

std::pair<Fd, Fd> make_socket_pair(int type) {
  std::array<int, 2> ends{};
  check(socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()), "cannot make a socket");
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd make_memory_file(const char* name, std::string_view content) {
  Fd file(check(memfd_create(name, MFD_CLOEXEC), "cannot make a file in memory"));
  write_all(file.get(), content, "cannot fill a file in memory");
  return file;
}

Fd make_memory_program(const char* name, std::string_view content) {
  const Fd file = make_memory_file(name, content);
  return Fd(check(open(file.path().c_str(), O_RDONLY | O_CLOEXEC), "cannot copy a program"));
}

void write_all(int fd, std::string_view bytes, std::string_view what) {
  while (!bytes.empty()) {
    bytes.remove_prefix(check(TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size())), what));
  }
}

bool read_more(int fd, std::string& text) {
  std::array<char, 65536> block;
  const ssize_t count = TEMP_FAILURE_RETRY(read(fd, block.data(), block.size()));
  if (count > 0) text.append(block.data(), count);
  return count > 0;
}

bool wait_readable(int fd, Duration timeout) {
  using std::chrono::milliseconds;
  const TimePoint deadline = deadline_after(timeout);
  do {
    const auto left = std::chrono::ceil<milliseconds>(
        std::clamp<Duration>(deadline - steady_now(), Duration::zero(), std::chrono::hours(1)));
    pollfd watched{.fd = fd, .events = POLLIN, .revents = 0};
    if (poll(&watched, 1, static_cast<int>(left.count())) > 0) return true;
  } while (steady_now() < deadline);
  return false;
}

std::size_t raise_descriptor_limit() {
  rlimit limit{};
  check(getrlimit(RLIMIT_NOFILE, &limit), "cannot read the limit on descriptors");
  limit.rlim_cur = limit.rlim_max;
  check(setrlimit(RLIMIT_NOFILE, &limit), "cannot raise the limit on descriptors");
  return limit.rlim_cur;
}

}  // namespace rlrun
