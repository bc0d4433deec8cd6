// Time and chance. All that happens follows from the seed.
#pragma once

#include <fmt/format.h>

#include <map>
#include <random>

#include "runtime/service/host.hpp"

namespace rlrun::simulation {

using namespace std::chrono_literals;

/// Ends the simulation if a guarantee does not hold.
template <class... Parts>
void require(bool holds, fmt::format_string<Parts...> otherwise, Parts&&... parts) {
  if (!holds) throw std::logic_error(fmt::format(otherwise, std::forward<Parts>(parts)...));
}

class World {
 public:
  World(std::uint64_t seed, bool traced) : random_(seed), traced_(traced) {}

  std::uint64_t any() { return random_(); }
  std::size_t below(std::size_t bound) { return random_() % bound; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  Duration up_to(Duration most) { return Duration(below(most.count() + 1)); }
  auto& pick(auto& items) { return items[below(items.size())]; }

  [[nodiscard]] TimePoint now() const { return host.now(); }
  /// These two are for what happens outside any process.
  void after(Duration delay, Action action) { events_.emplace(now() + delay, std::move(action)); }
  void after_steps(std::uint64_t steps, Action action) {
    ambushes_.emplace(steps_ + steps, std::move(action));
  }
  void call_off_ambushes() { ambushes_.clear(); }

  /// Whether `done`, which is asked whenever time is to move, became true within `limit`.
  bool run(Duration limit, const std::function<bool()>& done = [] { return false; });
  [[nodiscard]] std::uint64_t steps() const { return steps_; }

  [[nodiscard]] bool is_traced() const { return traced_; }
  template <class... Parts>
  void trace(fmt::format_string<Parts...> format, Parts&&... parts) const {
    if (!traced_) return;
    fmt::print("{:10.6f} {}\n", in_seconds(now() - start_),
               fmt::format(format, std::forward<Parts>(parts)...));
  }

  service::Host host{service::Host::Mode::by_hand};

 private:
  bool step();

  std::mt19937_64 random_;
  bool traced_;
  TimePoint start_ = now();
  std::uint64_t steps_ = 0;
  std::multimap<TimePoint, Action> events_;
  std::multimap<std::uint64_t, Action> ambushes_;
};

}  // namespace rlrun::simulation
