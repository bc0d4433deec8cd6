// `Lease` keeps other runs out where a file lock does not: on a file system that has no locks, such
// as Lustre with `noflock`, or whose locks hold only within a node, as with `localflock`.
//
// Its holder rewrites a file every second, and a file that stays the same for five seconds is free.
// Only changes are compared, so the nodes' clocks need not agree.
#pragma once

#include <filesystem>
#include <thread>

#include "base/clock.hpp"

namespace rlrun::rl {

class Lease {
 public:
  /// Tries to take the lease, which may take some seconds. `has_lock` says whether this process has
  /// the file lock. If it is later stopped for so long that another takes the lease, `on_loss` runs
  /// on a thread of its own.
  Lease(std::filesystem::path path, bool has_lock, Action on_loss);
  Lease(const Lease&) = delete;
  ~Lease();

  /// Returns false if a live process had the lease already.
  [[nodiscard]] bool is_held() const { return renewer_.joinable(); }

 private:
  [[nodiscard]] std::string read() const;
  [[nodiscard]] bool is_anothers() const;
  void write();

  std::filesystem::path path_;
  std::string holder_;
  std::string locked_on_;  ///< The host on which the holder has the file lock, if it has.
  std::uint64_t renewals_ = 0;
  std::jthread renewer_;
};

}  // namespace rlrun::rl
