#include "rl/data/prompt_loader.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "rl/common/seeds.hpp"

namespace rlrun::rl {

PromptLoader::PromptLoader(const std::vector<Share>& shares, std::int64_t seed) : seed_(seed) {
  constexpr std::size_t kCycleLength = 1000;
  double total = 0;
  for (const Share& share : shares) {
    sources_.push_back({share.prompts});
    total += share.ratio;
  }
  // Smooth weighted round robin: any stretch of the order is within one prompt of the ratios.
  std::vector<double> credits(shares.size());
  while (cycle_.size() < kCycleLength) {
    for (std::size_t index = 0; index < shares.size(); ++index)
      credits[index] += shares[index].ratio;
    const std::size_t next = std::ranges::max_element(credits) - credits.begin();
    credits[next] -= total;
    cycle_.push_back({next, sources_[next].turns++});
  }
}

Prompt PromptLoader::take(long step, long position) {
  const std::set<long>& returned = waiting_.unsettled;
  return take_at(returned.empty() ? waiting_.next : *returned.begin(), step, position);
}

Prompt PromptLoader::take_at(long index, long step, long position) {
  while (waiting_.next <= index) waiting_.unsettled.insert(waiting_.next++);
  waiting_.unsettled.erase(index);
  out_[index] = step;
  Prompt prompt = at(index);
  prompt.index = index;
  prompt.step = step;
  prompt.position = position;
  prompt.seed = seed_for(seed_, Purpose::prompt, step, position);
  return prompt;
}

Prompt PromptLoader::at(long index) {
  const auto [cycles, rest] = std::div(index, std::ssize(cycle_));
  const Place& place = cycle_[rest];
  auto& [prompts, turns, last_epoch, order] = sources_[place.source];
  const auto [epoch, row] = std::div(cycles * turns + place.turn, std::ssize(prompts));
  if (std::exchange(last_epoch, epoch) != epoch) {
    order.resize(prompts.size());
    std::iota(order.begin(), order.end(), 0);
    order = shuffled(std::move(order), seed_for(seed_, Purpose::epoch, epoch,
                                                static_cast<std::int64_t>(place.source)));
  }
  Prompt prompt = prompts[order[row]];
  prompt.source = place.source;
  return prompt;
}

void PromptLoader::give_back(long index) {
  if (out_.erase(index) > 0) waiting_.unsettled.insert(index);
}

void PromptLoader::settle(long step) {
  std::erase_if(out_, [&](const auto& entry) { return entry.second == step; });
}

DataPosition PromptLoader::position() const {
  DataPosition position = waiting_;
  for (const auto& [index, step] : out_) position.unsettled.insert(index);
  return position;
}

void PromptLoader::restore(DataPosition position) {
  waiting_ = std::move(position);
  out_.clear();
}

}  // namespace rlrun::rl
