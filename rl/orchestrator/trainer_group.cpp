#include "rl/orchestrator/trainer_group.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rl/common/waiting.hpp"

namespace rlrun::rl {
namespace {

/// The minimum timeout for a trainer to start. It applies even if the timeout for trainer calls is
/// shorter, because a new trainer may have to wait for a node and load LibTorch.
constexpr std::chrono::minutes kLeastStartTime{10};

}  // namespace

bool TrainerGroup::await_start(const Group<Trainer>& trainers, bool may_be_stopped) {
  while (!placement_.is_ready_within(std::chrono::milliseconds(200))) {
    if (may_be_stopped && session_.stop_requested()) return false;
  }
  const std::vector<Ref<void>> started = trainers.call_all<&Trainer::ping>();
  std::optional<StopWatcher> watcher;
  if (may_be_stopped) {
    watcher.emplace(session_, [&] { std::ranges::for_each(started, &Ref<void>::cancel); });
  }
  try {
    get(started, std::max<Duration>(from_seconds(role_.deadline), kLeastStartTime));
    return true;
  } catch (const Cancelled&) {
    return false;
  } catch (const Timeout& error) {
    throw Error(fmt::format("the trainers have not started within roles.trainer.deadline: {}",
                            error.what()));
  }
}

void TrainerGroup::load(const Group<Trainer>& trainers, const TrainerState& state) {
  for (const auto& inbox : std::exchange(inboxes_, {})) {
    try {
      inbox.close();
      while (inbox.receive()) continue;
    } catch (const ObjectLost&) {
      // This channel was already destroyed when the node's daemon died, so there is nothing to
      // close.
      continue;
    }
  }
  const std::size_t ranks = trainers.size();
  while (ranks > 1 && inboxes_.size() < ranks) {
    // Each trainer rank receives collective messages on its own channel. A rank can be at most one
    // collective ahead of another, so a channel needs room for two messages per sender.
    inboxes_.push_back(channel<std::pair<int, Ref<Buffer>>>({"the other trainers", 2 * ranks}));
  }
  get(trainers.call_all<&Trainer::load>(state, inboxes_));
}

}  // namespace rlrun::rl
