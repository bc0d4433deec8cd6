// Functions that list the cluster's nodes and tell a process where in the cluster it runs.
#pragma once

#include <rlrun/ref.hpp>
#include <rlrun/resources.hpp>

namespace rlrun {
namespace detail {
FuturePtr broadcast(const FuturePtr& future, const std::vector<Node>& nodes);
}

/// The runtime context of this process, as `self()` returns it.
struct Self {
  int rank = 0;         ///< The actor's rank in its group.
  int incarnation = 0;  ///< The actor's restart count; in a task, the number of earlier attempts.
  Node node;
};
const Self& self();

/// Returns the live nodes, with the head's node first.
std::vector<Node> nodes();

/// Returns the total size of the live objects on `node`, in memory and spilled.
std::size_t stored_bytes(const Node& node);

/// Copies the stored objects of `ref`, including those of nested refs, to each of `nodes`. The
/// nodes relay chunks to each other as they receive them. The returned ref fails if any node does
/// not get its copy, but only after all the others have theirs.
template <class T>
Ref<void> broadcast(const Ref<T>& ref, const std::vector<Node>& nodes) {
  return Ref<void>(detail::broadcast(ref.future(), nodes));
}

}  // namespace rlrun
