// Which nodes have one object, and who fetches it from whom. It does no I/O.
#pragma once

#include <optional>
#include <vector>

#include "base/ids.hpp"

namespace rlrun::head {

class ObjectLocations {
 public:
  /// Where `reader` should fetch from; nothing if the object is lost.
  ///
  /// A node that is fetching serves the chunks that it has, and each node is given one reader
  /// before any is given a second. Readers that come together thus form a chain, and all are done
  /// in about the time of one transfer. A node only ever reads from one that began before it.
  std::optional<NodeId> choose_source(NodeId reader, const std::vector<NodeId>& avoid);

  /// True if this copy is the primary one.
  bool add(NodeId node);
  /// Returns the node whose copy becomes the primary one, if this was it.
  std::optional<NodeId> remove(NodeId node);

  [[nodiscard]] bool has(NodeId node) const;
  /// The primary one is first.
  [[nodiscard]] const std::vector<NodeId>& whole() const { return whole_; }
  /// Every node that has or is getting a copy.
  [[nodiscard]] std::vector<NodeId> nodes() const;

 private:
  struct Fetch {
    NodeId reader, source;
  };

  std::vector<NodeId> whole_;  ///< The first is the primary.
  std::vector<Fetch> fetches_;
};

}  // namespace rlrun::head
