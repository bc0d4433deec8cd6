// What SkyPilot's variables say about where this process is.
#pragma once

#include "base/os/environment.hpp"
#include "runtime/discovery/head_client.hpp"

namespace rlrun::launchers {

struct SkyPilotTask {
  std::string id;
  std::vector<std::string> addresses;  ///< By rank.
  std::size_t rank = 0;
  std::optional<std::size_t> gpus{};

  [[nodiscard]] std::string cluster_name() const;

  /// The nodes share no file, so these follow from the id. The head takes the first that is free.
  [[nodiscard]] std::vector<std::uint16_t> ports() const;

  /// Throws `Unreachable` while none of the ports has a cluster of that name. `refusal` is kept
  /// between calls, since a head that has refused this node gives up at about the time that it
  /// does.
  [[nodiscard]] discovery::Contact find_head(const std::string& cluster,
                                             std::string& refusal) const;
};

/// Nothing outside a task.
std::optional<SkyPilotTask> read_skypilot_task(const Environment& environment);

}  // namespace rlrun::launchers
