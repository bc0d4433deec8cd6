#include "rl/data/prompt_loader.hpp"

#include <numeric>
#include <utility>

#include "rl/common/seeds.hpp"

namespace rlrun::rl {

Prompt PromptLoader::take(long step, long position) {
  std::set<long>& returned = waiting_.unsettled;
  const long index =
      returned.empty() ? waiting_.next++ : returned.extract(returned.begin()).value();
  out_[index] = step;
  Prompt prompt = at(index);
  prompt.index = index;
  prompt.step = step;
  prompt.position = position;
  prompt.seed = seed_for(seed_, Purpose::prompt, step, position);
  return prompt;
}

Prompt PromptLoader::at(long index) {
  const auto [epoch, place] = std::div(index, std::ssize(prompts_));
  if (std::exchange(epoch_, epoch) != epoch) {
    order_.resize(prompts_.size());
    std::iota(order_.begin(), order_.end(), 0);
    order_ = shuffled(std::move(order_), seed_for(seed_, Purpose::epoch, epoch));
  }
  return prompts_[order_[place]];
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
