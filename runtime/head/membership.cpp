#include "runtime/head/membership.hpp"

#include <fmt/format.h>

namespace rlrun::head {

const Membership::Member& Membership::join(LinkId link, wire::Join::Reader join) {
  Member& member = *members_.insert(join.getHostsHead() ? members_.begin() : members_.end(),
                                    {wire::read(join), wire::keep(join), link, io_.now()});
  by_id_[member.id()] = &member;
  by_link_[link] = &member;
  if (timeout_ > Duration::zero()) watch(member);
  io_.post([this] { wake_waiters(); });
  return member;
}

void Membership::watch(Member& member) {
  if (!member.alive) return;
  const Duration left = member.heard + timeout_ - io_.now();
  if (left > Duration::zero()) {
    io_.after(left, [this, &member] { watch(member); });
  } else {
    lose(member, fmt::format("it was silent for {:g} s", in_seconds(timeout_)));
  }
}

void Membership::on_heartbeat(LinkId link) {
  if (const auto found = by_link_.find(link); found != by_link_.end()) {
    found->second->heard = io_.now();
  }
}

void Membership::on_closed(LinkId link) {
  if (const auto found = by_link_.find(link); found != by_link_.end()) {
    lose(*found->second, "the link to its daemon closed");
  }
}

void Membership::lose(Member& member, const std::string& why) {
  member.alive = false;
  by_id_.erase(member.id());
  by_link_.erase(member.link);
  io_.close(member.link);
  on_loss_(member, why);
}

void Membership::await(std::size_t count, Action action) {
  waiters_.emplace(count, std::move(action));
  wake_waiters();
}

void Membership::wake_waiters() {
  if (members_.empty() || !members_.front().join->getHostsHead()) return;
  while (!waiters_.empty() && waiters_.begin()->first <= members_.size()) {
    waiters_.extract(waiters_.begin()).mapped()();
  }
}

const Membership::Member* Membership::find(NodeId node) const {
  const auto found = by_id_.find(node);
  return found == by_id_.end() ? nullptr : found->second;
}

const Membership::Member* Membership::behind(LinkId link) const {
  const auto found = by_link_.find(link);
  return found == by_link_.end() ? nullptr : found->second;
}

const Membership::Member* Membership::on_machine(const std::string& machine) const {
  for (const Member& member : members_) {
    if (member.alive && wire::read(member.join->getAddress().getMachine()) == machine) {
      return &member;
    }
  }
  return nullptr;
}

void Membership::write(wire::Status::Builder status) const {
  auto nodes = status.initNodes(members_.size());
  unsigned index = 0;
  for (const Member& member : members_) {
    auto node = nodes[index++];
    node.setNode(member.join->getNode());
    node.setAlive(member.alive);
    node.setAddress(member.join->getAddress());
    node.setTransport(member.join->getTransport());
    node.setPid(member.join->getPid());
  }
}

}  // namespace rlrun::head
