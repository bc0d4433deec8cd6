#include "rl/config/role_placement.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/clock.hpp"

namespace rlrun::rl {
namespace {

constexpr std::array kRoleNames{"trainer", "rollout", "reward", "reference"};

/// Returns the index of the role's placement-group bundle. Any other name maps to the inference
/// servers' bundle, which is the last.
std::size_t index_of(const std::string& role) {
  return std::ranges::find(kRoleNames, role) - kRoleNames.begin();
}

/// Returns false for the reference model when there is no KL penalty, so that nothing is reserved
/// for it.
bool is_needed(const Config& config, const std::string& role) {
  return role != "reference" || config.trainer.kl > 0;
}

}  // namespace

const RoleConfig& role_named(const Roles& roles, const std::string& name) {
  if (index_of(name) == kRoleNames.size()) {
    throw Error(fmt::format(
        "'{}' is not trainer, rollout, reward or reference; use spawn_group for other roles",
        name));
  }
  return *std::array{&roles.trainer, &roles.rollout, &roles.reward, &roles.reference}.at(
      index_of(name));
}

std::vector<Resources> bundles_for(const Config& config) {
  std::vector<Resources> bundles;
  double cpus = 0;
  const auto add = [&](std::int64_t count, const auto& each) {
    bundles.push_back(
        {static_cast<double>(count) * each.cpus, static_cast<double>(count) * each.gpus});
    // A request for more than one GPU must be a whole number.
    if (double& gpus = bundles.back().gpus; gpus > 1) gpus = std::ceil(gpus);
    cpus += bundles.back().cpus;
  };
  for (const char* name : kRoleNames) {
    const RoleConfig& role = role_named(config.roles, name);
    add(is_needed(config, name) ? role.replicas : 0, role);
  }
  add(config.inference.backend == Backend::built_in ? 0 : config.inference.dp, config.inference);
  if (cpus == 0) bundles.front().cpus = 1;
  return bundles;
}

Supervisor hourly_supervisor(std::int64_t max_restarts, Restart strategy) {
  return supervise({.strategy = strategy,
                    .max_restarts = static_cast<int>(max_restarts),
                    .within = std::chrono::hours(1)});
}

RolePlacement::RolePlacement(const Config& config, bool reserved) : config_(config) {
  if (reserved) group_ = reserve({bundles_for(config)});
}

bool RolePlacement::is_ready_within(Duration limit) const {
  try {
    if (group_.size() > 0) group_.wait(limit);
    return true;
  } catch (const Timeout&) {
    return false;
  }
}

Where RolePlacement::of(const std::string& role) const {
  if (group_.size() > 0 && is_needed(config_, role)) return group_[index_of(role)];
  return role == "inference" ? config_.inference.labels : role_named(config_.roles, role).labels;
}

Options RolePlacement::options_for(const std::string& role) const {
  const RoleConfig& terms = role_named(config_.roles, role);
  const bool process_group = role == "trainer";
  const Supervisor supervisor = hourly_supervisor(
      terms.max_restarts, process_group ? Restart::one_for_all : Restart::one_for_one);
  // Calls to trainers are not retried: a restarted trainer has lost its state.
  return {.name = config_.name_prefix + role,
          .resources = {.cpus = terms.cpus, .gpus = terms.gpus},
          .on = of(role),
          .supervisor = supervisor,
          .retry = !process_group,
          .concurrency = static_cast<int>(terms.concurrency),
          .call_limit = from_seconds(terms.deadline),
          .collective = process_group};
}

}  // namespace rlrun::rl
