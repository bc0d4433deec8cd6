// Distributed reference counting: the stored objects that this process keeps alive. A `Hold` is
// this process's reference to one object. The daemon of its node counts them: see `NodeHolds`.
//
// 1. The daemon lists this process as a holder of an object from before user code sees the object
//    until after its last `Hold` here is gone.
// 2. A process that sends a ref keeps its own reference until the receiver's has been recorded.
//    If the sender dies first, the object may be freed too early, and the message that carried the
//    ref then counts as never sent.
// 3. On each new link to a daemon, this process first sends the full list of its references.
// 4. A driver may outlive its daemon. Its requests then wait for `move_to` or `give_up`.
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
  /// Whether the object had already been freed when this reference was to be recorded.
  bool missed = false;
  /// This process's memory mapping of the object. The pointer expires when the mapping is unused.
  std::weak_ptr<const void> view{};
};
/// A shared reference to a stored object. It may be dropped on any thread.
using HoldPtr = std::shared_ptr<Hold>;
using HoldList = std::vector<HoldPtr>;

/// The table of this process's references to stored objects, which it registers with its daemon.
class Holds {
 public:
  Holds(link::Io& io, Address daemon, ClientId client);

  /// Registers a new object, and returns the first reference to it. `home` is this process's node,
  /// where the object is being created. Pass it to `when_recorded` before anyone else sees it.
  HoldPtr announce(ObjectId id, std::size_t size, NodeId home);
  /// Takes a reference to an object that a received message refers to. Pass it to `when_recorded`
  /// next.
  HoldPtr adopt(ObjectId id, std::size_t size, NodeId home);
  /// Runs `action` once each of `holds` is recorded or missed, or at once if they already are. That
  /// involves the head only for an object that nobody else on this node holds.
  void when_recorded(const HoldList& holds, Action action);
  /// Runs `action` once the head knows the objects of `holds`, which must be recorded. A request to
  /// the head may name only such objects.
  void when_published(const HoldList& holds, Action action);
  [[nodiscard]] HoldList all() const;

  /// Registers all references with the daemon that replaces a lost one. `done` runs once the head
  /// knows of them.
  void move_to(Address daemon, Action done);
  /// Stops waiting for a daemon. All callbacks then run, and their next operation reports the loss.
  void give_up();
  [[nodiscard]] const std::string& peer() const { return daemon_.peer(); }

 private:
  enum class State { unsent, asked, missed, recorded, published };
  struct Entry {
    /// Once this has expired, the object is no longer used here, and its release is already queued.
    std::weak_ptr<Hold> hold;
    std::size_t size = 0;
    NodeId home{};
    State state = State::unsent;
    std::vector<Action> waiters{};
  };
  struct Request {
    wire::Message::Which kind;
    /// These are kept until the answer. Otherwise a request that is resent could register a
    /// reference that was already released, which would leak the object.
    HoldList holds;
    Action done{};
  };

  HoldPtr share(ObjectId id, Entry& entry);
  void ask(Request request);
  void send(std::uint64_t number);
  void on_answer(std::uint64_t number, wire::Reader answer);
  void release(ObjectId id);
  void describe(wire::Introduction::Builder to) const;

  Clock& clock_;
  link::RpcClient daemon_;
  std::unordered_map<ObjectId, Entry> held_;
  std::map<std::uint64_t, Request> unanswered_;
  std::uint64_t last_request_ = 0;
  bool has_given_up_ = false;
};

}  // namespace rlrun::refs
