// Parses --hosts and host files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace rlrun::ssh {

/// An ssh destination. If the user is empty or the port is 0, ssh takes it from its own config.
struct Host {
  std::string name;
  std::string user{};
  std::uint16_t port = 0;

  /// Returns [USER@]NAME[:PORT].
  [[nodiscard]] std::string label() const;
};

/// `parse_hosts` and `read_host_file` return each host once, in order of first mention. They throw
/// if there is no host.
std::vector<Host> parse_hosts(const std::string& list);
std::vector<Host> read_host_file(const std::filesystem::path& path);

/// Returns the hosts of --hosts or of --hostfile, whichever is given.
inline std::vector<Host> hosts_of(const std::string& list, const std::filesystem::path& file) {
  return file.empty() ? parse_hosts(list) : read_host_file(file);
}

}  // namespace rlrun::ssh
