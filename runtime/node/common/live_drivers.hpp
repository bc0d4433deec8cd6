#pragma once

#include <functional>

#include "base/ids.hpp"

namespace rlrun::node {

/// Tells whether a driver has ended, so that the node can free what it keeps for that driver.
using HasEnded = std::function<bool(DriverId)>;

}  // namespace rlrun::node
