#include "runtime/head/control/placement_group_manager.hpp"

#include <fmt/format.h>

#include <ranges>

#include "base/text.hpp"
#include "runtime/head/tables/actor_record.hpp"

namespace rlrun::head {
namespace {

constexpr std::string_view kNameStem = "placement group #";

}  // namespace

PlacementGroupManager::PlacementGroupManager(Journal& journal, DirectoryApi& directory_api,
                                             placement::Scheduler& scheduler, Action on_change)
    : journal_(journal),
      directory_api_(directory_api),
      scheduler_(scheduler),
      on_change_(std::move(on_change)) {
  journal_.declare(Kind::RESERVATION, std::bind_front(&PlacementGroupManager::describe, this));
}

bool PlacementGroupManager::describe(std::uint64_t id, wire::Record::Builder record) const {
  const auto found = placement_groups_.find(placement::RequestId{id});
  if (found == placement_groups_.end()) return false;
  auto to = record.initReservation();
  to.setSpec(*found->second.spec);
  to.setName(wire::text(found->second.name));
  to.setOrder(found->second.order);
  to.setReleased(found->second.released);
  const std::vector<placement::Position> bundles = scheduler_.bundles(found->first);
  auto assignments = to.initAssignments(bundles.size());
  for (unsigned i = 0; i < assignments.size(); ++i) head::write(assignments[i], bundles[i]);
  return true;
}

std::uint64_t PlacementGroupManager::restore(const Records& records) {
  std::uint64_t last_order = 0;
  for (const auto& [id, record] : records.of(Kind::RESERVATION)) {
    const auto from = record->getReservation();
    const placement::RequestInfo info{placement::RequestId{id}, wire::read(from.getName()),
                                      from.getOrder()};
    std::vector<placement::Position> bundles;
    for (const auto assignment : from.getAssignments()) bundles.push_back(read(assignment));
    scheduler_.restore(info, wire::read(from.getSpec()), bundles);
    placement_groups_.emplace(info.request_id, PlacementGroup{wire::keep(from.getSpec()), info.name,
                                                              info.order, from.getReleased()});
    last_order = std::max(last_order, info.order);
    if (info.name.starts_with(kNameStem)) {
      const auto number = parse_number<std::uint64_t>(info.name.substr(kNameStem.size()));
      last_name_ = std::max(last_name_, number.value_or(0));
    }
  }
  return last_order;
}

void PlacementGroupManager::resume() {
  std::vector<ObjectId> tokens;
  for (const auto& [group, placement_group] : placement_groups_) {
    placement_group.released ? scheduler_.withdraw(group) : tokens.push_back(ObjectId{raw(group)});
  }
  on_change_();
  // Release the placement groups whose last handle was dropped while the head was down. A handle is
  // a reference to an empty object (a "token"), and a placement group is released when its token is
  // freed. So briefly add a reference to each token: dropping that reference makes the object
  // directory free the tokens that have no other.
  directory_api_.keep(tokens, {});
  directory_api_.let_go(tokens);
}

std::optional<Failure> PlacementGroupManager::reserve(wire::Reserve::Reader spec,
                                                      std::uint64_t order, std::string name) {
  const placement::RequestId group{spec.getId()};
  if (placement_groups_.contains(group)) return std::nullopt;
  if (name.empty()) name = fmt::format("{}{}", kNameStem, ++last_name_);
  const placement::GroupRequest request = wire::read(spec);
  if (const auto reason = scheduler_.why_infeasible(request)) {
    return Failure{Failure::Kind::unplaceable, name + " " + *reason};
  }
  scheduler_.ask({group, name, order}, request);
  placement_groups_.emplace(group, PlacementGroup{wire::keep(spec), std::move(name), order});
  journal_.touch(Kind::RESERVATION, group);
  on_change_();
  return std::nullopt;
}

void PlacementGroupManager::release(placement::RequestId group) {
  const auto found = placement_groups_.find(group);
  if (found == placement_groups_.end() || std::exchange(found->second.released, true)) return;
  scheduler_.withdraw(group);
  settle(group, std::nullopt);
  on_change_();
}

void PlacementGroupManager::release_all_of(DriverId driver) {
  for (const auto& [group, placement_group] : placement_groups_) {
    if (DriverId{placement_group.spec->getDriver()} == driver) release(group);
  }
}

void PlacementGroupManager::on_dissolved(placement::RequestId group) {
  placement_groups_.erase(group);
  journal_.touch(Kind::RESERVATION, group);
}

void PlacementGroupManager::report_placement(const link::ReplyTo& reply_to,
                                             placement::RequestId group, bool wait) {
  const auto found = placement_groups_.find(group);
  if (found == placement_groups_.end() || found->second.released) {
    return reply_to.fail(journal_, {.text = "this placement group ended with its driver"});
  }
  PlacementGroup& placement_group = found->second;
  if (placement_group.refusal) return reply_to.fail(journal_, *placement_group.refusal);
  if (scheduler_.is_granted(group)) return reply_to.done(journal_);
  if (wait) return placement_group.waiters.push_back(reply_to);
  reply_to.fail(journal_, {Failure::Kind::timeout,
                           fmt::format("{} ({})", placement_group.name, scheduler_.reason(group))});
}

void PlacementGroupManager::settle(placement::RequestId group,
                                   const std::optional<std::string>& refusal) {
  const auto found = placement_groups_.find(group);
  if (found == placement_groups_.end()) return;
  journal_.touch(Kind::RESERVATION, group);
  if (refusal) {
    found->second.refusal = {Failure::Kind::unplaceable, found->second.name + " " + *refusal};
  }
  for (const link::ReplyTo& waiter : std::exchange(found->second.waiters, {})) {
    report_placement(waiter, group, false);
  }
}

std::map<std::string, std::string> PlacementGroupManager::waiting() const {
  std::map<std::string, std::string> reasons;
  for (const auto& [group, placement_group] : placement_groups_) {
    if (std::string reason = scheduler_.reason(group); !reason.empty()) {
      reasons.emplace(placement_group.name, std::move(reason));
    }
  }
  return reasons;
}

void PlacementGroupManager::write(wire::Status::Builder status) const {
  auto list = status.initReservations(placement_groups_.size());
  for (unsigned index = 0; const auto& [group, placement_group] : placement_groups_) {
    auto to = list[index++];
    to.setSpec(*placement_group.spec);
    to.setName(wire::text(placement_group.name));
    to.setWaitsFor(wire::text(scheduler_.reason(group)));
    const std::vector<placement::Position> bundles = scheduler_.bundles(group);
    wire::write(to.initNodes(bundles.size()),
                bundles | std::views::transform(&placement::Position::node));
  }
}

}  // namespace rlrun::head
