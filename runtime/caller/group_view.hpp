// One process's cached view of an actor group's members.
#pragma once

#include <optional>
#include <vector>

#include "runtime/caller/pool.hpp"

namespace rlrun::caller {

struct GroupView {
  std::string name;
  /// The group's actors by rank. It is empty until the head has sent the member list.
  std::vector<ActorId> members{};
  std::optional<Failure> failure{};  ///< Set if the head answered that there is no such group.
  /// The load balancer over the group's actors. It is created on first use, by `call_any`.
  std::optional<Pool> pool{};

  [[nodiscard]] bool is_known() const { return !members.empty() || failure; }
  [[nodiscard]] std::string name_of(std::size_t rank) const {
    return name + "/" + std::to_string(rank);
  }
};

}  // namespace rlrun::caller
