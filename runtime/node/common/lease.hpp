// A node's lease on its cluster membership, renewed by heartbeats to the head. It is a separate
// service with its own link and no disk I/O, so that no load can delay a heartbeat (guarantee S3).
//
// The lease runs from the time at which the last answered heartbeat was sent. The head's timeout
// for this node runs from when that heartbeat arrived, which cannot be earlier. The lease is also a
// little shorter than the timeout, which leaves time to kill the workers before the head declares
// the node lost (guarantee S2).
//
// Guarantee S7: a pause, as when the job is suspended, is not a failure.
// 1. Workers may act only within the lease, which is measured on the monotonic clock. The daemon's
//    own deadline is on a second clock, which excludes the time for which the node was paused. So
//    the daemon has time to renew the lease after a pause.
// 2. A node cannot tell a suspended head from a network failure. So when a heartbeat has no answer,
//    it also asks the deputy: the daemon on the head's node, which answers if the head is
//    suspended.
// 3. The deputy can only extend a lease that has not expired, since the head may already have acted
//    on the expiry.
#pragma once

#include "runtime/link/rpc_client.hpp"

namespace rlrun::node {

/// The exit statuses of a node daemon.
enum class Ending {
  orderly = 0,
  cut_off = 4,     ///< The node lost contact with the head; a new daemon may rejoin.
  no_cluster = 3,  ///< The daemon could not join the cluster, or the head process has exited.
};

/// The start, expiry and deadline of a node's heartbeat lease: the period in which its workers may
/// run without another heartbeat. All times are on the monotonic clock.
struct LeaseTerm {
  TimePoint start;
  /// The time at which the node's heartbeat lease expires, and its workers must be killed. If it
  /// expired because the whole node was suspended, the workers are suspended instead of killed.
  TimePoint end;
  /// The time by which the workers must have stopped running, shortly after the lease expires.
  TimePoint limit;
};

class Lease final : link::Handler {
 public:
  /// The callbacks that report when this node joins the cluster, renews its membership or loses it.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void on_renewed(const LeaseTerm& term) = 0;
    virtual void on_joined(wire::Kept<wire::ClusterInfo> cluster) = 0;
    /// Called once, when the node must shut down.
    virtual void on_end(Ending ending, const std::string& why) = 0;
  };

  /// Pass the callback `vouch_for_head` only on the head node. It returns whether the head process
  /// is suspended, in which case this daemon answers other nodes' heartbeats on the head's behalf.
  /// Each time the callback returns true, it also resets the head's heartbeat timeout for every
  /// node.
  Lease(link::Io& io, const Address& head, Listener& listener,
        std::function<bool()> vouch_for_head);

  /// Joins the cluster, retrying for up to `patience`.
  void join(wire::Kept<wire::Join> node, Duration patience);
  void end(Ending ending, const std::string& why);
  /// Leaves the cluster on purpose, so that the head does not count the node's exit as a failure.
  void depart();
  /// Tells the head that this node's workers are gone, so that it need not wait for the heartbeat
  /// timeout. Call it only after this node's lease has ended and every worker has exited.
  void leave();

 private:
  void send_join();
  /// Answers another node's heartbeat on behalf of the head process, if that process is suspended.
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId /*link*/, const Failure& /*why*/) override {}
  void on_head_message(wire::Reader message);
  void send_heartbeat(link::RpcClient& to);
  void on_joined(wire::ClusterInfo::Reader cluster, TimePoint asked);
  void renew(TimePoint asked);
  [[nodiscard]] TimePoint end_after(TimePoint asked) const;
  void beat();
  void watch();

  link::Io& io_;
  link::RpcClient head_;
  link::RpcClient deputy_;
  Address deputy_address_;
  std::function<bool()> vouch_for_head_;
  Listener& listener_;
  wire::Kept<wire::Join> node_;
  Duration timeout_{};
  TimePoint start_{};  ///< When the current heartbeat lease began, on the monotonic clock.
  bool head_has_answered_ = true;  ///< Whether the head answered the latest heartbeat.
  /// When the heartbeat lease expires, on a clock that stops while this node is suspended. It is
  /// unset until the node has joined the cluster.
  std::optional<TimePoint> end_;
  /// Why this node's cluster membership ended; unset while it lasts.
  std::optional<std::string> why_;
  bool departs_ = false;
};

}  // namespace rlrun::node
