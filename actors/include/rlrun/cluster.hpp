// Where this process is, and what else there is.
#pragma once

#include <rlrun/ref.hpp>
#include <rlrun/resources.hpp>

namespace rlrun {
namespace detail {
FuturePtr broadcast(const FuturePtr& future, const std::vector<Node>& nodes);
}

struct Self {
  int rank = 0;         ///< In its group.
  int incarnation = 0;  ///< How often it has been restarted; for a task, tried before.
  Node node;
};
const Self& self();

/// The live ones. The head's is first.
std::vector<Node> nodes();

/// Of the live objects on that node, in memory and spilled.
std::size_t stored_bytes(const Node& node);

/// Gives each node a copy of every object that `ref` leads to; nodes pass chunks on as they get
/// them. It fails if any node does not get one, but only after all the others have.
template <class T>
Ref<void> broadcast(const Ref<T>& ref, const std::vector<Node>& nodes) {
  return Ref<void>(detail::broadcast(ref.future(), nodes));
}

}  // namespace rlrun
