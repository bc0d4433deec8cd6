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

/// Returns the shell script that starts rlrun on a remote host. The script runs the setup commands
/// only once per value of `identity`, so reconnecting to a host does not repeat them.
std::string bootstrap_script(const Payload& payload, const std::vector<std::string>& set_up,
                             const std::string& identity);

/// Returns the local path from which to read `payload[index]`, a file to send to the remote host.
std::filesystem::path source_of(const Payload& payload, std::size_t index);

}  // namespace rlrun::ssh
