// The sending side of object transfers. It serves chunks to other nodes' stores, even of objects
// that are still arriving here.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "objectstore/store/local_object_store.hpp"
#include "runtime/link/links.hpp"

namespace rlrun::node {

class ChunkServer {
 public:
  /// If `transport` is null, chunks are sent over the cluster's TLS connections instead of UCX.
  ChunkServer(link::Links& links, objectstore::LocalObjectStore& local_store,
              objectstore::Transport* transport)
      : links_(links), local_store_(local_store), transport_(transport) {}

  void on_transport_address(LinkId receiver, std::string address);
  void on_pull(LinkId receiver, wire::Pull::Reader pull);
  void on_closed(LinkId receiver);
  /// Retries the pending requests for chunks of the object. Call it when more of the object has
  /// arrived, or when it has been removed.
  void on_change(ObjectId id);

 private:
  /// A request for one chunk.
  struct Pull {
    LinkId receiver{};
    TransferId transfer{};
    std::size_t offset = 0;
    bool on_link = false;
  };

  void serve(ObjectId id, const Pull& pull);
  void refuse(const Pull& pull);
  void send(const Pull& pull, objectstore::Piece piece);

  link::Links& links_;
  objectstore::LocalObjectStore& local_store_;
  objectstore::Transport* transport_;
  std::set<LinkId> by_transport_;
  /// The pending requests for chunks that have not arrived on this node yet.
  std::map<ObjectId, std::vector<Pull>> early_;
};

}  // namespace rlrun::node
