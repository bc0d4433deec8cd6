// The receiving side of object transfers, which fetches objects from other nodes.
//
// 1. A fetch requests each chunk, with only a small window of requests outstanding, so neither side
//    buffers more than that window.
// 2. When its source node stalls or fails, a fetch asks the object directory for another source,
//    and resumes at the same offset.
// 3. When UCX stalls, the fetch continues over the TLS connection to the same source. Once that
//    fallback has worked twice in a row for a source, all later fetches from it skip UCX.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "objectstore/store/transport.hpp"
#include "runtime/link/rpc_client.hpp"

namespace rlrun::node {

class PullManager final : link::Handler {
 public:
  /// The callback interface through which the pull manager reports each fetch's progress and
  /// result.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void on_filled(ObjectId id, std::size_t bytes) = 0;
    /// Called once when a fetch has succeeded or failed, after the pull manager has dropped its
    /// reference to the destination segment.
    virtual void on_fetched(ObjectId id, const std::optional<Failure>& failure) = 0;
  };

  /// If `transport` is null, chunks arrive over the cluster's TLS connections instead of UCX. A
  /// fetch fails when nothing has arrived for `patience`; zero means no timeout.
  PullManager(link::Io& io, link::RpcClient& directory, objectstore::Transport* transport,
              Listener& listener, Duration patience)
      : io_(io),
        directory_(directory),
        transport_(transport),
        listener_(listener),
        patience_(patience) {}

  /// `home` is the node that made the object, or a zero id.
  void start(ObjectId id, NodeId home, objectstore::SegmentPtr into);
  /// Aborts the object's fetch, if there is one.
  void fail(ObjectId id, const Failure& why) { finish(id, why); }

 private:
  /// The state of one object's fetch.
  struct Fetch {
    ObjectId id{};
    objectstore::SegmentPtr segment;
    std::size_t filled = 0;
    TimePoint progressed{};

    bool locating = false;
    /// The source nodes that have stalled or failed, with one entry per stall or failure. The head
    /// picks the candidate source with the fewest entries.
    std::vector<NodeId> avoid{};
    Duration stall_limit{};
    bool shuns_transport = false;

    // The state of the transfer from the current source.
    TransferId transfer{};
    NodeId source{};
    std::string source_name{};
    LinkId link{};
    bool by_transport = false;
    /// True if the UCX transport has stalled and no chunk of the object has arrived since then.
    bool suspects_transport = false;
    std::size_t asked = 0;
    std::set<std::size_t> ahead{};  ///< The offsets of the chunks that arrived out of order.
  };
  using FetchPtr = std::shared_ptr<Fetch>;
  /// A node to which there is a link.
  struct Source {
    LinkId link{};
    std::string hostname;
  };

  /// Copies a received chunk straight into the object's shared memory, on the network thread.
  bool intercept(wire::Reader message) override;
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;

  void locate(const FetchPtr& fetch);
  void use_source(const FetchPtr& fetch, NodeId source);
  void connect(wire::StoreInfo::Reader source);
  void leave_source(Fetch& fetch);
  void on_source_failed(const FetchPtr& fetch);
  void watch(const FetchPtr& fetch, Duration delay);

  void pull(Fetch& fetch);
  void on_chunk(TransferId transfer, std::size_t offset, bool by_transport);
  void judge_transport(Fetch& fetch, bool has_delivered);
  void finish(ObjectId id, const std::optional<Failure>& failure);

  link::Io& io_;
  link::RpcClient& directory_;
  objectstore::Transport* transport_;
  Listener& listener_;
  Duration patience_;
  std::map<ObjectId, FetchPtr> fetches_;
  std::map<TransferId, FetchPtr> transfers_;
  std::map<NodeId, Source> sources_;
  std::uint64_t last_transfer_ = 0;
  /// For each source node, the number of consecutive times that a transfer stalled over UCX and
  /// then succeeded over TLS.
  std::map<NodeId, int> transport_faults_;
  bool has_reported_fault_ = false;

  /// The destination buffer of each transfer, shared with the network thread.
  std::map<TransferId, std::span<std::byte>> destinations_;
  std::mutex destinations_mutex_;
};

}  // namespace rlrun::node
