#pragma once

#include <functional>
#include <vector>

#include "base/clock.hpp"
#include "base/ids.hpp"
#include "runtime/wire/frame.hpp"

namespace rlrun::head {

inline constexpr const char* kGoneClient = "the head counts this process as ended";

/// The object directory, as the control service sees it. It is another service: calls take effect
/// in their order, and what it is given to run, it runs on its own thread.
class DirectoryApi {
 public:
  virtual ~DirectoryApi() = default;
  /// Holds each object for the head, and gives it a second copy. `secured` runs once that is done,
  /// or cannot be.
  virtual void keep(std::vector<ObjectId> objects, Action secured) = 0;
  virtual void let_go(std::vector<ObjectId> objects) = 0;

  virtual void on_node_joined(wire::Kept<wire::Join> node) = 0;
  virtual void on_node_lost(NodeId node) = 0;
  /// Whether every object on that node is on another too.
  virtual void can_spare(NodeId node, std::function<void(bool)> answer) = 0;
  /// Only such a client may hold objects.
  virtual void on_client_started(ClientId client) = 0;
  virtual void on_client_gone(ClientId client) = 0;
  /// It has been told of every node, client and object that the journal had.
  virtual void on_restored() = 0;

  /// `listener` hears when an object without content is freed. Such an object counts the handles to
  /// something else.
  virtual void on_token_freed(std::function<void(ObjectId)> listener) = 0;
};

}  // namespace rlrun::head
