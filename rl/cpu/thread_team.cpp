#include "rl/cpu/thread_team.hpp"

#include "base/clock.hpp"

namespace rlrun::rl::cpu {
namespace {

/// Waits for a change of `value`. It polls first, since waking a thread takes as long as many
/// loops.
void await_change(const std::atomic<std::int32_t>& value, std::int32_t old) {
  constexpr std::chrono::microseconds kPolling{200};
  const TimePoint end = deadline_after(kPolling);
  while (value == old && steady_now() < end) continue;
  value.wait(old);
}

}  // namespace

ThreadTeam::ThreadTeam(std::int64_t size) {
  for (std::int64_t member = 1; member < size; ++member)
    helpers_.emplace_back([this, member] { help(member); });
}

ThreadTeam::~ThreadTeam() {
  untaken_ = -1;
  untaken_.notify_all();
}

void ThreadTeam::run(std::int64_t count, const void* body, Invoke invoke) {
  if (helpers_.empty() || count == 1) {
    for (std::int64_t index = 0; index < count; ++index) invoke(body, index, 0);
    return;
  }
  body_ = body;
  invoke_ = invoke;
  unfinished_ = static_cast<std::int32_t>(count);
  untaken_ = static_cast<std::int32_t>(count);
  untaken_.notify_all();
  work(0);
  for (std::int32_t left = unfinished_; left > 0; left = unfinished_)
    await_change(unfinished_, left);
}

void ThreadTeam::work(std::int64_t member) {
  for (std::int32_t left = untaken_; left > 0;) {
    if (!untaken_.compare_exchange_weak(left, left - 1)) continue;
    invoke_(body_, left - 1, member);
    if (--unfinished_ == 0) unfinished_.notify_one();
    left = untaken_;
  }
}

void ThreadTeam::help(std::int64_t member) {
  for (; untaken_ >= 0; await_change(untaken_, 0)) work(member);
}

}  // namespace rlrun::rl::cpu
