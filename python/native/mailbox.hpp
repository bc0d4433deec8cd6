#pragma once

#include <rlrun/session.hpp>

#include <mutex>
#include <variant>

#include "base/os/fd.hpp"

namespace rlrun::python {

/// A thread-safe queue through which the runtime's threads tell Python of settled futures and of
/// events, without running any Python. Its descriptor is readable while it has items.
class Mailbox {
 public:
  /// An event, or the token under which a future was watched.
  using Item = std::variant<std::uint64_t, Event>;

  Mailbox();
  void post(Item item);
  std::vector<Item> take();
  [[nodiscard]] int fd() const { return bell_.get(); }

 private:
  Fd bell_;
  std::mutex mutex_;
  std::vector<Item> items_;
};

/// Python's reference to a mailbox, which the watched futures share.
struct SharedMailbox {
  std::shared_ptr<Mailbox> shared = std::make_shared<Mailbox>();
};

}  // namespace rlrun::python
