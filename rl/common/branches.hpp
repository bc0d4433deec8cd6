// An episode whose harness rewrote its history has several branches. Each is one token sequence,
// which a model reads from its start.
#pragma once

#include <rlrun/rl/data.hpp>

#include <algorithm>

namespace rlrun::rl {

inline bool has_branches(const Episode& episode) {
  return std::ranges::any_of(episode.turns, &Turn::starts_over);
}

/// Returns each branch as an episode of its own.
inline std::vector<Episode> branches_of(const Episode& episode) {
  std::vector<Episode> branches;
  for (const Turn& turn : episode.turns) {
    if (branches.empty() || turn.starts_over) branches.emplace_back();
    branches.back().turns.push_back(turn);
  }
  return branches;
}

/// Returns the index of the turn with which the episode's last branch begins.
inline std::size_t start_of_last_branch(const Episode& episode) {
  for (std::size_t index = episode.turns.size(); index > 0; --index) {
    if (episode.turns[index - 1].starts_over) return index - 1;
  }
  return 0;
}

}  // namespace rlrun::rl
