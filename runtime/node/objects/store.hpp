// A node's object store service, which creates and opens objects for the node's processes.
//
// 1. An object that a client has created or opened stays pinned until the client unpins it or
//    disconnects.
// 2. All requests for an object that is not on this node share one fetch (guarantee O2).
#pragma once

#include <map>
#include <set>
#include <vector>

#include "objectstore/store/local_object_store.hpp"
#include "runtime/node/objects/chunk_server.hpp"
#include "runtime/node/objects/node_holds.hpp"
#include "runtime/node/objects/pull_manager.hpp"

namespace rlrun::node {

/// The settings of a `Store`.
struct StoreSpec {
  NodeId node{};
  Address head{};
  objectstore::LocalStoreSpec local_store;
  Duration fetch_patience{};
};

class Store final : link::Handler, PullManager::Listener {
 public:
  /// If `transport` is null, objects go over the cluster's TLS connections instead of UCX. `helper`
  /// is the service whose thread spills, restores and prepares pages, and `reader` the one that
  /// reads spilled objects for other nodes.
  Store(link::Io& io, Clock& helper, Clock& reader, StoreSpec spec,
        objectstore::Transport* transport);

  /// Connects to the object directory. Call it once this node has joined the cluster.
  void enrol() { directory_.open(); }
  [[nodiscard]] const objectstore::LocalObjectStore& local_store() const { return local_store_; }

 private:
  using Waiter = std::function<void(const std::optional<Failure>&)>;
  struct RoomRequest {
    std::function<bool()> attempt;
    std::function<void(const Failure&)> on_failure;
    TimePoint until = kNever;
  };

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;
  void on_directory_message(wire::Reader message);
  void send_inventory();
  void on_filled(ObjectId id, std::size_t bytes) override;
  void on_fetched(ObjectId id, const std::optional<Failure>& failure) override;

  /// Pins the object for the requesting client by calling `pin`, and answers with the path of the
  /// object's shared-memory segment.
  void lend(const link::ReplyTo& asker, ObjectId id, std::function<objectstore::SegmentPtr()> pin);
  void open(const link::ReplyTo& asker, wire::Object::Reader object);
  /// `put_bytes` and `get_bytes` write and read a pinned object for a driver on another host, which
  /// cannot map this node's shared memory.
  void put_bytes(const link::ReplyTo& asker, wire::Chunk::Reader chunk);
  void get_bytes(const link::ReplyTo& asker, wire::Pull::Reader pull);
  void write(wire::StoreUse::Builder to);
  void unpin(ObjectId id);
  void free(ObjectId id);

  /// Fetches the object if needed. Calls `waiter` once the whole object is on this node, or with
  /// the error if the fetch fails.
  void obtain(wire::Object::Reader object, Waiter waiter);
  void wake(ObjectId id, const std::optional<Failure>& failure);
  /// Runs the request's attempt. It is repeated after background work if it returns false, and for
  /// a short time while it throws `StoreFull`, since objects may be about to be freed.
  void with_room(RoomRequest request);
  void trim_later();

  link::Io& io_;
  StoreSpec spec_;
  link::RpcClient directory_;
  NodeHolds holds_;
  objectstore::LocalObjectStore local_store_;
  ChunkServer chunk_server_;
  PullManager pull_manager_;
  /// The objects that each client has pinned, indexed by the client's connection. Every open
  /// connection that has sent a message has an entry.
  std::map<LinkId, std::multiset<ObjectId>> pins_;
  std::map<ObjectId, std::vector<Waiter>> waiters_;
  std::vector<RoomRequest> awaiting_helper_;
  bool trimming_ = false;
};

}  // namespace rlrun::node
