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

/// Returns the index of the role's placement-group bundle. Any name that is not a known role maps
/// to the last bundle, which is for the inference servers.
std::size_t index_of(const std::string& role) {
  return std::ranges::find(kRoleNames, role) - kRoleNames.begin();
}

/// Returns whether the run needs resources for `role`. Only the reference model can be unnecessary,
/// when there is no KL penalty.
bool is_needed(const RoleDemands& demands, const std::string& role) {
  return role != "reference" || demands.needs_reference;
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

std::vector<Resources> bundles_for(const RoleDemands& demands) {
  std::vector<Resources> bundles;
  double cpus = 0;
  const auto add = [&](std::int64_t count, const auto& each) {
    bundles.push_back(
        {static_cast<double>(count) * each.cpus, static_cast<double>(count) * each.gpus});
    // Round up: a GPU count above one must be a whole number.
    if (double& gpus = bundles.back().gpus; gpus > 1) gpus = std::ceil(gpus);
    cpus += bundles.back().cpus;
  };
  for (const char* name : kRoleNames) {
    const RoleConfig& role = role_named(demands.roles, name);
    add(is_needed(demands, name) ? role.replicas : 0, role);
  }
  add(demands.inference.backend == Backend::built_in ? 0 : demands.inference.dp, demands.inference);
  if (cpus == 0) bundles.front().cpus = 1;
  return bundles;
}

Supervisor hourly_supervisor(std::int64_t max_restarts, Restart strategy) {
  return supervise({.strategy = strategy,
                    .max_restarts = static_cast<int>(max_restarts),
                    .within = std::chrono::hours(1)});
}

RolePlacement::RolePlacement(RoleDemands demands, std::string name_prefix, bool reserved)
    : demands_(std::move(demands)), name_prefix_(std::move(name_prefix)) {
  if (reserved) group_ = reserve({bundles_for(demands_)});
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
  if (group_.size() > 0 && is_needed(demands_, role)) return group_[index_of(role)];
  return role == "inference" ? demands_.inference.labels : role_named(demands_.roles, role).labels;
}

Options RolePlacement::options_for(const std::string& role) const {
  const RoleConfig& terms = role_named(demands_.roles, role);
  const bool process_group = role == "trainer";
  const Supervisor supervisor = hourly_supervisor(
      terms.max_restarts, process_group ? Restart::one_for_all : Restart::one_for_one);
  // Calls to trainers are not retried: a restarted trainer has lost its state.
  return {.name = name_prefix_ + role,
          .resources = {.cpus = terms.cpus, .gpus = terms.gpus},
          .on = of(role),
          .supervisor = supervisor,
          .retry = !process_group,
          .concurrency = static_cast<int>(terms.concurrency),
          .call_limit = from_seconds(terms.deadline),
          .collective = process_group};
}

}  // namespace rlrun::rl
