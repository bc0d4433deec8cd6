#pragma once

#include <stdexcept>

namespace rlrun::cli {

/// The error for a usage mistake: a command line that is invalid regardless of the cluster's state.
struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

}  // namespace rlrun::cli
