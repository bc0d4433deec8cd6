// Users write designated initializers, so the order of fields is API: new ones go last, and each
// has an initializer.
#pragma once

#include <rlrun/placement_group.hpp>
#include <rlrun/resources.hpp>
#include <rlrun/supervisor.hpp>

#include <optional>
#include <string>
#include <utility>

namespace rlrun {
using Env = std::map<std::string, std::string>;

/// Anywhere, on one node, on any node that has all of some labels, or in a placement group. There
/// a group's rank I takes bundle I, and anything else any bundle that has room.
class Where {
 public:
  Where() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  Where(const Node& node) : node_(node.id) {
    if (node.id == 0) labels_ = {{"hostname", node.hostname}};
  }
  Where(Labels labels) : labels_(std::move(labels)) {}
  Where(Bundle bundle) : bundle_(std::move(bundle)) {}
  Where(const PlacementGroup& group) : bundle_{group[0].reservation, -1} {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] const Bundle& bundle() const { return bundle_; }
  [[nodiscard]] std::uint64_t node() const { return node_; }
  [[nodiscard]] const Labels& labels() const { return labels_; }

 private:
  std::uint64_t node_ = 0;
  Labels labels_;
  Bundle bundle_;
};

struct Options {
  std::string name{};  ///< Unique in the cluster. Members of a group get NAME/0, NAME/1 and so on.
  Resources resources{};
  Where on{};
  std::optional<Supervisor> supervisor{};
  bool retry = false;  ///< Send unanswered calls again after a restart.
  /// After each call, and before its answer leaves, the head stores what the class's `save()`
  /// returns; a new incarnation gets it through `restore(state)`. It needs a concurrency of 1.
  bool snapshot = false;
  bool detached = false;  ///< Outlive the driver.
  int concurrency = 1;    ///< Threads that run calls. The class does its own locking.
  Env env{};
  /// From a call's start. Past it the call fails with `Overdue`, and `cancelled()` turns true. If
  /// it goes on for another second, the actor is killed and restarted, at no charge to a
  /// supervisor.
  Duration call_limit = forever;
  /// For a group whose ranks talk to each other. They are placed and started together, with the
  /// variables that torch.distributed and NCCL read. Such a group cannot be resized.
  bool collective = false;
};

struct TaskOptions {
  std::string name{};
  Resources resources{.cpus = 1};
  Where on{};
  int retries = 3;  ///< After the death of its worker; never after an exception.
  Env env{};
  Duration call_limit = forever;
};

}  // namespace rlrun
