// The three things that rlrun asks of a cloud. Each waits, and throws if it fails.
#pragma once

#include <memory>

#include "launchers/cloud/cloud_file.hpp"

namespace rlrun::cloud {

struct Vm {
  std::string id;
  std::string pool;
  std::string address{};  ///< Empty while it has none.
  bool is_stopped = false;
};

class Provider {
 public:
  virtual ~Provider() = default;

  /// Returns their ids. They have the cluster's tag from their first moment. After a failure, some
  /// may exist all the same.
  virtual std::vector<std::string> create(const Pool& pool, std::size_t count) = 0;
  /// Those with the cluster's tag. It may lag.
  virtual std::vector<Vm> list() = 0;
  virtual void remove(const std::vector<std::string>& ids) = 0;

  /// What `create` would run.
  [[nodiscard]] virtual std::string describe_creation(const Pool& pool,
                                                      std::size_t count) const = 0;
};

/// They keep a reference to `cloud`.
std::unique_ptr<Provider> make_aws(const Cloud& cloud);
std::unique_ptr<Provider> make_commands(const Cloud& cloud);

inline std::unique_ptr<Provider> provider_of(const Cloud& cloud) {
  return cloud.provider == Cloud::Provider::aws ? make_aws(cloud) : make_commands(cloud);
}

}  // namespace rlrun::cloud
