// Counts the holds (references to stored objects) of one node's processes. The head's object
// directory sees only the node as a whole, so calls among its processes do not involve the head.
//
// 1. An object that is made here stays unknown to the head until it is published: when another node
//    wants to hold it, or a process names it in a request to the head. Until then this node frees
//    it, and afterwards only the head does.
// 2. The node's first hold on any other object is answered once the head has recorded it. At most
//    one request is under way for each home node, and later holds are batched into the next.
// 3. The node keeps its hold while a request about the object is unanswered, so a request that is
//    resent cannot undo a release. Each new link to the head begins with the list of all its holds.
// 4. A process that has ended keeps its holds for a grace period, for the refs that it has sent.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "runtime/link/rpc_client.hpp"
#include "runtime/link/sessions.hpp"

namespace rlrun::node {

class NodeHolds final : link::Handler {
 public:
  /// `free` is called when an object that was never published has lost its last holder.
  NodeHolds(link::Io& io, link::RpcClient& directory, NodeId node,
            std::function<void(ObjectId)> free);

  /// Tells the head of those of the objects that it does not know yet. The message is sent before
  /// this returns.
  void publish(const std::vector<ObjectId>& objects);
  [[nodiscard]] bool is_unpublished(ObjectId id) const;
  [[nodiscard]] std::vector<ObjectId> unpublished() const;

 private:
  enum class State {
    unpublished,
    asked,     ///< The node waits for the head to record its hold.
    recorded,  ///< The head lists this node as a holder.
    missed,    ///< The object had already been freed.
  };
  struct Entry {
    std::size_t size = 0;
    NodeId home{};
    State state = State::unpublished;
    std::size_t holders = 0;
    std::size_t requests = 0;  ///< The requests to the head that are queued or under way.
    std::vector<Action> waiters{};
  };
  using Held = std::unordered_set<ObjectId>;
  using Objects = capnp::List<wire::Object>::Reader;

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;
  void restate(Held& held, wire::Introduction::Reader introduction);
  /// Adds a process's holds on objects that it has made, or has held since before this daemon.
  void add_own(Held& held, Objects objects);
  void hold(Held& held, const link::ReplyTo& asker, Objects objects);
  /// Adds one hold, and returns whether the node had none on that object.
  bool add(Held& held, wire::Object::Reader object, State first_state);
  void release(ObjectId id);
  void drop_if_unheld(ObjectId id);
  /// Releases a disconnected process's holds once the head says that it has ended.
  void await_end(ClientId client, std::uint64_t attempt);
  /// Runs `action` once none of the objects waits for the head.
  void when_settled(const std::vector<ObjectId>& objects, Action action);

  void announce(std::vector<ObjectId> objects);
  void send_holds(NodeId home);
  void on_answer(const std::vector<ObjectId>& objects, wire::Reader answer);
  void send_releases();
  void write(capnp::List<wire::Object>::Builder to, const std::vector<ObjectId>& objects) const;
  void describe(wire::Introduction::Builder to) const;

  link::Io& io_;
  link::RpcClient& directory_;
  NodeId node_;
  std::function<void(ObjectId)> free_;
  link::Sessions sessions_{io_};
  std::unordered_map<ClientId, Held> clients_;
  std::unordered_map<ObjectId, Entry> objects_;
  /// The holds that wait for the next request, by home node. A home has an entry while a request
  /// for it is due or under way. Each home has its own requests, so a slow one delays no other.
  std::unordered_map<NodeId, std::vector<ObjectId>> unsent_;
  std::vector<ObjectId> unheld_;  ///< The recorded objects that are about to be released.
};

}  // namespace rlrun::node
