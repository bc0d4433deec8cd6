// What `rlrun attach` tells the drivers that its program starts, through a variable.
#pragma once

#include <optional>

#include "base/os/environment.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::discovery {

struct Attachment {
  static constexpr const char* kVariable = "RLRUN_ATTACHMENT";

  std::uint64_t id = 0;
  Address files{};  ///< Where nodes get this host's libraries. Empty on a node.

  void show_to(Environment& environment) const;
  /// One with the id 0, if this process has none.
  static Attachment of_this_process();
};

}  // namespace rlrun::discovery
