// Deterministic random seeds. Each seed is derived from the work that it is for, never from the
// actor that does the work, so scheduling does not affect it (guarantee R4).
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <vector>

namespace rlrun::rl {

/// What a seed is used for. The enumerators' numbers go into the seeds, so add new ones only at the
/// end, or every run's result changes.
enum class Purpose : std::uint8_t {
  split,
  epoch,
  initial_weights,
  warm_up,
  prompt,
  shuffled_rewards,
  episode,
  rows,
  evaluation
};

inline std::uint64_t seed_for(std::int64_t run, Purpose purpose, std::int64_t step = 0,
                              std::int64_t position = 0) {
  // seed_seq gives the same output everywhere, since the C++ standard specifies its algorithm. It
  // uses only the low 32 bits of each value, so `run` is passed as two halves.
  std::seed_seq mixer{run, run >> 32, static_cast<std::int64_t>(purpose), step, position};
  std::array<std::uint32_t, 2> halves{};
  mixer.generate(halves.begin(), halves.end());
  return (std::uint64_t{halves[0]} << 32U) | halves[1];
}

/// Returns the items in a seeded random order. It avoids std::shuffle, whose order differs between
/// standard libraries: a run resumed by a different build must see its data in the same order.
template <class T>
std::vector<T> shuffled(std::vector<T> items, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  for (std::size_t left = items.size(); left > 1; --left) {
    std::swap(items[left - 1], items[random() % left]);
  }
  return items;
}

}  // namespace rlrun::rl
