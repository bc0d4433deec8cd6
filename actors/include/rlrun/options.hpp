// The options of actors and tasks. Users write designated initializers, so the order of fields is
// API: new ones go last, and each has an initializer.
#pragma once

#include <rlrun/placement_group.hpp>
#include <rlrun/resources.hpp>
#include <rlrun/supervisor.hpp>

#include <optional>
#include <string>
#include <utility>

namespace rlrun {
using Env = std::map<std::string, std::string>;

/// A constraint on where an actor or task runs: anywhere, on one node, on any node that has all the
/// given labels, or in a placement group. In a placement group, each rank of an actor group uses
/// the bundle with the same index. A single actor or a task uses any bundle that has room.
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

/// The options of an actor, a group or a service.
struct Options {
  /// A name that is unique in the cluster. Members of a group get NAME/0, NAME/1 and so on.
  std::string name{};
  Resources resources{};
  Where on{};
  std::optional<Supervisor> supervisor{};
  bool retry = false;  ///< Whether unanswered calls are sent again after a restart.
  /// Whether the actor's state survives restarts. After each call, and before its answer is sent,
  /// the head stores what the class's `save()` returns; a restarted actor gets that through
  /// `restore(state)`. It needs a concurrency of 1.
  bool snapshot = false;
  bool detached = false;  ///< Whether the actor outlives its driver.
  /// The number of threads that run calls. With more than one, your class must be thread-safe.
  int concurrency = 1;
  Env env{};
  /// The time limit of each call, counted from its start. A call that exceeds it fails with
  /// `Overdue`, and `cancelled()` returns true inside the call. If the call is still running a
  /// second later, the actor is killed and restarted; this does not use up a supervisor's restart
  /// budget.
  Duration call_limit = forever;
  /// Whether the group's ranks talk to each other. If so, they are gang-scheduled and started
  /// together, with the environment variables that torch.distributed and NCCL read. Such a group
  /// cannot be resized.
  bool collective = false;
  /// The maximum number of calls in progress at once, including suspended coroutines and
  /// generators. Further calls wait in arrival order.
  int max_open_calls = 10'000;
};

/// The options of a task.
struct TaskOptions {
  std::string name{};
  Resources resources{.cpus = 1};
  Where on{};
  /// How many times the task is retried if its worker dies. A task that throws is never retried.
  int retries = 3;
  Env env{};
  Duration call_limit = forever;
};

}  // namespace rlrun
