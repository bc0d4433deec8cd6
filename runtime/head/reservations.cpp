#include "runtime/head/reservations.hpp"

#include <fmt/format.h>

namespace rlrun::head {

std::optional<Failure> Reservations::reserve(placement::Ticket group, DriverId driver,
                                             const placement::GroupRequest& request,
                                             std::string name) {
  if (name.empty()) name = fmt::format("placement group {}", ++last_name_);
  if (const auto reason = scheduler_.why_hopeless(request)) {
    return Failure{Failure::Kind::unplaceable, name + " " + *reason};
  }
  scheduler_.ask({group, name, next_order()}, request);
  reservations_.emplace(group, Reservation{std::move(name), driver});
  on_change_();
  return std::nullopt;
}

void Reservations::release(placement::Ticket group) {
  const auto entry = reservations_.extract(group);
  if (!entry) return;
  for (const link::ReplyTo& waiter : entry.mapped().waiters) inquire(waiter, group, false);
  scheduler_.withdraw(group);
  on_change_();
}

void Reservations::release_all_of(DriverId driver) {
  std::vector<placement::Ticket> groups;
  for (const auto& [group, reservation] : reservations_) {
    if (reservation.driver == driver) groups.push_back(group);
  }
  for (const placement::Ticket group : groups) release(group);
}

void Reservations::inquire(const link::ReplyTo& asker, placement::Ticket group, bool patient) {
  const auto found = reservations_.find(group);
  if (found == reservations_.end()) {
    return asker.fail(links_, {.text = "this placement group ended with its driver"});
  }
  Reservation& reservation = found->second;
  if (reservation.refusal) return asker.fail(links_, *reservation.refusal);
  if (scheduler_.is_granted(group)) return asker.done(links_);
  if (patient) return reservation.waiters.push_back(asker);
  asker.fail(links_, {Failure::Kind::timeout,
                      fmt::format("{} ({})", reservation.name, scheduler_.reason(group))});
}

void Reservations::settle(placement::Ticket group, const std::optional<std::string>& refusal) {
  const auto found = reservations_.find(group);
  if (found == reservations_.end()) return;
  if (refusal) {
    found->second.refusal = {Failure::Kind::unplaceable, found->second.name + " " + *refusal};
  }
  for (const link::ReplyTo& waiter : std::exchange(found->second.waiters, {})) {
    inquire(waiter, group, false);
  }
}

std::map<std::string, std::string> Reservations::waiting() const {
  std::map<std::string, std::string> reasons;
  for (const auto& [group, reservation] : reservations_) {
    if (std::string reason = scheduler_.reason(group); !reason.empty()) {
      reasons.emplace(reservation.name, std::move(reason));
    }
  }
  return reasons;
}

}  // namespace rlrun::head
