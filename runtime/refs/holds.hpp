// Which stored objects this process keeps alive.
//
// 1. The head has this process on record for an object from before user code sees it until after
//    the last `Hold` of it is gone.
// 2. A sender keeps its own hold until the receiver is on record.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include "runtime/link/requester.hpp"

namespace rlrun::refs {

struct Hold {
  ObjectId id{};
  std::size_t size = 0;
  NodeId home{};  ///< Where it was made.
  /// This process's mapping of the object, while anything uses it.
  std::weak_ptr<const void> view{};
};
/// May be dropped on any thread.
using HoldPtr = std::shared_ptr<Hold>;

class Holds {
 public:
  /// `node` is this process's.
  Holds(Clock& clock, link::Requester& directory, NodeId node)
      : clock_(clock), directory_(directory), node_(node) {}

  /// For an object that is being made on this node.
  HoldPtr announce(ObjectId id, std::size_t size);
  /// For an object that a message names. Follow it with `when_recorded`.
  HoldPtr adopt(ObjectId id, std::size_t size, NodeId home);
  /// Runs `action`, at once if it can, when the head knows of every hold made so far.
  void when_recorded(Action action);

 private:
  void ask(const link::Requester::Build& build);
  void release(ObjectId id);

  Clock& clock_;
  link::Requester& directory_;
  NodeId node_;
  bool introduced_ = false;
  std::unordered_map<ObjectId, std::weak_ptr<Hold>> held_;
  std::vector<ObjectId> unsent_;

  /// For each request that the head has yet to answer, what waits for it.
  std::deque<std::vector<Action>> unanswered_;
};

}  // namespace rlrun::refs
