#pragma once

#include "base/os/fd.hpp"

namespace rlrun::detail {

/// Runs a worker process: constructs its actor, if it has one, and serves calls until it is killed.
/// `spec` is the worker spec file that the daemon passed.
[[noreturn]] void run_worker(Fd spec);

}  // namespace rlrun::detail
