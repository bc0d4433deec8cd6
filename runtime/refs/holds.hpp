// Distributed reference counting: the stored objects that this process keeps alive. A `Hold` is
// this process's reference to one object.
//
// 1. The head lists this process as a holder of an object from before user code sees the object
//    until after its last `Hold` here is gone.
// 2. A process that sends a ref keeps its own reference until the head has recorded the receiver's.
//    If the sender dies first, the object may be freed too early, and the message that carried the
//    ref then counts as never sent.
// 3. On each new connection to the head, this process first sends the full list of its references.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "runtime/link/rpc_client.hpp"

namespace rlrun::refs {

/// This process's reference to a stored object, which keeps the object from being freed.
struct Hold {
  ObjectId id{};
  std::size_t size = 0;
  NodeId home{};  ///< The node on which the object was created.
  /// Whether the object had already been freed when the head learned of this reference.
  bool missed = false;
  /// This process's memory mapping of the object. The pointer expires when the mapping is unused.
  std::weak_ptr<const void> view{};
};
/// A shared reference to a stored object. It may be dropped on any thread.
using HoldPtr = std::shared_ptr<Hold>;

/// The table of this process's references to stored objects, which it registers with the head's
/// object directory.
class Holds {
 public:
  Holds(Clock& clock, link::RpcClient& directory, ClientId client);

  /// Registers a new object with the head, and returns the first reference to it. `home` is this
  /// process's node, where the object is being created.
  HoldPtr announce(ObjectId id, std::size_t size, NodeId home);
  /// Takes a reference to an object that a received message refers to. Call `when_recorded` next,
  /// which sends the reference to the head.
  HoldPtr adopt(ObjectId id, std::size_t size, NodeId home);
  /// Runs `action` once the head has recorded every object reference that this process has taken so
  /// far, or immediately if it already has.
  void when_recorded(Action action);

 private:
  struct Entry {
    /// A weak pointer to this process's reference to the object. Once it has expired, the object is
    /// no longer used here, and the release of the reference is already queued.
    std::weak_ptr<Hold> hold;
    std::size_t size = 0;
    NodeId home{};
    bool recorded = false;
  };
  struct Request {
    /// The object references that this request registers with the head. They are kept alive until
    /// the head replies. Otherwise, resending the request after a reconnect could register a
    /// reference that was already released, which would leak the object.
    std::vector<HoldPtr> holds;
    std::vector<Action> waiters{};
  };

  HoldPtr share(ObjectId id, Entry& entry);
  void ask(std::vector<HoldPtr> holds, const link::RpcClient::Build& build);
  void on_answer(std::uint64_t number, wire::Reader answer);
  void release(ObjectId id);
  void describe(wire::Introduction::Builder to) const;

  Clock& clock_;
  link::RpcClient& directory_;
  std::unordered_map<ObjectId, Entry> held_;
  std::vector<HoldPtr> unsent_;
  std::map<std::uint64_t, Request> unanswered_;
  std::uint64_t last_request_ = 0;
};

}  // namespace rlrun::refs
