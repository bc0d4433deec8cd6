// Runs commands on a host by ssh, and copies files to and from it by rsync.
#pragma once

#include "base/clock.hpp"
#include "launchers/ssh/hosts.hpp"

namespace rlrun::remote {

using Words = std::vector<std::string>;

struct Connection {
  ssh::Host host;
  Words options{};  ///< More of ssh's options.

  /// Returns ssh's command line, up to but without the host.
  [[nodiscard]] Words ssh() const;
  /// Returns the command line that runs the shell command `command` there.
  [[nodiscard]] Words running(const std::string& command) const;
  /// Runs `script` there in `sh`, and returns its output. Throws with ssh's last lines if it fails.
  std::string run(const std::string& script,
                  Duration limit = forever) const;  // NOLINT(*-nodiscard)

  /// Returns rsync's name for `path` on that host.
  [[nodiscard]] std::string at(const std::string& path) const;
  /// Runs rsync with these arguments, and with `input` on its standard input. Files that vanish
  /// meanwhile are no error.
  void copy(const Words& arguments, const std::string& input = "") const;
};

/// Returns what follows the last `ssh::kMark` in a script's output, since a host's startup files
/// may have printed something before it.
std::string after_mark(const std::string& output);

}  // namespace rlrun::remote
