// `rlrun attach`: one more program on a running cluster, from any host.
#pragma once

#include "launchers/common/launch.hpp"
#include "runtime/discovery/head_client.hpp"

namespace rlrun::launchers {

/// `cluster` is how the program's drivers are to find `head`. Passes signals on to the program, and
/// returns its status as a shell would, once all that its drivers made and did not detach is gone.
int run_attached(const Launch& launch, const discovery::Contact& head, const std::string& cluster);

}  // namespace rlrun::launchers
