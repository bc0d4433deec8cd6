#pragma once

#include <rlrun/rl/data.hpp>

#include "rl/python/python_process.hpp"

namespace rlrun::rl {

/// Replaces each group's advantages with those of the user's Python function `target`.
void give_users_advantages(Batch& batch, const std::string& target, PythonProcess& helper);

}  // namespace rlrun::rl
