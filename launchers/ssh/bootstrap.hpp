// The shell script that starts rlrun on a host where it may not be installed.
//
// The script sends messages on standard output, in lines that begin with `kMark`. The launcher
// sends only what the script has asked for, because a shell and head(1) may read ahead.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rlrun::ssh {

inline constexpr std::string_view kMark = "rlrun-says: ";
/// The status messages that the bootstrap script prints for the launcher. The "wants" message asks
/// the launcher to send a file, and is followed by that file's index in the list of files.
inline constexpr std::string_view kWants = "wants ", kSetUpFailed = "set-up-failed",
                                  kStarted = "started", kRunning = "running";

/// A file that the remote host needs in order to run rlrun.
struct Item {
  std::string name;
  std::filesystem::path path;
  std::string sha256;
  std::size_t bytes = 0;
};
using Payload = std::vector<Item>;

/// Returns the files that a remote host needs: this executable first, then its shared libraries.
Payload pack_rlrun();

/// Returns the start of a script, which checks the host's architecture, defines `say` and `fail`,
/// and runs the setup commands. It runs them once for each `identity`, so reconnecting repeats
/// none.
std::string set_up_script(const std::vector<std::string>& set_up, const std::string& identity);

/// Returns the shell script that sets a remote host up, and starts rlrun there.
std::string bootstrap_script(const Payload& payload, const std::vector<std::string>& set_up,
                             const std::string& identity);

/// Returns the local path from which to read `payload[index]`, a file to send to the remote host.
std::filesystem::path source_of(const Payload& payload, std::size_t index);

}  // namespace rlrun::ssh
