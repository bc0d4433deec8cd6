// Lists of hosts, as people write them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace rlrun::ssh {

/// What is left empty is for the user's ssh config to say.
struct Host {
  std::string name;
  std::string user{};
  std::uint16_t port = 0;

  /// [USER@]NAME[:PORT]
  [[nodiscard]] std::string label() const;
};

/// Both give each host once, in the order of its first mention, and throw if there is none.
std::vector<Host> parse_hosts(const std::string& list);
std::vector<Host> read_host_file(const std::filesystem::path& path);

}  // namespace rlrun::ssh
