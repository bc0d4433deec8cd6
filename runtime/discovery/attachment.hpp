// `rlrun attach` runs a user's command against an existing cluster. It passes these settings, in an
// environment variable, to every driver that the command starts.
#pragma once

#include <optional>

#include "base/os/environment.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::discovery {

struct Attachment {
  static constexpr const char* kVariable = "RLRUN_ATTACHMENT";

  std::uint64_t id = 0;
  /// The address of a file server from which cluster nodes download the shared libraries of the
  /// host that runs `rlrun attach`. It is empty if that host is itself a cluster node.
  Address files{};

  /// Stores these settings in an environment variable, from which a driver process reads them.
  void show_to(Environment& environment) const;
  /// Returns the settings that `rlrun attach` put in this process's environment. Their `id` is 0 if
  /// there are none.
  static Attachment of_this_process();
};

}  // namespace rlrun::discovery
