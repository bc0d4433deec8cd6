#include "runtime/node/lease.hpp"

#include <fmt/format.h>

namespace rlrun::node {
namespace {

constexpr int kBeatsPerTimeout = 5;
/// The margin, as a part of the timeout.
constexpr int kMarginsPerTimeout = 10;

std::string describe_head(const Address& head) {
  return head.host.empty() ? "the head" : "the head at " + head.host_and_port();
}

}  // namespace

Lease::Lease(link::Io& io, const Address& head, Listener& listener)
    : io_(io), head_(io, head, link::Target::control, describe_head(head)), listener_(listener) {
  head_.on_open([this] { send_join(); });
  head_.on_notice([this](wire::Reader message) { on_message(message); });
  head_.on_lost([this](const Failure& why) {
    end(end_ && why.kind == Failure::Kind::unreachable ? Ending::cut_off : Ending::no_cluster,
        why.text);
  });
}

void Lease::join(wire::Kept<wire::Join> node, Duration patience) {
  node_ = std::move(node);
  head_.set_patience(patience);
  head_.open();
}

void Lease::send_join() {
  head_.tell([&](wire::Builder message) {
    // As with a heartbeat, the answer repeats this number.
    message.setRequest(ticks_of(io_.now()));
    message.setJoin(*node_);
  });
}

void Lease::on_message(wire::Reader message) {
  if (why_) return;
  if (message.isShutdown()) return end(Ending::orderly, "the cluster has ended");
  const TimePoint asked = time_at(static_cast<std::int64_t>(message.getRequest()));
  if (end_) return renew(asked);
  if (message.isCluster()) on_joined(message.getCluster(), asked);
}

void Lease::on_joined(wire::ClusterInfo::Reader cluster, TimePoint asked) {
  timeout_ = Duration{cluster.getNodeTimeout()};
  if (end_after(asked) - timeout_ / 2 <= io_.now()) return send_join();
  end_ = end_after(asked);
  renew(asked);
  listener_.on_joined(wire::keep(cluster));
  if (timeout_ == Duration::zero()) return;
  head_.set_patience(forever);
  beat();
  watch();
}

TimePoint Lease::end_after(TimePoint asked) const {
  return timeout_ == Duration::zero() ? kNever
                                      : later(asked, timeout_ - timeout_ / kMarginsPerTimeout);
}

void Lease::renew(TimePoint asked) {
  // Workers may have been killed by now.
  if (io_.now() >= end_) return watch();
  const TimePoint end = std::max(end_after(asked), end_.value_or(TimePoint{}));
  end_ = end;
  listener_.on_renewed(end, later(end, timeout_ / kMarginsPerTimeout / 2));
}

void Lease::beat() {
  if (why_) return;
  head_.tell([&](wire::Builder message) {
    message.setRequest(ticks_of(io_.now()));
    message.setHeartbeat();
  });
  io_.after(timeout_ / kBeatsPerTimeout, [this] { beat(); });
}

void Lease::watch() {
  const Duration left = end_.value_or(kNever) - io_.now();
  if (left > Duration::zero()) return io_.after(left, [this] { watch(); });
  end(Ending::cut_off, fmt::format("the head has not answered within --node-timeout ({:g} s)",
                                   in_seconds(timeout_)));
}

void Lease::end(Ending ending, const std::string& why) {
  if (why_) return;
  why_ = why;
  listener_.on_end(ending, why);
}

void Lease::depart() {
  departs_ = !why_;
  end(Ending::orderly, "it was told to leave");
}

void Lease::leave() {
  head_.tell([&](wire::Builder message) {
    departs_ ? message.setDepart() : message.setLeave(wire::text(why_.value_or("")));
  });
}

}  // namespace rlrun::node
