// The locations of one object's copies, and the fetches of it in progress. It does no I/O.
#pragma once

#include <optional>
#include <vector>

#include "base/ids.hpp"

namespace rlrun::head {

class ObjectLocations {
 public:
  /// Chooses the node from which the node `reader` should fetch the object. Returns nothing if the
  /// object is lost.
  ///
  /// A node that is still fetching can already serve the chunks that it has, and each node gets one
  /// reader before any gets a second. Concurrent readers thus form a pipelined chain, and all
  /// finish in about the time of one transfer. A reader fetches from another reader only if that
  /// one began earlier, so the chain has no cycle.
  std::optional<NodeId> choose_source(NodeId reader, const std::vector<NodeId>& avoid);

  /// Records a complete copy on `node`. Returns true if it is the primary copy.
  bool add(NodeId node);
  /// Forgets `node`'s copy or fetch. If that was the primary copy, returns the new primary, if any.
  std::optional<NodeId> remove(NodeId node);

  [[nodiscard]] bool has(NodeId node) const;
  /// Returns the nodes that have a complete copy, the primary first.
  [[nodiscard]] const std::vector<NodeId>& whole() const { return whole_; }
  /// Returns every node that has a copy or is fetching one.
  [[nodiscard]] std::vector<NodeId> nodes() const;

 private:
  struct Fetch {
    NodeId reader, source;
  };

  std::vector<NodeId> whole_;  ///< The nodes with a complete copy, the primary first.
  std::vector<Fetch> fetches_;
};

}  // namespace rlrun::head
