#pragma once

#include <rlrun/group.hpp>

#include "actors/core/process.hpp"

namespace rlrun::detail {

/// Returns this process's cached list of the actors in an actor group. The first call blocks until
/// the head has sent the list.
caller::GroupView& view_of(Process& process, link::Lock& lock, const GroupHandle& group);

}  // namespace rlrun::detail
