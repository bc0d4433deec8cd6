#include "rl/rollout/group_batcher.hpp"

#include "rl/common/messages.hpp"
#include "rl/common/seeds.hpp"

namespace rlrun::rl {

void Transcript::observe(const std::string& text, const std::string& role) {
  episode_.turns.push_back({.text = text, .messages = {{role, text}}});
}

void Transcript::observe(const Prompt& prompt) { episode_.turns.push_back(turn_of(prompt)); }

std::string Dialogue::generate() {
  group_.block_for_turn(episode_, stop_);
  return episode_.turns.back().text;
}

Async<std::string> AsyncDialogue::generate() {
  co_await group_.await_turn(episode_);
  co_return episode_.turns.back().text;
}

Async<std::vector<Episode>> GroupBatcher::run(Environment environment, Generate generate) {
  std::vector<Async<>> parts;
  parts.reserve(episodes_.size() + 1);
  for (std::size_t index = 0; index < episodes_.size(); ++index) {
    parts.push_back(play(index, environment));
  }
  parts.push_back(serve(generate));
  co_await when_all(std::move(parts));
  co_return std::move(episodes_);
}

Async<> GroupBatcher::play(std::size_t index, const Environment& environment) {
  Episode& episode = episodes_[index];
  const std::uint64_t seed = seed_for(static_cast<std::int64_t>(seed_), Purpose::episode, 0,
                                      static_cast<std::int64_t>(first_ + index));
  if (environment.coroutine != nullptr) {
    AsyncDialogue dialogue(*this, episode, seed);
    co_await (*environment.coroutine)(dialogue);
  } else {
    const std::function<void(const std::stop_token&)> on_its_thread =
        [&](const std::stop_token& stop) {
          Dialogue dialogue(*this, episode, seed, stop);
          (*environment.blocking)(dialogue);
        };
    co_await environment.threads->run(on_its_thread);
  }
  const std::lock_guard lock(mutex_);
  pause(episode, false);
}

void GroupBatcher::pause(const Episode& episode, bool waits) {
  if (waits && episode.turns.empty()) {
    throw Error("an episode must begin with `observe`, not `generate`");
  }
  const std::size_t index = &episode - episodes_.data();
  if (waiting_[index]) throw Cancelled("an episode has gone on while its turn was being generated");
  waiting_[index] = waits;
  if (--playing_ == 0) all_paused_.set();
}

Async<> GroupBatcher::await_turn(const Episode& episode) {
  std::unique_lock lock(mutex_);
  pause(episode, true);
  const Ref<void> served = served_.ref();
  lock.unlock();
  co_await served;
}

void GroupBatcher::block_for_turn(const Episode& episode, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  pause(episode, true);
  if (!served_threads_.wait(lock, stop, [&] { return !waiting_[&episode - episodes_.data()]; })) {
    throw Cancelled("this episode's group has failed, or nobody waits for it any more");
  }
}

Async<> GroupBatcher::serve(const Generate& generate) {
  for (;;) {
    co_await all_paused_.ref();
    std::unique_lock lock(mutex_);
    std::vector<Episode*> batch;
    for (std::size_t index = 0; index < episodes_.size(); ++index) {
      if (waiting_[index]) batch.push_back(&episodes_[index]);
    }
    lock.unlock();
    if (batch.empty()) co_return;
    co_await generate(batch);
    lock.lock();
    all_paused_ = {};
    playing_ = batch.size();
    waiting_.assign(waiting_.size(), false);
    std::exchange(served_, {}).set();
    served_threads_.notify_all();
  }
}

}  // namespace rlrun::rl
