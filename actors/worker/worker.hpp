#pragma once

#include "base/os/fd.hpp"

namespace rlrun::detail {

/// The life of a worker process: it makes its actor, if it has one, and serves calls until it is
/// killed. `spec` is the file that the daemon passed.
[[noreturn]] void run_worker(Fd spec);

}  // namespace rlrun::detail
