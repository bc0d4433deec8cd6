// A node's store service: makes and opens objects for the node's processes.
//
// 1. What a link has made or opened stays pinned until it says otherwise, or closes.
// 2. All who want an absent object share one fetch (O2).
#pragma once

#include <map>
#include <set>
#include <vector>

#include "objectstore/store/local_object_store.hpp"
#include "runtime/node/objects/chunk_server.hpp"
#include "runtime/node/objects/pull_manager.hpp"

namespace rlrun::node {

struct StoreSpec {
  NodeId node{};
  Address head{};
  objectstore::LocalStoreSpec local_store;
  Duration fetch_patience{};
};

class Store final : link::Handler, PullManager::Listener {
 public:
  /// Without a `transport`, chunks go over links.
  Store(link::Io& io, StoreSpec spec, objectstore::Transport* transport);

  /// Once its node has joined.
  void enrol() { directory_.open(); }
  [[nodiscard]] const objectstore::LocalObjectStore& local_store() const { return local_store_; }

 private:
  using Waiter = std::function<void(const std::optional<Failure>&)>;

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;
  void on_directory_message(wire::Reader message);
  void send_inventory();
  void on_filled(ObjectId id, std::size_t bytes) override;
  void on_fetched(ObjectId id, const std::optional<Failure>& failure) override;

  /// Answers with the path of the segment that `pin` returns.
  void lend(const link::ReplyTo& asker, ObjectId id, std::function<objectstore::SegmentPtr()> pin);
  void open(const link::ReplyTo& asker, ObjectId id, std::size_t size);
  /// These two are for a driver on another host, which cannot map what it has pinned.
  void put_bytes(const link::ReplyTo& asker, wire::Chunk::Reader chunk);
  void get_bytes(const link::ReplyTo& asker, wire::Pull::Reader pull);
  void write(wire::StoreUse::Builder to);
  void unpin(ObjectId id);
  void free(ObjectId id);

  /// Runs `waiter` when the object is whole on this node, or cannot be.
  void obtain(ObjectId id, std::size_t size, Waiter waiter);
  void wake(ObjectId id, const std::optional<Failure>& failure);
  /// Runs `attempt` again while it throws `StoreFull`, for a while: frees may be on their way.
  void with_room(Action attempt, std::function<void(const Failure&)> on_failure,
                 TimePoint until = kNever);
  void trim_later();

  link::Io& io_;
  StoreSpec spec_;
  link::RpcClient directory_;
  objectstore::LocalObjectStore local_store_;
  ChunkServer chunk_server_;
  PullManager pull_manager_;
  std::map<LinkId, std::multiset<ObjectId>> pins_;  ///< Has every open link.
  std::map<ObjectId, std::vector<Waiter>> waiters_;
  bool trimming_ = false;
};

}  // namespace rlrun::node
