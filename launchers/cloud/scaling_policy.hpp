// Decides which VMs to create and to delete. It has no clock and does no I/O.
//
// 1. The cloud's list is the record: a VM in it is ours, whoever made it.
// 2. The list may lag. A new VM that it lacks is not gone, and a deleted one that it has is not
// back.
#pragma once

#include <set>

#include "launchers/cloud/provider.hpp"

namespace rlrun::cloud {

/// What the head says.
struct Needs {
  struct Serving {
    std::uint64_t node = 0;
    bool is_idle = false;
  };
  std::map<std::string, Serving> serving{};     ///< By VM.
  std::map<std::string, std::size_t> wanted{};  ///< More nodes, by pool.
};

struct Moves {
  std::map<std::string, std::size_t> create{};     ///< By pool.
  std::map<std::string, std::string> remove{};     ///< Each VM, and why.
  std::vector<std::string> gone{};                 ///< Those that the cloud no longer has.
  std::map<std::string, std::uint64_t> dismiss{};  ///< Idle VMs, and their nodes.
};

class ScalingPolicy {
 public:
  explicit ScalingPolicy(const Cloud& cloud) : cloud_(cloud) {}

  void on_created(const std::string& pool, const std::vector<std::string>& ids, TimePoint now);
  void on_listed(const std::vector<Vm>& vms, TimePoint now);
  /// It is to be deleted, for this reason.
  void condemn(const std::string& id, const std::string& why) { members_.at(id).verdict = why; }
  void on_removed(const std::string& id);

  Moves decide(const Needs& needs, TimePoint now);

  /// Those that can be visited.
  [[nodiscard]] std::vector<Vm> reachable() const;
  /// Whether some have no address yet, so that the list should be read often.
  [[nodiscard]] bool awaits_addresses() const;
  /// Those that were made, and that no list has had.
  [[nodiscard]] const std::set<std::string>& unseen() const { return unseen_; }

 private:
  struct Member {
    Vm vm;
    TimePoint last_good;  ///< When it was made, or last served.
    TimePoint last_busy{};
    bool has_served = false;
    bool is_missing = false;
    std::optional<std::string> verdict{};
  };

  void judge(Member& member, const Needs& needs, TimePoint now) const;
  void size_pool(const Pool& pool, const Needs& needs, TimePoint now, Moves& moves) const;

  const Cloud& cloud_;
  std::map<std::string, Member> members_;
  std::set<std::string> unseen_;
  std::set<std::string> removed_;  ///< Until a list lacks it.
};

}  // namespace rlrun::cloud
