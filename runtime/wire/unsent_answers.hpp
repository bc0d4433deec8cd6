// The log of the answers that a worker has not yet written to a socket. It lies in memory that the
// node daemon shares. If the worker dies, the log reaches its callers with the news of its death.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.hpp"

namespace rlrun::wire {

/// An append-only log of fixed size. It needs no constructor call: zeroed memory is an empty log.
class UnsentAnswers {
 public:
  struct Answer {
    rlrun::CallId call;
    std::string_view bytes;
  };

  /// Appends the encoded result of `call`, or returns false if there is no room for it.
  bool add(rlrun::CallId call, std::string_view bytes);
  void clear() { size_.store(0, std::memory_order_relaxed); }
  [[nodiscard]] std::string contents() const;
  /// Returns the answers in the `contents` of a log. It stops at an entry that is not whole.
  static std::vector<Answer> parse(std::string_view contents);

 private:
  /// The bytes in use. It grows only after an entry is written, since the worker may be killed
  /// at any instruction.
  std::atomic<std::uint64_t> size_ = 0;
  std::array<char, (std::size_t{16} << 10U) - sizeof size_> entries_{};
};

}  // namespace rlrun::wire
