#include "rl/inference/slots.hpp"

namespace rlrun::rl {

Slots::Ticket::Ticket(Slots& slots, long priority)
    : slots_(slots), place_(slots.waiting_.emplace(priority, this)) {
  slots_.admit();
}

Slots::Ticket::~Ticket() {
  if (!admitted_at_) {
    slots_.waiting_.erase(place_);
    return;
  }
  slots_.clock();
  --slots_.admitted_;
  slots_.admit();
}

double Slots::Ticket::share() const {
  const auto [real, own] = admitted_at_.value();
  const double seconds = slots_.clock() - own;
  return seconds / in_seconds(steady_now() - real);
}

void Slots::admit() {
  const std::int64_t spare = count_ / 4 + 1;
  while (!waiting_.empty() && admitted_ < count_ + spare) {
    Ticket& ticket = *waiting_.extract(waiting_.begin()).mapped();
    ticket.admitted_at_ = {steady_now(), clock()};
    ++admitted_;
    ticket.admission_.set();
  }
}

double Slots::clock() {
  const TimePoint now = steady_now();
  const double pace =
      static_cast<double>(count_) / static_cast<double>(std::max(admitted_, count_));
  return clock_ += pace * in_seconds(now - std::exchange(clock_read_at_, now));
}

}  // namespace rlrun::rl
