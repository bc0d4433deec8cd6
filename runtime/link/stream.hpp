#pragma once

#include <cerrno>
#include <cstddef>
#include <exception>
#include <span>
#include <system_error>

#include "base/failure.hpp"

namespace rlrun::link {

/// The exception thrown when a stream has ended, or could not be opened.
struct Broken : std::exception {
  explicit Broken(std::string text, Failure::Kind kind = Failure::Kind::unreachable)
      : why{kind, std::move(text)} {}
  /// Describes a failed system call; `error` is its errno.
  explicit Broken(int error)
      : Broken(std::generic_category().message(error),
               error == ECONNREFUSED ? Failure::Kind::absent : Failure::Kind::unreachable) {
    why.is_hang_up = error == ECONNRESET || error == EPIPE;
  }
  /// Describes a connection that the peer has closed.
  static Broken closed() {
    Broken broken("the connection was closed");
    broken.why.is_hang_up = true;
    return broken;
  }
  [[nodiscard]] const char* what() const noexcept override { return why.text.c_str(); }

  Failure why;
};

/// A non-blocking, two-way byte stream. After a partial read or write, call `rest()` to request a
/// wake-up. An edge-triggered epoll event on `fd` then signals when the stream is ready again.
class Stream {
 public:
  virtual ~Stream() = default;

  [[nodiscard]] virtual int fd() const = 0;
  /// Returns true if the stream transfers bytes through memory, without system calls. Polling such
  /// a stream is cheap, and batching writes to it gains nothing.
  [[nodiscard]] virtual bool in_memory() const = 0;
  /// Tells the stream that epoll has reported an event on `fd`.
  virtual void on_edge() = 0;

  /// Returns the number of bytes read. Throws `Broken` at the end of the stream, after everything
  /// before it has been read.
  virtual std::size_t read(std::span<std::byte> into) = 0;
  /// Returns the number of bytes written, or throws `Broken`. The next write must begin with the
  /// bytes that this one did not take.
  virtual std::size_t write(std::span<const std::byte> bytes) = 0;

  /// Makes the next write leave the other end asleep until `flush`, unless the stream is full.
  virtual void hold_wake_up() {}
  /// Returns whether the other end sleeps on bytes that `flush` would wake it for.
  [[nodiscard]] virtual bool owes_wake_up() const { return false; }
  virtual void flush() {}

  /// Tells the other end of the stream that this end is busy-polling, and needs no wake-ups.
  virtual void watch() {}
  /// Asks the other end of the stream to signal new data on `fd`, so that the caller can sleep in
  /// epoll. Returns false if there is already data to read.
  virtual bool rest() = 0;
};

}  // namespace rlrun::link
