// A node's membership of its cluster. It is a service of its own, which never touches a disk, so
// that no load can delay a heartbeat (S3).
#pragma once

#include <functional>
#include <optional>

#include "runtime/link/links.hpp"

namespace rlrun::node {

class Lease final : link::Handler {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void on_joined(LinkId head, wire::Kept<wire::ClusterInfo> cluster) = 0;
    virtual void on_head_message(wire::Kept<wire::Message> message) = 0;
    /// Comes once. Without a `failure`, the cluster has ended in order.
    virtual void on_end(const std::optional<std::string>& failure) = 0;
  };

  Lease(link::Io& io, Listener& listener) : io_(io), listener_(listener) {}

  void join(const Address& head, wire::Join::Reader node);
  void end(const std::optional<std::string>& failure);

 private:
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override;
  void beat();
  void watch();

  link::Io& io_;
  Listener& listener_;
  LinkId head_{};
  Duration timeout_{};
  /// When the last answered heartbeat was sent: the head's count can only have begun later.
  TimePoint renewed_{};
  bool ended_ = false;
};

}  // namespace rlrun::node
