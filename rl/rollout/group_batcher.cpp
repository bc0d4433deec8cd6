#include "rl/rollout/group_batcher.hpp"

#include <thread>

#include "rl/common/messages.hpp"
#include "rl/common/seeds.hpp"

namespace rlrun::rl {

void Dialogue::observe(const std::string& text, const std::string& role) {
  episode_.turns.push_back({.text = text, .messages = {{role, text}}});
}

void Dialogue::observe(const Prompt& prompt) { episode_.turns.push_back(turn_of(prompt)); }

std::string Dialogue::generate() {
  if (episode_.turns.empty()) throw Error("an episode must begin with `observe`, not `generate`");
  group_->await_turn(*this);
  return episode_.turns.back().text;
}

GroupBatcher::GroupBatcher(std::size_t size, std::uint64_t seed) : waiting_(size), playing_(size) {
  for (std::size_t index = 0; index < size; ++index) {
    dialogues_.push_back({*this, seed_for(static_cast<std::int64_t>(seed), Purpose::episode, 0,
                                          static_cast<std::int64_t>(index))});
  }
}

std::vector<Episode> GroupBatcher::run(const std::function<void(Dialogue&)>& play,
                                       const Generate& generate) && {
  std::vector<std::jthread> threads;
  try {
    for (Dialogue& dialogue : dialogues_) threads.emplace_back([&] { play_one(dialogue, play); });
    serve(generate);
  } catch (...) {
    fail(std::current_exception());
  }
  threads.clear();
  if (error_) std::rethrow_exception(error_);

  std::vector<Episode> episodes;
  episodes.reserve(dialogues_.size());
  for (Dialogue& dialogue : dialogues_) episodes.push_back(std::move(dialogue.episode_));
  return episodes;
}

void GroupBatcher::play_one(Dialogue& dialogue, const std::function<void(Dialogue&)>& play) {
  try {
    play(dialogue);
  } catch (...) {
    return fail(std::current_exception());
  }
  const std::lock_guard lock(mutex_);
  if (--playing_ == 0) all_wait_.notify_one();
}

void GroupBatcher::await_turn(const Dialogue& dialogue) {
  const std::size_t index = &dialogue - dialogues_.data();
  std::unique_lock lock(mutex_);
  waiting_[index] = true;
  if (--playing_ == 0) all_wait_.notify_one();
  served_.wait(lock, [&] { return error_ || !waiting_[index]; });
  if (error_) throw Cancelled("this episode's group has failed");
}

void GroupBatcher::serve(const Generate& generate) {
  for (std::unique_lock lock(mutex_);; served_.notify_all()) {
    all_wait_.wait(lock, [&] { return error_ || playing_ == 0; });
    std::vector<Episode*> batch;
    for (std::size_t index = 0; index < dialogues_.size(); ++index) {
      if (waiting_[index]) batch.push_back(&dialogues_[index].episode_);
    }
    if (error_ || batch.empty()) return;
    if (cancelled()) throw Cancelled("nobody waits for this prompt any more");
    generate(batch);
    playing_ = batch.size();
    waiting_.assign(waiting_.size(), false);
  }
}

void GroupBatcher::fail(std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  if (!error_) error_ = std::move(error);
  all_wait_.notify_one();
  served_.notify_all();
}

}  // namespace rlrun::rl
