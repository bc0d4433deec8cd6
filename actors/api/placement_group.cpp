#include <rlrun/placement_group.hpp>

#include <fmt/format.h>

#include "actors/core/handles.hpp"

namespace rlrun {
namespace {

using detail::Process;

/// Creates an empty object that the handles of a placement group all reference. The head uses that
/// object's reference count to detect when the last handle is gone.
detail::Reservation make_token(Process& process) {
  link::Lock lock = process.loop.lock();
  const auto id = process.ids.next<ObjectId>();
  auto token = std::make_shared<refs::Future>(
      refs::Value{.object = process.holds.announce(id, 0, process.node())});
  lock.unlock();
  process.publish(token->value());
  return {std::move(token), raw(id)};
}

/// Returns a text with the placement group's name and the resources that it waits for, or nullopt
/// if the group is placed.
std::optional<std::string> why_it_waits(Process& process, std::uint64_t group) {
  try {
    process.ask(process.control, [&](wire::Builder message) { message.setGetPlacement(group); });
    return std::nullopt;
  } catch (const Timeout& waiting) {
    return waiting.what();
  }
}

}  // namespace

PlacementGroup reserve(const PlacementSpec& spec) {
  if (spec.bundles.empty() || spec.bundles.size() > detail::kMaxGroupSize) {
    throw Error(fmt::format("a placement group has 1 to {} bundles, not {}", detail::kMaxGroupSize,
                            spec.bundles.size()));
  }
  for (const Resources& bundle : spec.bundles) detail::check_resources("a bundle", bundle);
  Process& process = Process::get();
  const detail::Reservation reservation = make_token(process);
  process.ask(process.control, [&](wire::Builder message) {
    auto body = message.initReserve();
    body.setId(reservation.id);
    body.setDriver(raw(process.driver));
    wire::write(body, {spec.bundles, spec.strategy, {.labels = spec.labels}});
  });
  return {reservation, spec.bundles.size()};
}

void PlacementGroup::wait(Duration limit) const {
  if (!reservation_.token) throw Error("this PlacementGroup is empty: it was never assigned");
  const TimePoint deadline = deadline_after(limit);
  Process& process = Process::get();
  const auto reason = why_it_waits(process, reservation_.id);
  if (!reason) return;
  {
    const auto answered = std::make_shared<bool>(false);
    link::Lock lock = process.loop.lock();
    process.control.ask([&](wire::Builder message) { message.setAwaitPlacement(reservation_.id); },
                        [answered](wire::Reader /*answer*/) { *answered = true; });
    process.wait(lock, deadline, [&] { return *answered; }, [&] { return *reason; });
  }
  if (const auto still = why_it_waits(process, reservation_.id)) {
    throw Timeout("timed out waiting for " + *still);
  }
}

Bundle PlacementGroup::operator[](std::size_t index) const {
  if (index >= size_) {
    throw Error(fmt::format("a placement group of {} has no bundle {}", size_, index));
  }
  return {reservation_, static_cast<int>(index)};
}

}  // namespace rlrun
