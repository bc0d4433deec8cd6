#include "actors/core/handles.hpp"

#include <fmt/format.h>

#include "placement/resource_pool.hpp"

namespace rlrun::detail {

std::shared_ptr<caller::ActorSubmitter> await_alive(Process& process, link::Lock& lock,
                                                    const ActorHandle& actor, TimePoint deadline) {
  auto submitter = submitter_for(process, actor);
  const auto is_known = [&] { return submitter->incarnation() || submitter->end(); };
  const auto describe = [&] { return submitter->describe(); };
  if (!process.wait(lock, deadline, is_known, describe)) {
    throw Timeout("timed out waiting for " + describe());
  }
  if (const auto& end = submitter->end()) end->raise();
  return submitter;
}

void check_resources(const std::string& who, const Resources& resources) {
  if (const auto problem = placement::check_amounts(resources)) {
    throw Error(fmt::format("{}: {}", who, *problem));
  }
}

void check_variables(const std::string& who, const Env& variables) {
  for (const auto& [name, value] : variables) {
    if (name.empty() || name.find('=') != std::string::npos ||
        (name + value).find('\0') != std::string::npos) {
      throw Error(
          fmt::format("{}: '{}' cannot be a variable: a name has no '=', and neither it nor its "
                      "value a zero byte",
                      who, name.c_str()));
    }
  }
}

Duration checked_call_limit(const std::string& who, Duration limit) {
  if (limit <= Duration::zero()) throw Error(who + ": call_limit must be above zero");
  return limit == forever ? Duration::zero() : limit;
}

void check_group_size(std::int64_t size) {
  if (size < 1 || std::cmp_greater(size, kMaxGroupSize)) {
    throw Error(fmt::format("a group has 1 to {} members, not {}", kMaxGroupSize, size));
  }
}

}  // namespace rlrun::detail
