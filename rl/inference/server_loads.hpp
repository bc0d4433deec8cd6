// Chooses the server for each group of episodes. All of a group's turns then go there.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

namespace rlrun::rl {

/// The open groups and requests that one process has at each server. Copies share the counts.
class ServerLoads {
  using Counts = std::vector<std::atomic<std::int64_t>>;

 public:
  /// Some work, which counts for its server until the last copy of this is destroyed.
  struct Load {
    std::size_t server = 0;
    std::shared_ptr<Counts> counts;
  };

  /// Of servers with the same load, `first` is chosen, so that processes do not all choose alike.
  ServerLoads(std::size_t servers, std::size_t first)
      : counts_(std::make_shared<Counts>(servers)), first_(first % servers) {}

  /// Adds a group to the server with the least load.
  [[nodiscard]] Load add_group() const {
    const Counts& counts = *counts_;
    std::size_t best = first_;
    for (std::size_t step = 1; step < counts.size(); ++step) {
      const std::size_t other = (first_ + step) % counts.size();
      if (counts[other] < counts[best]) best = other;
    }
    return add_requests({best, counts_}, 1);
  }

  /// Adds requests to the server of `group`.
  [[nodiscard]] static Load add_requests(const Load& group, std::int64_t count) {
    (*group.counts)[group.server] += count;
    const auto take_away = [group, count](Counts* counts) { (*counts)[group.server] -= count; };
    return {group.server, {group.counts.get(), take_away}};
  }

 private:
  std::shared_ptr<Counts> counts_;
  std::size_t first_;
};

}  // namespace rlrun::rl
