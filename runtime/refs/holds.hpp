// Distributed reference counting: the stored objects that this process keeps alive.
//
// 1. The head has this process on record for an object from before user code sees it until after
//    the last `Hold` of it is gone.
// 2. A sender keeps its own hold until the receiver is on record. If it dies first, the receiver's
//    hold may miss, and then the message counts as never sent.
// 3. Each new link to the head begins with all that this process holds.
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
  NodeId home{};        ///< The node on which the object was created.
  bool missed = false;  ///< Whether the object was already freed when the head heard of this hold.
  /// This process's mapping of the object, while anything uses it.
  std::weak_ptr<const void> view{};
};
/// A shared hold. It may be dropped on any thread.
using HoldPtr = std::shared_ptr<Hold>;

/// The table of this process's holds, which it registers with the head's object directory.
class Holds {
 public:
  Holds(Clock& clock, link::RpcClient& directory, ClientId client);

  /// Registers and holds a new object that is being created on `home`, this process's node.
  HoldPtr announce(ObjectId id, std::size_t size, NodeId home);
  /// Holds an object that a received message refers to. Follow it with `when_recorded`, which sends
  /// the hold to the head.
  HoldPtr adopt(ObjectId id, std::size_t size, NodeId home);
  /// Runs `action` once the head has recorded every hold made so far, immediately if it already
  /// has.
  void when_recorded(Action action);

 private:
  struct Entry {
    std::weak_ptr<Hold> hold;  ///< If it has expired, `release` is still to run.
    std::size_t size = 0;
    NodeId home{};
    bool recorded = false;
  };
  struct Request {
    /// The holds that this request registers, kept until it is answered. If one were released
    /// first, resending the request would register it again and leak the object.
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
