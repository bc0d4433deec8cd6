#pragma once

#include <functional>
#include <vector>

#include "base/clock.hpp"
#include "base/ids.hpp"
#include "runtime/wire/frame.hpp"

namespace rlrun::head {

inline constexpr const char* kGoneClient = "the head counts this process as ended";

/// The control service's interface to the object directory. The directory is a separate service:
/// calls take effect asynchronously and in order, and callbacks run on the directory's thread.
class DirectoryApi {
 public:
  virtual ~DirectoryApi() = default;
  /// Adds a reference to each object on behalf of the head, and replicates the object. `secured`
  /// runs once replication has finished or failed.
  virtual void keep(std::vector<ObjectId> objects, Action secured) = 0;
  /// Releases the references that `keep` added on behalf of the head.
  virtual void let_go(std::vector<ObjectId> objects) = 0;

  virtual void on_node_joined(wire::Kept<wire::Join> node) = 0;
  virtual void on_node_lost(NodeId node) = 0;
  /// Calls `answer` with whether every object on `node` also has a copy on another node.
  virtual void can_spare(NodeId node, std::function<void(bool)> answer) = 0;
  virtual void on_client_started(ClientId client) = 0;
  /// Records the node that counts a driver's holds. A zero id means that no node will.
  virtual void on_driver_settled(ClientId driver, NodeId node) = 0;
  virtual void on_client_gone(ClientId client) = 0;
  /// Signals that the head has finished reading its journal at startup, and has told the directory
  /// of every node, client and object recorded there.
  virtual void on_restored() = 0;

  /// Sets the callback to run when a token object is freed. A token object holds no data; it exists
  /// to count the handles to a resource, such as a placement group.
  virtual void on_token_freed(std::function<void(ObjectId)> listener) = 0;
};

}  // namespace rlrun::head
