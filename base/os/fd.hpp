// Descriptors, and system calls that fail.
#pragma once

#include <rlrun/duration.hpp>

#include <string>
#include <string_view>
#include <utility>

namespace rlrun {

/// Throws an `Error` of `what` and the text of errno.
[[noreturn]] void throw_errno(std::string_view what);

/// `what`, and why a process or a thread did not start. It names the limit, if one is the cause.
std::string describe_failed_start(std::string_view what, int error);

template <class Result>
Result check(Result result, std::string_view what) {
  if (result < 0) throw_errno(what);
  return result;
}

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
  /// Where this process, and others of its user, can open the file again.
  [[nodiscard]] std::string path() const;

 private:
  int fd_ = -1;
};

struct Pipe {
  Fd read, write;
};
Pipe make_pipe();

/// Connected Unix sockets, of a `type` such as SOCK_STREAM.
std::pair<Fd, Fd> make_socket_pair(int type);

/// /dev/null, for a child that is to read no input.
Fd open_nothing();

/// An anonymous file in memory that holds `content`.
Fd make_memory_file(const char* name, std::string_view content = {});

/// The same, open only for reading: a file that is open for writing may not be run.
Fd make_memory_program(const char* name, std::string_view content);

void write_all(int fd, std::string_view bytes, std::string_view what);
/// Waits for some bytes, and adds them to `text`. False at the end of the input.
bool read_more(int fd, std::string& text);

bool wait_readable(int fd, Duration timeout);

/// Lifts the soft limit on descriptors to the hard one, and returns it.
std::size_t raise_descriptor_limit();

}  // namespace rlrun
