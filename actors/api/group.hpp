#pragma once

#include <rlrun/group.hpp>

#include "actors/core/process.hpp"

namespace rlrun::detail {

/// Returns this process's view of the group's members. The first call waits for the head's answer.
caller::GroupView& view_of(Process& process, link::Lock& lock, const GroupHandle& group);

}  // namespace rlrun::detail
