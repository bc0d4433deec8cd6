#pragma once

#include <rlrun/group.hpp>

#include "actors/core/process.hpp"

namespace rlrun::detail {

/// Waits for the head's word the first time.
caller::GroupView& view_of(Process& process, link::Lock& lock, const GroupHandle& group);

}  // namespace rlrun::detail
