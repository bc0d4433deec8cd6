#include "rl/orchestrator/trainer_group.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rl/common/waiting.hpp"

namespace rlrun::rl {
namespace {

/// The minimum timeout for a trainer to start. It applies even if the timeout for trainer calls is
/// shorter, because a new trainer may have to wait for a node and load LibTorch.
constexpr std::chrono::minutes kLeastStartTime{10};
constexpr std::chrono::milliseconds kNodeCheckInterval{500};

}  // namespace

void TrainerGroup::make_elastic(ElasticTrainers elastic, OnResize on_resize) {
  elastic_ = std::move(elastic);
  on_resize_ = std::move(on_resize);
}

bool TrainerGroup::decide_to_grow() { return grows_ = elastic_ && elastic_->can_grow(); }

bool TrainerGroup::must_regroup() const {
  return elastic_ && (grows_ || elastic_->has_lost_node());
}

std::optional<Group<Trainer>> TrainerGroup::await_start(const Group<Trainer>& hired,
                                                        bool may_be_stopped) {
  const auto is_stopped = [&] { return may_be_stopped && session_.stop_requested(); };
  while (!placement_.is_ready_within(std::chrono::milliseconds(200))) {
    if (is_stopped()) return std::nullopt;
  }
  for (;;) {
    if (elastic_ && must_regroup()) {
      const std::size_t was = elastic_->group().size();
      elastic_->regroup();
      grows_ = false;
      if (const std::size_t is = elastic_->group().size(); is != was) on_resize_(was, is);
    }
    const Group<Trainer>& trainers = elastic_ ? elastic_->group() : hired;
    try {
      if (ping(trainers, may_be_stopped)) return trainers.pinned();
    } catch (const ActorDied&) {
      if (!must_regroup()) throw;
    }
    if (is_stopped()) return std::nullopt;
  }
}

bool TrainerGroup::ping(const Group<Trainer>& trainers, bool may_be_stopped) const {
  const std::vector<Ref<void>> started = trainers.call_all<&Trainer::ping>();
  const auto give_up = [&] { std::ranges::for_each(started, &Ref<void>::cancel); };
  std::optional<StopWatcher> watcher;
  if (may_be_stopped) watcher.emplace(session_, give_up);
  const std::jthread node_watcher([&](const std::stop_token& done) {
    if (!elastic_) return;
    try {
      if (poll_until(done, [&] { return must_regroup(); }, kNodeCheckInterval)) give_up();
    } catch (const Error&) {
      return;  // The cluster is gone, which the wait below reports.
    }
  });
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
