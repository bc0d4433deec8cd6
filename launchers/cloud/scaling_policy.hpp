// Decides which VMs to create and to delete. It has no clock and does no I/O.
//
// 1. The cloud's list of VMs is the source of truth: a listed VM is ours, whoever created it.
// 2. The list may lag. A new VM that is not listed yet does not count as gone, and a deleted VM
//    that is still listed does not count as existing.
#pragma once

#include <set>

#include "launchers/cloud/provider.hpp"

namespace rlrun::cloud {

/// The cluster's current nodes and demand, as the head reports them.
struct Needs {
  struct Serving {
    std::uint64_t node = 0;
    bool is_idle = false;
  };
  /// The cluster node that runs on each VM, by VM id.
  std::map<std::string, Serving> serving{};
  /// The number of extra nodes that each VM pool needs.
  std::map<std::string, std::size_t> wanted{};
};

/// The actions that `ScalingPolicy::decide` asks for.
struct Moves {
  std::map<std::string, std::size_t> create{};     ///< The number of VMs to create, by pool.
  std::map<std::string, std::string> remove{};     ///< The VMs to delete, each with the reason.
  std::vector<std::string> gone{};                 ///< The VMs that the cloud no longer has.
  std::map<std::string, std::uint64_t> dismiss{};  ///< Idle VMs to scale down, with their node ids.
};

/// Tracks a cluster's VMs, and decides how to scale each pool.
class ScalingPolicy {
 public:
  explicit ScalingPolicy(const Cloud& cloud) : cloud_(cloud) {}

  void on_created(const std::string& pool, const std::vector<std::string>& ids, TimePoint now);
  void on_listed(const std::vector<Vm>& vms, TimePoint now);
  /// Marks a VM for deletion, for the reason `why`.
  void condemn(const std::string& id, const std::string& why) { members_.at(id).verdict = why; }
  void on_removed(const std::string& id);

  Moves decide(const Needs& needs, TimePoint now);

  /// Returns the VMs to connect to: those that have an address and are not marked for deletion.
  [[nodiscard]] std::vector<Vm> reachable() const;
  /// Returns whether any VM has no IP address yet. If so, the caller should poll the cloud's list
  /// of VMs often.
  [[nodiscard]] bool awaits_addresses() const;
  /// Returns the ids of the VMs that were created but that the cloud has not listed yet.
  [[nodiscard]] const std::set<std::string>& unseen() const { return unseen_; }

 private:
  struct Member {
    Vm vm;
    TimePoint last_good;  ///< When the VM was created, or last had a live node.
    TimePoint last_busy{};
    bool has_served = false;
    bool is_missing = false;
    /// Why the VM is to be deleted, if it is.
    std::optional<std::string> verdict{};
  };

  /// Updates the VM's timestamps if it runs a live cluster node. Otherwise marks the VM for
  /// deletion if it is stopped, is in no known VM pool, or has run no node for too long. The limit
  /// is `timeouts.boot` for a new VM, and `timeouts.lost` for a VM that had joined the cluster.
  void judge(Member& member, const Needs& needs, TimePoint now) const;
  void size_pool(const Pool& pool, const Needs& needs, TimePoint now, Moves& moves) const;

  const Cloud& cloud_;
  std::map<std::string, Member> members_;
  std::set<std::string> unseen_;
  /// The ids of deleted VMs, each kept until the cloud stops listing it.
  std::set<std::string> removed_;
};

}  // namespace rlrun::cloud
