#include "rl/cpu/token_sampler.hpp"

#include <cmath>
#include <numeric>

#include "rl/cpu/pages.hpp"

namespace rlrun::rl::cpu {
namespace {

/// Returns the index of the weight in whose interval `aim` lies, and makes `aim` relative to that
/// interval. If rounding has put it past the end, the last weight that is not zero gets it.
std::int64_t locate(double& aim, std::int64_t count, const auto& weight_at) {
  std::int64_t found = 0;
  for (std::int64_t index = 0; index < count; ++index) {
    const double weight = weight_at(index);
    if (weight > 0) found = index;
    if (aim < weight) break;
    aim -= weight;
  }
  return found;
}

}  // namespace

TokenSampler::TokenSampler(std::int64_t vocabulary_size, const Kernels& kernels)
    : vocabulary_size_(vocabulary_size),
      kernels_(kernels),
      odds_(round_up(vocabulary_size, kStripColumns)),
      sums_(odds_.size() / kStripColumns) {
  kept_.reserve(vocabulary_size);
}

void TokenSampler::sample(const float* logits, Draw& draw) {
  const bool is_greedy = draw.temperature == 0;
  const auto scale = static_cast<float>(is_greedy ? 1 : std::min(1 / draw.temperature, 1e30));
  const float top =
      kernels_.exponentiate(logits, std::ssize(sums_), scale, odds_.data(), sums_.data());
  const double total = std::accumulate(sums_.begin(), sums_.end(), 0.0);
  if (is_greedy || !std::isfinite(total)) {
    draw.token =
        static_cast<std::int32_t>(std::find(logits, logits + vocabulary_size_ - 1, top) - logits);
  } else {
    draw.token = draw.truncation.cuts() ? choose_from_kept(draw, total)
                                        : choose_from_all(draw.chance * total);
  }
  draw.logprob = static_cast<float>((logits[draw.token] - top) * scale - std::log(total));
}

std::int32_t TokenSampler::choose_from_all(double aim) const {
  const std::int64_t first =
      kStripColumns * locate(aim, std::ssize(sums_), [&](std::int64_t at) { return sums_[at]; });
  return static_cast<std::int32_t>(
      first + locate(aim, kStripColumns, [&](std::int64_t at) { return odds_[first + at]; }));
}

std::int32_t TokenSampler::choose_from_kept(const Draw& draw, double total) {
  const auto& [top_p, top_k, min_p] = draw.truncation;
  const bool is_only_top_p = top_k == 0 && min_p == 0;
  // All tokens below this bound together have less than what top-p cuts off.
  const double least =
      is_only_top_p ? (1 - top_p) * total / static_cast<double>(vocabulary_size_) : min_p;
  kept_.clear();
  for (std::int32_t token = 0; token < vocabulary_size_; ++token) {
    if (odds_[token] >= least || odds_[token] == 1) kept_.push_back(token);
  }
  const auto is_likelier = [&](std::int32_t one, std::int32_t other) {
    return std::pair(odds_[one], other) > std::pair(odds_[other], one);
  };
  if (top_k > 0 && top_k < std::ssize(kept_)) {
    std::ranges::partial_sort(kept_, kept_.begin() + top_k, is_likelier);
    kept_.resize(top_k);
  } else {
    std::ranges::sort(kept_, is_likelier);
  }
  const auto odds_at = [&](std::int64_t at) { return odds_[kept_[at]]; };
  double whole = is_only_top_p ? total : 0;
  for (std::int64_t at = 0; !is_only_top_p && at < std::ssize(kept_); ++at) whole += odds_at(at);
  double mass = odds_at(0);
  std::int64_t count = 1;
  while (count < std::ssize(kept_) && mass < top_p * whole) mass += odds_at(count++);
  double aim = draw.chance * mass;
  return kept_[locate(aim, count, odds_at)];
}

}  // namespace rlrun::rl::cpu
