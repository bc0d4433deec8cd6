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

  /// Returns the head's address and credentials. Throws `Unreachable` if none of `ports()` has a
  /// cluster named `cluster`. If a server rejects this node, as for a wrong token, the error is
  /// saved in `refusal`, and later calls that fail report it. Otherwise the last retry could hide
  /// the cause by finding no head at all, since the head gives up at about the same time as this
  /// node.
  [[nodiscard]] discovery::Contact find_head(const std::string& cluster,
                                             std::string& refusal) const;
};

/// Returns this process's task, or nothing outside a SkyPilot task.
std::optional<SkyPilotTask> read_skypilot_task(const Environment& environment);

}  // namespace rlrun::launchers
