// A node's membership of its cluster. It is a service of its own, with a link of its own, and never
// touches a disk, so that no load can delay a heartbeat (S3).
//
// The lease runs from the sending of the last heartbeat that was answered, and ends a little before
// the head's count, which can only have begun later. That margin is for killing the workers (S2).
//
// S7: a pause is no failure.
// 1. Workers may act only within the lease, which is on the monotonic clock. The node itself gives
//    up by its own clock, which leaves its pauses out, so it has time to renew the lease after one.
// 2. A node cannot tell a stopped head from a cut link. So when a heartbeat has no answer, it also
//    asks the deputy: the daemon of the head's node, which answers if the head is stopped.
// 3. The deputy only extends a lease that has not ended, since the head may have acted on its end.
#pragma once

#include "runtime/link/rpc_client.hpp"

namespace rlrun::node {

/// How a daemon ends. These are its exit statuses.
enum class Ending {
  orderly = 0,
  cut_off = 4,     ///< Another daemon may be let in.
  no_cluster = 3,  ///< It could not join, or the head has ended.
};

/// On the monotonic clock.
struct LeaseTerm {
  TimePoint start;
  TimePoint end;    ///< Workers must be killed or frozen then,
  TimePoint limit;  ///< and that must have taken effect by now.
};

class Lease final : link::Handler {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void on_renewed(const LeaseTerm& term) = 0;
    virtual void on_joined(wire::Kept<wire::ClusterInfo> cluster) = 0;
    /// Comes once.
    virtual void on_end(Ending ending, const std::string& why) = 0;
  };

  /// The deputy has `vouch_for_head`. It returns whether the head is stopped, and if so has made
  /// sure that the head will count no node's silence from before now.
  Lease(link::Io& io, const Address& head, Listener& listener,
        std::function<bool()> vouch_for_head);

  /// Tries for as long as `patience`.
  void join(wire::Kept<wire::Join> node, Duration patience);
  void end(Ending ending, const std::string& why);
  /// Ends as a node that is meant to go.
  void depart();
  /// After the end, once no worker is left: the head need not wait for the lease to run out.
  void leave();

 private:
  void send_join();
  /// As the deputy.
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
  TimePoint start_{};               ///< Of the lease, on the monotonic clock.
  bool head_has_answered_ = true;   ///< Since the last heartbeat.
  std::optional<TimePoint> end_;    ///< On the node's own clock. Set once it has joined.
  std::optional<std::string> why_;  ///< Set once it has ended.
  bool departs_ = false;
};

}  // namespace rlrun::node
