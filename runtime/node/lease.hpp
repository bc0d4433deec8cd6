// A node's membership of its cluster. It is a service of its own, with a link of its own, and never
// touches a disk, so that no load can delay a heartbeat (S3).
//
// The lease runs from the sending of the last heartbeat that was answered, and ends a little before
// the head's count, which can only have begun later. That margin is for killing the workers (S2).
#pragma once

#include "runtime/link/requester.hpp"

namespace rlrun::node {

/// How a daemon ends. These are its exit statuses.
enum class Ending {
  orderly = 0,
  cut_off = 4,     ///< Another daemon may be let in.
  no_cluster = 3,  ///< It could not join, or the head has ended.
};

class Lease final {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    /// Workers must be killed at `end`, and be dead by `limit`, unless this comes again before.
    virtual void on_renewed(TimePoint end, TimePoint limit) = 0;
    virtual void on_joined(wire::Kept<wire::ClusterInfo> cluster) = 0;
    /// Comes once.
    virtual void on_end(Ending ending, const std::string& why) = 0;
  };

  Lease(link::Io& io, const Address& head, Listener& listener);

  /// Tries for as long as `patience`.
  void join(wire::Kept<wire::Join> node, Duration patience);
  void end(Ending ending, const std::string& why);
  /// Ends as a node that is meant to go.
  void depart();
  /// After the end, once no worker is left: the head need not wait for the lease to run out.
  void leave();

 private:
  void send_join();
  void on_message(wire::Reader message);
  void on_joined(wire::ClusterInfo::Reader cluster, TimePoint asked);
  void renew(TimePoint asked);
  [[nodiscard]] TimePoint end_after(TimePoint asked) const;
  void beat();
  void watch();

  link::Io& io_;
  link::Requester head_;
  Listener& listener_;
  wire::Kept<wire::Join> node_;
  Duration timeout_{};
  std::optional<TimePoint> end_;    ///< Set once it has joined.
  std::optional<std::string> why_;  ///< Set once it has ended.
  bool departs_ = false;
};

}  // namespace rlrun::node
