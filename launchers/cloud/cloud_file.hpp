// Parses the cloud file: the TOML file in which a user describes a cluster of cloud VMs.
// docs/cloud.md lists its keys.
#pragma once

#include <filesystem>

#include "base/clock.hpp"
#include "placement/node_resources.hpp"

namespace rlrun::cloud {

/// A pool of identical VMs: one [pools.NAME] table.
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

  // Settings that only the AWS provider uses.
  std::vector<std::string> security_groups{};
  std::string key_name{};
  std::string request{};  ///< A JSON object with extra fields for RunInstances.
};

/// The cloud file's [timeouts] table. `boot` is how long a new VM has to join the cluster, `lost`
/// how long a lost node has to come back, and `idle` how long an idle VM is kept. The provider's
/// list of VMs is polled every `list_interval`, and may be out of date by up to `list_lag`.
struct Timeouts {
  Duration boot = std::chrono::minutes(10);
  Duration lost = std::chrono::minutes(2);
  Duration idle = std::chrono::minutes(5);
  Duration list_lag = std::chrono::seconds(30);
  Duration list_interval = std::chrono::seconds(15);
};

/// Everything needed to parse the cloud file again, from any folder or shell.
struct Source {
  std::filesystem::path path;  ///< The file's absolute path.
  std::string text;
  std::string aws_profile{};  ///< The value of AWS_PROFILE when the file was read.
};

/// A parsed cloud file.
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

  /// Returns the tag on this cluster's VMs. It includes the user's name, since a colleague's
  /// cluster may have the same name.
  [[nodiscard]] std::string tag() const { return name + "-" + user_name(); }
  [[nodiscard]] const Pool& pool(const std::string& called) const;
};

Source read_source(const std::filesystem::path& path);

/// Parses and validates a cloud file. A non-empty `name` overrides the cluster name in the file.
Cloud parse_cloud(const Source& source, const std::string& name);

}  // namespace rlrun::cloud
