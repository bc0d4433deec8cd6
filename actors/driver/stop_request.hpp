#pragma once

#include <rlrun/encoding.hpp>

namespace rlrun::detail {

/// Returns a new future that resolves once SIGTERM or SIGUSR1 has arrived, or the launcher has
/// asked its drivers to stop.
FuturePtr await_stop_request();

}  // namespace rlrun::detail
