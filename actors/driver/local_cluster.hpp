// The one-node cluster that a program starts for itself when it is run without a launcher.
#pragma once

#include <string>

#include "base/process/child.hpp"

namespace rlrun::detail {

/// A one-node cluster that this process owns. It is run by an `rlrun` child process, since the head
/// and the daemon are not linked into users' programs. The cluster ends with this object or with
/// this process, whichever is first.
class LocalCluster {
 public:
  LocalCluster();
  ~LocalCluster();

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  Pipe lifeline_ = make_pipe();
  Pipe answer_ = make_pipe();
  Child launcher_;
  std::string name_;
};

}  // namespace rlrun::detail
