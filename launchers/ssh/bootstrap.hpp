// The shell script that starts rlrun on a host that may have none of it.
//
// It talks on standard output, in lines that begin with `kMark`, and reads only what it has asked
// for: a shell, and `head`, may read ahead.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rlrun::ssh {

inline constexpr std::string_view kMark = "rlrun-says: ";
/// The words after it. `kWants` is followed by an index into the payload.
inline constexpr std::string_view kWants = "wants ", kSetUpFailed = "set-up-failed",
                                  kStarted = "started", kRunning = "running";

struct Item {
  std::string name;
  std::filesystem::path path;
  std::string sha256;
  std::size_t bytes = 0;
};
using Payload = std::vector<Item>;

/// This executable, and then its libraries.
Payload pack_rlrun();

/// `set_up` is run once on the host for each `identity`.
std::string bootstrap_script(const Payload& payload, const std::vector<std::string>& set_up,
                             const std::string& identity);

/// What the bytes of that item are read from.
std::filesystem::path source_of(const Payload& payload, std::size_t index);

}  // namespace rlrun::ssh
