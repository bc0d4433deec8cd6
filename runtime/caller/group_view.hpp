// A group's members, as one process knows them.
#pragma once

#include <optional>
#include <vector>

#include "runtime/caller/pool.hpp"

namespace rlrun::caller {

struct GroupView {
  std::string name;
  std::vector<ActorId> members{};    ///< Empty until the head has answered.
  std::optional<Failure> failure{};  ///< If its answer was that there is no such group.
  std::optional<Pool> pool{};        ///< Made by the first call that any member may run.

  [[nodiscard]] bool is_known() const { return !members.empty() || failure; }
  [[nodiscard]] std::string name_of(std::size_t rank) const {
    return name + "/" + std::to_string(rank);
  }
};

}  // namespace rlrun::caller
