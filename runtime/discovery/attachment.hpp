// The settings that `rlrun attach` passes, in an environment variable, to the drivers that its
// program starts.
#pragma once

#include <optional>

#include "base/os/environment.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::discovery {

struct Attachment {
  static constexpr const char* kVariable = "RLRUN_ATTACHMENT";

  std::uint64_t id = 0;
  /// The file server from which nodes fetch the shared libraries of the host where `rlrun attach`
  /// runs. It is empty if that host is a node.
  Address files{};

  /// Stores this attachment in `environment`.
  void show_to(Environment& environment) const;
  /// Returns the attachment in this process's environment, or one with id 0 if there is none.
  static Attachment of_this_process();
};

}  // namespace rlrun::discovery
