#pragma once

#include <functional>
#include <vector>

#include "base/ids.hpp"

namespace rlrun::head {

/// The object directory, as the control service sees it.
class Keeper {
 public:
  virtual ~Keeper() = default;
  /// Holds each object for the head, and gives it a copy on the head's node.
  virtual void keep(std::vector<ObjectId> objects) = 0;
  virtual void let_go(std::vector<ObjectId> objects) = 0;
  virtual void on_node_lost(NodeId node) = 0;
  /// `listener` hears, on another thread, when an object without content is freed. Such an object
  /// counts the handles to something else. Call this before any link opens.
  virtual void on_token_freed(std::function<void(ObjectId)> listener) = 0;
};

}  // namespace rlrun::head
