#include "runtime/node/common/lease.hpp"

#include <fmt/format.h>

namespace rlrun::node {
namespace {

constexpr int kBeatsPerTimeout = 5;
/// A node's heartbeat lease expires a little before the head would declare the node lost, to leave
/// time to kill the workers. That margin is the node timeout divided by this number.
constexpr int kMarginsPerTimeout = 10;

/// Returns the time at which this node sent the heartbeat or join request that `answer` replies to.
/// Those requests use their send time as their request id, which the reply echoes.
TimePoint time_asked(wire::Reader answer) {
  return time_at(static_cast<std::int64_t>(answer.getRequest()));
}

std::string describe_head(const Address& head) {
  return head.host.empty() ? "the head" : "the head at " + head.host_and_port();
}

}  // namespace

Lease::Lease(link::Io& io, const Address& head, Listener& listener,
             std::function<bool()> vouch_for_head)
    : io_(io),
      head_(io, head, link::Target::control, describe_head(head)),
      deputy_(io, {}, link::Target::lease, "the head's deputy"),
      vouch_for_head_(std::move(vouch_for_head)),
      listener_(listener) {
  io_.accept(link::Target::lease, *this);
  deputy_.on_notice([this](wire::Reader message) {
    if (!why_ && io_.monotonic() < end_after(start_)) renew(time_asked(message));
  });
  head_.on_open([this] { send_join(); });
  head_.on_notice([this](wire::Reader message) { on_head_message(message); });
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
    message.setRequest(ticks_of(io_.monotonic()));
    message.setJoin(*node_);
    message.getJoin().setAgain(end_.has_value());
  });
}

void Lease::on_message(LinkId link, wire::Reader message) {
  if (vouch_for_head_ && vouch_for_head_()) link::ReplyTo{link, message.getRequest()}.done(io_);
}

void Lease::on_head_message(wire::Reader message) {
  if (why_) return;
  if (message.isShutdown()) return end(Ending::orderly, "the cluster has ended");
  if (message.isCluster()) {
    deputy_address_ = wire::read(message.getCluster().getDeputy());
    deputy_.close();
  }
  if (message.getRequest() == 0) return;
  head_has_answered_ = true;
  const TimePoint asked = time_asked(message);
  if (end_) return renew(asked);
  if (message.isCluster()) on_joined(message.getCluster(), asked);
}

void Lease::on_joined(wire::ClusterInfo::Reader cluster, TimePoint asked) {
  timeout_ = Duration{cluster.getNodeTimeout()};
  if (end_after(asked) - timeout_ / 2 <= io_.monotonic()) return send_join();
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
  // Do not renew the node's heartbeat lease once it has expired: expiry kills the node's workers,
  // so they may already be dead.
  if (end_ && io_.now() >= end_) return watch();
  start_ = std::max(start_, asked);
  const TimePoint end = end_after(start_);
  const TimePoint own_end = end == kNever ? kNever : io_.now() + (end - io_.monotonic());
  end_ = std::max(own_end, end_.value_or(TimePoint{}));
  listener_.on_renewed({start_, end, later(end, timeout_ / kMarginsPerTimeout / 2)});
}

void Lease::send_heartbeat(link::RpcClient& to) {
  to.tell([&](wire::Builder message) {
    message.setRequest(ticks_of(io_.monotonic()));
    message.setHeartbeat();
  });
}

void Lease::beat() {
  if (why_) return;
  send_heartbeat(head_);
  if (!std::exchange(head_has_answered_, false) && !deputy_address_.machine.empty()) {
    if (deputy_.is_lost()) deputy_.move_to(deputy_address_);
    send_heartbeat(deputy_);
  }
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
