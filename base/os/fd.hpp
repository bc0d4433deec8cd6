// File descriptors, and error handling for system calls.
#pragma once

#include <rlrun/duration.hpp>

#include <string>
#include <string_view>
#include <utility>

namespace rlrun {

/// Throws an `Error` whose message is `what` and the text of errno.
[[noreturn]] void throw_errno(std::string_view what);

/// Returns an error message for a process or thread that failed to start: `what`, then the reason
/// for the errno `error`. The message names the process limit, if that is the cause.
std::string describe_failed_start(std::string_view what, int error);

/// Returns the result of a system call, or calls `throw_errno` if it is negative.
template <class Result>
Result check(Result result, std::string_view what) {
  if (result < 0) throw_errno(what);
  return result;
}

/// An owned file descriptor, which is closed on destruction.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { reset(); }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void reset();
  /// Returns a /proc path at which any process of the same user can reopen the file.
  [[nodiscard]] std::string path() const;

 private:
  int fd_ = -1;
};

struct Pipe {
  Fd read, write;
};
Pipe make_pipe();

/// Returns two connected Unix sockets of a `type` such as SOCK_STREAM.
std::pair<Fd, Fd> make_socket_pair(int type);

/// Opens /dev/null, as stdin for a child that is to read no input.
Fd open_nothing();

/// Returns a memfd that holds `content`.
Fd make_memory_file(const char* name, std::string_view content = {});

/// Returns a read-only memfd with the given content. It is read-only so that it can be executed,
/// which Linux forbids for a file that is open for writing.
Fd make_memory_program(const char* name, std::string_view content);

void write_all(int fd, std::string_view bytes, std::string_view what);
/// Waits for some bytes, and appends them to `text`. Returns false at end of file or on an error.
bool read_more(int fd, std::string& text);

bool wait_readable(int fd, Duration timeout);

/// Raises the soft limit on open files (RLIMIT_NOFILE) to the hard limit, and returns it.
std::size_t raise_descriptor_limit();

}  // namespace rlrun
