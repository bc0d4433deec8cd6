// The RL layer. docs/training.md is its manual.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>
#include <rlrun/rl/roles.hpp>
#include <rlrun/rl/run.hpp>
#include <rlrun/rlrun.hpp>
