// The file that describes a cluster of VMs. docs/cloud.md gives its keys.
#pragma once

#include <filesystem>

#include "base/clock.hpp"
#include "placement/node_resources.hpp"

namespace rlrun::cloud {

struct Pool {
  std::string name;
  std::size_t least = 1;
  std::size_t most = 1;
  std::string image{};
  std::string type{};
  bool spot = false;
  std::string network{};
  placement::Overrides offer{};
  std::vector<std::string> set_up{};

  // For AWS.
  std::vector<std::string> security_groups{};
  std::string key_name{};
  std::string request{};  ///< A JSON object, with more of RunInstances' fields.
};

struct Timeouts {
  Duration boot = std::chrono::minutes(10);
  Duration lost = std::chrono::minutes(2);
  Duration idle = std::chrono::minutes(5);
  Duration list_lag = std::chrono::seconds(30);
  Duration list_interval = std::chrono::seconds(15);
};

/// All that it takes to read it again, from anywhere.
struct Source {
  std::filesystem::path path;  ///< Absolute.
  std::string text;
  std::string aws_profile{};  ///< AWS_PROFILE, as it was.
};

struct Cloud {
  enum class Provider { aws, commands };

  Source source;
  std::string name{};
  Provider provider = Provider::aws;
  bool public_addresses = false;
  std::string head_address{};
  std::optional<bool> untrusted_network{};
  Timeouts timeouts{};
  struct {
    std::string user, key;
    std::int64_t port = 0;
  } ssh{};
  struct {
    std::string region, profile, endpoint_url;
  } aws{};
  struct {
    std::string create, list, remove;
  } commands{};
  std::vector<Pool> pools{};

  /// What marks this cluster's VMs, and not those of a colleague's with the same name.
  [[nodiscard]] std::string tag() const { return name + "-" + user_name(); }
  [[nodiscard]] const Pool& pool(const std::string& called) const;
};

Source read_source(const std::filesystem::path& path);

/// `name` takes the place of the file's, unless it is empty.
Cloud parse_cloud(const Source& source, const std::string& name);

}  // namespace rlrun::cloud
