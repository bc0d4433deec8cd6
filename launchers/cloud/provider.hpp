// The interface through which rlrun manages a cloud provider's VMs.
#pragma once

#include <memory>

#include "launchers/cloud/cloud_file.hpp"

namespace rlrun::cloud {

struct Vm {
  std::string id;
  std::string pool;
  std::string address{};  ///< Empty until the VM has an address.
  bool is_stopped = false;
};

/// A cloud's API to create, list and delete VMs. Each call blocks, and throws if it fails.
class Provider {
 public:
  virtual ~Provider() = default;

  /// Creates up to `count` VMs and returns their ids. They have the cluster's tag from the moment
  /// they exist. Some may exist even if it throws.
  virtual std::vector<std::string> create(const Pool& pool, std::size_t count) = 0;
  /// Returns the VMs with the cluster's tag. The list may lag behind creations and deletions.
  virtual std::vector<Vm> list() = 0;
  virtual void remove(const std::vector<std::string>& ids) = 0;

  /// Returns the command that `create` would run.
  [[nodiscard]] virtual std::string describe_creation(const Pool& pool,
                                                      std::size_t count) const = 0;
};

/// These factories store a reference to their argument, which must outlive the returned provider.
std::unique_ptr<Provider> make_aws(const Cloud& cloud);
std::unique_ptr<Provider> make_commands(const Cloud& cloud);

inline std::unique_ptr<Provider> provider_of(const Cloud& cloud) {
  return cloud.provider == Cloud::Provider::aws ? make_aws(cloud) : make_commands(cloud);
}

}  // namespace rlrun::cloud
