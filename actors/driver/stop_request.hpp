#pragma once

#include <rlrun/encoding.hpp>

namespace rlrun::detail {

/// Returns a new future that settles when a job signal or the launcher's stop notice has come.
FuturePtr await_stop_request();

}  // namespace rlrun::detail
