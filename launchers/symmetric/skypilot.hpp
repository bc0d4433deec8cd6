// The SkyPilot task that this process runs in, as SkyPilot's environment variables describe it.
#pragma once

#include "base/os/environment.hpp"
#include "runtime/discovery/head_client.hpp"

namespace rlrun::launchers {

struct SkyPilotTask {
  std::string id;
  std::vector<std::string> addresses;  ///< The nodes' addresses, by rank.
  std::size_t rank = 0;
  std::optional<std::size_t> gpus{};

  [[nodiscard]] std::string cluster_name() const;

  /// Returns the head's candidate ports, of which it takes the first that is free. They are derived
  /// from the task id, since the nodes share no file system.
  [[nodiscard]] std::vector<std::uint16_t> ports() const;

  /// Returns the head's contact. Throws `Unreachable` while none of the ports has a cluster of that
  /// name. `refusal` keeps the last rejection between calls: a head that has refused this node
  /// times out at about the same time as the node, so the last attempt may not see the cause.
  [[nodiscard]] discovery::Contact find_head(const std::string& cluster,
                                             std::string& refusal) const;
};

/// Returns this process's task, or nothing outside a SkyPilot task.
std::optional<SkyPilotTask> read_skypilot_task(const Environment& environment);

}  // namespace rlrun::launchers
