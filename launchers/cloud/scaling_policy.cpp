#include "launchers/cloud/scaling_policy.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rlrun::cloud {

void ScalingPolicy::on_created(const std::string& pool, const std::vector<std::string>& ids,
                               TimePoint now) {
  for (const std::string& id : ids) {
    members_.insert_or_assign(id, Member{{id, pool}, now});
    unseen_.insert(id);
    removed_.erase(id);  // Some clouds give a new VM the id of a deleted one.
  }
}

void ScalingPolicy::on_listed(const std::vector<Vm>& vms, TimePoint now) {
  std::set<std::string> listed;
  for (const Vm& vm : vms) {
    listed.insert(vm.id);
    unseen_.erase(vm.id);
    if (!removed_.contains(vm.id))
      members_.try_emplace(vm.id, Member{vm, now}).first->second.vm = vm;
  }
  std::erase_if(removed_, [&](const std::string& id) { return !listed.contains(id); });
  for (auto& [id, member] : members_) {
    const bool may_lag = unseen_.contains(id) && now - member.last_good <= cloud_.timeouts.list_lag;
    member.is_missing = !listed.contains(id) && !may_lag;
  }
}

void ScalingPolicy::on_removed(const std::string& id) {
  members_.erase(id);
  unseen_.erase(id);
  removed_.insert(id);
}

void ScalingPolicy::judge(Member& member, const Needs& needs, TimePoint now) const {
  const Timeouts& timeouts = cloud_.timeouts;
  if (const auto serving = needs.serving.find(member.vm.id); serving != needs.serving.end()) {
    if (!serving->second.is_idle || !member.has_served) member.last_busy = now;
    member.has_served = true;
    member.last_good = now;
  } else if (member.vm.is_stopped) {
    member.verdict = "it has been stopped";
  } else if (std::ranges::count(cloud_.pools, member.vm.pool, &Pool::name) == 0) {
    member.verdict = fmt::format("there is no pool '{}'", member.vm.pool);
  } else if (member.has_served && now - member.last_good > timeouts.lost) {
    member.verdict =
        fmt::format("its node has been lost for {:g} s (timeouts.lost)", in_seconds(timeouts.lost));
  } else if (!member.has_served && now - member.last_good > timeouts.boot) {
    member.verdict =
        fmt::format("it has not joined within {:g} s (timeouts.boot)", in_seconds(timeouts.boot));
  }
}

void ScalingPolicy::size_pool(const Pool& pool, const Needs& needs, TimePoint now,
                              Moves& moves) const {
  std::size_t existing = 0, serving = 0;
  std::vector<std::string> idle;
  for (const auto& [id, member] : members_) {
    if (member.vm.pool != pool.name || member.verdict) continue;
    ++existing;
    if (!needs.serving.contains(id)) continue;
    ++serving;
    if (now - member.last_busy >= cloud_.timeouts.idle) idle.push_back(id);
  }
  const std::size_t wanted = needs.wanted.contains(pool.name) ? needs.wanted.at(pool.name) : 0;
  const std::size_t goal = std::clamp(wanted == 0 ? 0 : serving + wanted, pool.least, pool.most);
  if (goal > existing) moves.create[pool.name] = goal - existing;
  for (const std::string& id : idle) {
    if (serving-- <= goal) break;
    moves.dismiss[id] = needs.serving.at(id).node;
  }
}

Moves ScalingPolicy::decide(const Needs& needs, TimePoint now) {
  Moves moves;
  std::erase_if(members_, [&](const auto& entry) {
    // A VM whose node is alive still exists, even if the cloud's list omits it.
    const bool is_gone = entry.second.is_missing && !needs.serving.contains(entry.first);
    if (is_gone) moves.gone.push_back(entry.first);
    return is_gone;
  });
  for (auto& [id, member] : members_) {
    if (!member.verdict) judge(member, needs, now);
    if (member.verdict) moves.remove[id] = *member.verdict;
  }
  for (const Pool& pool : cloud_.pools) size_pool(pool, needs, now, moves);
  return moves;
}

std::vector<Vm> ScalingPolicy::reachable() const {
  std::vector<Vm> vms;
  for (const auto& [id, member] : members_) {
    if (!member.vm.address.empty() && !member.verdict) vms.push_back(member.vm);
  }
  return vms;
}

bool ScalingPolicy::awaits_addresses() const {
  return std::ranges::any_of(members_,
                             [](const auto& entry) { return entry.second.vm.address.empty(); });
}

}  // namespace rlrun::cloud
