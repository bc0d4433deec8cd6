#pragma once

#include <cerrno>
#include <cstddef>
#include <exception>
#include <span>
#include <system_error>

#include "base/failure.hpp"

namespace rlrun::link {

struct Broken : std::exception {
  explicit Broken(std::string text, Failure::Kind kind = Failure::Kind::unreachable)
      : why{kind, std::move(text)} {}
  /// After a system call has failed with `error`.
  explicit Broken(int error)
      : Broken(std::generic_category().message(error),
               error == ECONNREFUSED ? Failure::Kind::absent : Failure::Kind::unreachable) {}
  [[nodiscard]] const char* what() const noexcept override { return why.text.c_str(); }

  Failure why;
};

/// A two-way stream of bytes that never blocks. A read or write that moves less than it was given
/// is followed by an edge on `fd` when there is more to do, provided that `rest` was called.
class Stream {
 public:
  virtual ~Stream() = default;

  [[nodiscard]] virtual int fd() const = 0;
  /// True if bytes move without system calls: polling is cheap, and batching gains nothing.
  [[nodiscard]] virtual bool in_memory() const = 0;
  virtual void on_edge() = 0;

  /// Throws `Broken` at the end of the stream, after everything before it has been read.
  virtual std::size_t read(std::span<std::byte> into) = 0;
  /// Throws `Broken`. The next write must begin with the bytes that this one did not take.
  virtual std::size_t write(std::span<const std::byte> bytes) = 0;

  /// We are polling, so the peer need not wake us.
  virtual void watch() {}
  /// Asks to be woken through `fd`. False if there is something to read already.
  virtual bool rest() = 0;
};

}  // namespace rlrun::link
