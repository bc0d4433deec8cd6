#include "runtime/node/lease.hpp"

#include <fmt/format.h>

namespace rlrun::node {
namespace {

constexpr int kBeatsPerTimeout = 5;

}  // namespace

void Lease::join(const Address& head, wire::Join::Reader node) {
  renewed_ = io_.now();
  head_ = io_.connect(head, link::Target::control, *this);
  io_.send(head_, [&](wire::Builder message) { message.setJoin(node); });
}

void Lease::on_message(LinkId /*link*/, wire::Reader message) {
  if (message.isShutdown()) return end(std::nullopt);
  if (message.isDone()) {
    renewed_ = TimePoint(Duration(message.getRequest()));
  } else if (message.isCluster()) {
    timeout_ = Duration{message.getCluster().getNodeTimeout()};
    listener_.on_joined(head_, wire::keep(message.getCluster()));
    if (timeout_ == Duration::zero()) return;
    beat();
    watch();
  } else {
    listener_.on_head_message(wire::keep(message));
  }
}

void Lease::beat() {
  io_.send(head_, [&](wire::Builder message) {
    // The answer repeats this number.
    message.setRequest(Duration(io_.now().time_since_epoch()).count());
    message.setHeartbeat();
  });
  io_.after(timeout_ / kBeatsPerTimeout, [this] { beat(); });
}

void Lease::watch() {
  const Duration left = renewed_ + timeout_ - io_.now();
  if (left > Duration::zero()) return io_.after(left, [this] { watch(); });
  end(fmt::format("the head has not answered for {:g} s", in_seconds(timeout_)));
}

void Lease::on_closed(LinkId /*link*/, const Failure& why) {
  end("the link to the head is lost: " + why.text);
}

void Lease::end(const std::optional<std::string>& failure) {
  if (!std::exchange(ended_, true)) listener_.on_end(failure);
}

}  // namespace rlrun::node
