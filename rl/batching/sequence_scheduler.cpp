#include "rl/batching/sequence_scheduler.hpp"

#include <algorithm>

namespace rlrun::rl {

SequenceId SequenceScheduler::add(std::vector<std::int32_t> context, std::int64_t room,
                                  long priority) {
  const SequenceId id{priority, arrivals_++};
  const std::int64_t max_length = std::ssize(context) + room;
  waiting_.emplace(id, Sequence{std::move(context), max_length});
  return id;
}

void SequenceScheduler::remove(SequenceId id) {
  waiting_.erase(id);
  if (const auto node = running_.extract(id)) cache_.release(node.mapped().path);
}

void SequenceScheduler::forget_cache() {
  while (!running_.empty()) preempt_last();
  cache_.clear();
}

void SequenceScheduler::preempt_last() {
  auto node = running_.extract(std::prev(running_.end()));
  cache_.release(node.mapped().path);
  node.mapped().path.clear();
  node.mapped().computed = 0;
  waiting_.insert(std::move(node));
}

void SequenceScheduler::hold_path(Sequence& sequence) {
  std::vector<Block>& path = sequence.path;
  while (path.size() < sequence.tokens.size()) {
    const Block parent = path.empty() ? PrefixCache::kRoot : path.back();
    path.push_back(cache_.hold(parent, sequence.tokens[path.size()]));
  }
}

void SequenceScheduler::admit() {
  // Leave room for the running sequences' next tokens, or an admission would be undone at once.
  constexpr std::int64_t kHeadroom = 16;
  while (!waiting_.empty() && std::ssize(running_) < limits_.sequences) {
    Sequence& next = waiting_.begin()->second;
    const std::int64_t needed = cache_.cost_of(next.tokens) + kHeadroom * std::ssize(running_);
    if (!running_.empty() && needed > cache_.room()) return;
    next.tokens.reserve(next.max_length);
    next.path.reserve(next.max_length);
    hold_path(next);
    running_.insert(waiting_.extract(waiting_.begin()));
  }
}

const Pass& SequenceScheduler::plan() {
  while (running_.size() > 1 && cache_.room() < std::ssize(running_)) preempt_last();
  for (auto& [id, sequence] : running_) hold_path(sequence);
  admit();

  first_stamp_ += std::ssize(pass_.rows);
  pass_.rows.clear();
  pass_.outputs.clear();
  pass_.readers.clear();
  pass_.extent = cache_.extent();
  std::int64_t budget = limits_.prefill_tokens;
  for (auto& [id, sequence] : running_) add_rows(id, sequence, budget);
  return pass_;
}

void SequenceScheduler::add_rows(SequenceId id, Sequence& sequence, std::int64_t& budget) {
  const auto add_row = [&](std::size_t position) {
    cache_.set_stamp(sequence.path[position], first_stamp_ + std::ssize(pass_.rows));
    pass_.rows.push_back({sequence.tokens[position], std::span(sequence.path).first(position + 1)});
  };
  const std::size_t last = sequence.path.size() - 1;
  for (; sequence.computed < last; ++sequence.computed) {
    if (cache_.stamp(sequence.path[sequence.computed]) > 0) continue;
    if (budget == 0) return;
    --budget;
    add_row(sequence.computed);
  }
  // Logits are not cached, so the last token is computed even if an earlier pass had it.
  if (cache_.stamp(sequence.path[last]) < first_stamp_) add_row(last);
  const std::int64_t row = cache_.stamp(sequence.path[last]) - first_stamp_;
  const auto output = std::ranges::find(pass_.outputs, row) - pass_.outputs.begin();
  if (output == std::ssize(pass_.outputs)) pass_.outputs.push_back(row);
  pass_.readers.push_back({id, output});
}

}  // namespace rlrun::rl
