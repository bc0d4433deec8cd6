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

/// How a daemon ends. These are its exit statuses.
enum class Ending {
  orderly = 0,
  cut_off = 4,     ///< The node lost contact with the head; a new daemon may rejoin.
  no_cluster = 3,  ///< The daemon could not join, or the head has ended.
};

/// The times of one lease period, on the monotonic clock.
struct LeaseTerm {
  TimePoint start;
  /// The time at which the lease expires. The workers must then be killed, or only suspended if the
  /// lease expired because the whole node was suspended.
  TimePoint end;
  /// The deadline, shortly after `end`, by which the workers must have stopped running.
  TimePoint limit;
};

class Lease final : link::Handler {
 public:
  /// The receiver of the lease's events.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void on_renewed(const LeaseTerm& term) = 0;
    virtual void on_joined(wire::Kept<wire::ClusterInfo> cluster) = 0;
    /// Called once, when the node must shut down.
    virtual void on_end(Ending ending, const std::string& why) = 0;
  };

  /// `vouch_for_head` is a callback that returns whether the head's process is suspended. It is set
  /// only on the head's node, whose daemon answers other nodes' heartbeats during such a
  /// suspension. Whenever it returns true, it also restarts the head's heartbeat timeout for every
  /// node.
  Lease(link::Io& io, const Address& head, Listener& listener,
        std::function<bool()> vouch_for_head);

  /// Joins the cluster, retrying for up to `patience`.
  void join(wire::Kept<wire::Join> node, Duration patience);
  void end(Ending ending, const std::string& why);
  /// Ends the lease as a planned departure, which the head does not count as a failure.
  void depart();
  /// Tells the head that it need not wait for the lease to expire. Call it after the lease has
  /// ended and every worker is gone.
  void leave();

 private:
  void send_join();
  /// Answers another node's heartbeat in the head's place, if the head's process is suspended.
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
  TimePoint start_{};              ///< The lease's start, on the monotonic clock.
  bool head_has_answered_ = true;  ///< Whether the head has answered since the last heartbeat.
  /// The lease's end, on a clock that stands still while this node is suspended. It is unset until
  /// the node has joined.
  std::optional<TimePoint> end_;
  std::optional<std::string> why_;  ///< Why the lease ended; unset until it has.
  bool departs_ = false;
};

}  // namespace rlrun::node
