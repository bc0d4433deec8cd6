#include "runtime/head/tables/membership.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rlrun::head {
namespace {

constexpr Duration kAbsenceWithoutTimeout = std::chrono::seconds(10);
/// How many lost or departed nodes the head remembers, for `rlrun status` and in case they rejoin.
constexpr std::size_t kGoneNodesKept = 100;

}  // namespace

Membership::Membership(Journal& journal, Duration timeout, LastVouched last_vouched,
                       Listener& listener)
    : journal_(journal),
      timeout_(timeout),
      last_vouched_(std::move(last_vouched)),
      listener_(listener) {
  journal_.declare(Kind::NODE, std::bind_front(&Membership::describe, this));
}

bool Membership::describe(std::uint64_t launcher, wire::Record::Builder record) const {
  if (!by_launcher_.contains(launcher)) return false;
  const Member& member = by_launcher_.at(launcher);
  auto node = record.initNode();
  node.setJoin(*member.join);
  node.setAlive(member.alive);
  node.setLeft(member.left);
  node.setArrival(member.arrival);
  wire::write(node.initFormerly(member.formerly.size()), member.formerly);
  return true;
}

void Membership::restore(const Records& records) {
  for (const auto& [launcher, record] : records.of(Kind::NODE)) {
    const auto node = record->getNode();
    add({wire::read(node.getJoin()), wire::keep(node.getJoin()), node.getArrival(),
         wire::read_ids<NodeId>(node.getFormerly()), node.getAlive(), node.getLeft()});
  }
}

void Membership::add(Member member) {
  const std::uint64_t launcher = member.join->getLauncher();
  launchers_[member.id()] = launcher;
  for (const NodeId former : member.formerly) launchers_[former] = launcher;
  has_heads_node_ |= member.join->getHostsHead();
  living_ += member.alive ? 1 : 0;
  if (!member.alive) gone_.push_back(member.id());
  next_arrival_ = std::max(next_arrival_, member.arrival + 1);
  member.heard = journal_.now();
  watch(by_launcher_.insert_or_assign(launcher, std::move(member)).first->second.id());
}

bool Membership::join(LinkId link, wire::Join::Reader join) {
  const NodeId id{join.getNode().getId()};
  by_link_[link] = id;
  if (launchers_.contains(id)) return on_heartbeat(link);
  // Refuse a daemon that is rejoining after the head has declared it lost and discarded its record.
  // The daemon would resume any workers that it paused when it lost contact, although the head has
  // already declared them dead (guarantee S2).
  if (join.getAgain()) return false;

  Member member{wire::read(join), wire::keep(join), next_arrival_};
  member.link = link;
  std::optional<Member> replaced;
  if (const auto old = by_launcher_.find(join.getLauncher()); old != by_launcher_.end()) {
    if (old->second.join->getAttempt() >= join.getAttempt()) return false;
    replaced = old->second;
    member.arrival = replaced->arrival;
    member.formerly = replaced->formerly;
    member.formerly.push_back(replaced->id());
  }
  add(std::move(member));
  journal_.touch(Kind::NODE, join.getLauncher());
  listener_.on_node_joined(*find(id));
  if (replaced && replaced->alive) lose(*replaced, "its daemon died");
  journal_.post([this] { wake_waiters(); });
  return true;
}

Membership::Member* Membership::behind(LinkId link) {
  const auto found = by_link_.find(link);
  if (found == by_link_.end() || find(found->second) == nullptr) return nullptr;
  return &by_launcher_.at(launchers_.at(found->second));
}

bool Membership::on_heartbeat(LinkId link) {
  Member* member = behind(link);
  if (member == nullptr) return false;
  member->link = link;
  member->heard = journal_.now();
  return true;
}

void Membership::on_leave(LinkId link, const std::string& why) {
  if (Member* member = behind(link)) lose(*member, why);
}

void Membership::on_departure(LinkId link) {
  Member* member = behind(link);
  if (member == nullptr) return;
  member->left = true;
  lose(*member, "it left the cluster");
}

void Membership::dismiss(NodeId node) {
  Member& member = by_launcher_.at(launchers_.at(node));
  journal_.send(member.link, [](wire::Builder message) { message.setShutdown(); });
  member.left = true;
  lose(member, "it was idle");
}

