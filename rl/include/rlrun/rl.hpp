// The main header of the reinforcement-learning (RL) API, for writing training loops, environments
// and rewards. docs/pipelines.md is its manual.
#pragma once

#include <rlrun/rl/advantages.hpp>
#include <rlrun/rl/assets.hpp>
#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>
#include <rlrun/rl/reward.hpp>
#include <rlrun/rl/rollout.hpp>
#include <rlrun/rl/run.hpp>
#include <rlrun/rl/trainer.hpp>
#include <rlrun/rlrun.hpp>