void Membership::on_closed(LinkId link) {
  Member* member = behind(link);
  by_link_.erase(link);
  if (member == nullptr || member->link != link) return;
  member->link = {};
  if (timeout_ > Duration::zero()) return;
  member->heard = journal_.now();
  watch(member->id());
}

Duration Membership::absence_limit() const {
  return timeout_ > Duration::zero() ? timeout_ : kAbsenceWithoutTimeout;
}

void Membership::watch(NodeId node) {
  if (find(node) == nullptr) return;
  Member& member = by_launcher_.at(launchers_.at(node));
  if (timeout_ == Duration::zero() && member.link != LinkId{}) return;
  const Duration limit = absence_limit();
  // While the head is suspended, the daemon on its node acknowledges heartbeats in its place. Read
  // the clocks first, and only then the time of the daemon's latest acknowledgement. With this
  // order, a timeout means that the watched node's heartbeat lease has really expired. An
  // acknowledgement that comes later does not matter, since an expired lease cannot be extended.
  const TimePoint now = journal_.now();
  const TimePoint monotonic = journal_.monotonic();
  const Duration left = limit - std::min(now - member.heard, monotonic - last_vouched_());
  if (left > Duration::zero()) return journal_.after(left, [this, node] { watch(node); });
  lose(member, fmt::format("it was silent for {:g} s", in_seconds(limit)));
}

void Membership::lose(Member& member, const std::string& why) {
  member.alive = false;
  --living_;
  journal_.touch(Kind::NODE, member.join->getLauncher());
  journal_.close(member.link);
  listener_.on_node_lost(member, why);
  gone_.push_back(member.id());
  journal_.post([this] { forget_oldest_gone(); });
}

void Membership::forget_oldest_gone() {
  for (; gone_.size() > kGoneNodesKept; gone_.pop_front()) {
    const auto launcher = launchers_.find(gone_.front());
    if (launcher == launchers_.end()) continue;
    const auto member = by_launcher_.find(launcher->second);
    // Keep the record if the node has since rejoined with a new daemon.
    if (member->second.id() != gone_.front()) continue;
    for (const NodeId former : member->second.formerly) launchers_.erase(former);
    launchers_.erase(launcher);
    journal_.touch(Kind::NODE, member->first);
    by_launcher_.erase(member);
  }
}

void Membership::await(std::size_t count, Action action) {
  waiters_.emplace(count, std::move(action));
  wake_waiters();
}

void Membership::wake_waiters() {
  while (has_heads_node_ && !waiters_.empty() && waiters_.begin()->first <= living_) {
    waiters_.extract(waiters_.begin()).mapped()();
  }
}

const Membership::Member* Membership::heir_of(NodeId node) const {
  const auto found = launchers_.find(node);
  if (found == launchers_.end()) return nullptr;
  const Member& member = by_launcher_.at(found->second);
  return member.alive ? &member : nullptr;
}

const Membership::Member* Membership::find(NodeId node) const {
  const Member* member = heir_of(node);
  return member != nullptr && member->id() == node ? member : nullptr;
}

const Membership::Member* Membership::on_machine(const std::string& machine) const {
  for (const Member* member : all()) {
    if (member->alive && wire::read(member->join->getAddress().getMachine()) == machine) {
      return member;
    }
  }
  return nullptr;
}

std::vector<const Membership::Member*> Membership::all() const {
  std::vector<const Member*> members;
  members.reserve(by_launcher_.size());
  for (const auto& [launcher, member] : by_launcher_) members.push_back(&member);
  std::ranges::sort(members, {}, [](const Member* member) {
    return std::pair(!member->join->getHostsHead(), member->arrival);
  });
  return members;
}

void Membership::write(wire::Status::Builder status) const {
  auto nodes = status.initNodes(by_launcher_.size());
  unsigned index = 0;
  for (const Member* member : all()) {
    auto node = nodes[index++];
    node.setNode(member->join->getNode());
    node.setAlive(member->alive);
    node.setAddress(member->join->getAddress());
    node.setTransport(member->join->getTransport());
    node.setPid(member->join->getPid());
    node.setPool(member->join->getPool());
    node.setLeft(member->left);
  }
}

}  // namespace rlrun::head
